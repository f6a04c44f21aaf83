"""Generated instances."""

from mfsolver.generators.trips import TRIP_SETS, generate, generate_points

__all__ = ["TRIP_SETS", "generate", "generate_points"]
