"""Finds the jobs, vehicles and depot of a plan from elsewhere in today's instance."""

from mfsolver.io.plans.formats import read_solution
from mfsolver.pipeline.matching.earlier import matched, with_earlier_depot, with_same_vehicles

__all__ = ["matched", "read_solution", "with_earlier_depot", "with_same_vehicles"]
