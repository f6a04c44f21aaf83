"""Links under real limits: depots, own starts, open ends, shifts, route limits and windows."""
