"""Generated instances."""

from mfsolver.generators.roadmaps import generate_roadmap
from mfsolver.generators.trips import TRIP_SETS, generate, generate_points

__all__ = ["TRIP_SETS", "generate", "generate_points", "generate_roadmap"]
