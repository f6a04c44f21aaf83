"""Simulated annealing of the empty links, for vehicles that carry one job at a time."""
