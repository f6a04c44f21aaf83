"""A plan as sequences of whole jobs."""

from typing import NamedTuple

import numpy as np

from mfsolver.model import Instance, Solution, arrays
from mfsolver.model.arrays import Ints


class Routes(NamedTuple):
    """Routes that carry one job at a time: route ``r`` does ``jobs[offsets[r]:offsets[r + 1]]``.

    ``types`` has each route's row of the fleet, or one row for all. A row past the fleet's last
    marks jobs that are not served.
    """

    jobs: Ints
    offsets: Ints
    types: Ints | int = 0

    @classmethod
    def of(cls, instance: Instance, solution: Solution) -> "Routes":
        jobs, offsets = solution.to_jobs(instance)
        return cls(jobs, offsets, solution.vehicle_types)

    @classmethod
    def grouped(cls, route_of_job: Ints, order: Ints) -> "Routes":
        """Each job in its route, in the sequence in which ``order`` lists the jobs."""
        jobs = order[np.argsort(route_of_job[order], kind="stable")]
        return cls(jobs, arrays.offsets_of(np.bincount(route_of_job)))

    def rows(self) -> Ints:
        """Each route's row of the fleet."""
        return np.broadcast_to(self.types, len(self.offsets) - 1)

    def solution(self, instance: Instance) -> Solution:
        """The stops of the routes that have a real vehicle."""
        sizes = np.diff(self.offsets)
        is_real = self.rows() < instance.fleet.num_types
        jobs = self.jobs[np.repeat(is_real, sizes)]
        offsets = arrays.offsets_of(sizes[is_real])
        return Solution.from_jobs(instance, jobs, offsets, self.rows()[is_real])
