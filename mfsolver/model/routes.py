"""A plan as sequences of whole jobs."""

from typing import NamedTuple

import numpy as np

from mfsolver.model import Instance, Solution, arrays
from mfsolver.model.arrays import Ints


class Routes(NamedTuple):
    """Routes that carry one job at a time: route ``r`` does ``jobs[offsets[r]:offsets[r + 1]]``."""

    jobs: Ints
    offsets: Ints
    types: Ints | int = 0  # A row past the fleet's last marks jobs that are not served.

    @classmethod
    def of(cls, instance: Instance, solution: Solution) -> "Routes":
        return cls(*solution.to_jobs(instance), solution.vehicle_types)

    def rows(self) -> Ints:
        return np.broadcast_to(self.types, len(self.offsets) - 1)

    @classmethod
    def grouped(cls, route_of_job: Ints, order: Ints) -> "Routes":
        """Each job in its route, in the sequence in which ``order`` lists the jobs."""
        jobs = order[np.argsort(route_of_job[order], kind="stable")]
        return cls(jobs, arrays.offsets_of(np.bincount(route_of_job)))

    def solution(self, instance: Instance) -> Solution:
        sizes, is_real = np.diff(self.offsets), self.rows() < instance.fleet.num_types
        jobs, offsets = self.jobs[np.repeat(is_real, sizes)], arrays.offsets_of(sizes[is_real])
        return Solution.from_jobs(instance, jobs, offsets, self.rows()[is_real])
