"""Finds the jobs, vehicles and depot of a plan from elsewhere in today's instance.

A file or a result first becomes a :class:`StatedPlan`, which ``plans.py`` then matches in one of
two ways. *Strictly*, for ``check``, whatever does not fit is refused. *Leniently*, for ``initial``,
it is left out, since jobs and vehicles come and go between two plans.
"""

from mfsolver.pipeline.matching.depots import with_earlier_depot
from mfsolver.pipeline.matching.plans import matched, read_solution
from mfsolver.pipeline.matching.vehicles import with_same_vehicles

__all__ = ["matched", "read_solution", "with_earlier_depot", "with_same_vehicles"]
