"""Least makespan on road graphs: MATAC-RG, its baselines, and a policy for unseen maps."""
