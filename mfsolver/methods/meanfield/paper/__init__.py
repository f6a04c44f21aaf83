"""The method as Cui et al. give it: their decision process, PPO, and sampled routes."""
