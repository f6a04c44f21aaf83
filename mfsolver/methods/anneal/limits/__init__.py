"""The annealer under windows, shifts, several depots and limits on distance or duration."""
