"""First plans, in near-linear time."""
