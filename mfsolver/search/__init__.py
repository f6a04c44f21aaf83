"""Construction and local search for vehicles that carry one job at a time."""
