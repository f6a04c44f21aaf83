"""Simpler views of an instance, for the backends that can use them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mfsolver.features import Feature
from mfsolver.model import Instance, Solution, arrays
from mfsolver.model.arrays import Ints

LINK_FEATURES = frozenset({Feature.SHIPMENTS, Feature.MAX_JOBS, Feature.LIMITED_FLEET})
"""With no other feature, only the empty links between jobs are left to choose."""


class Routes(NamedTuple):
    """Routes that carry one job at a time: route ``r`` does ``jobs[offsets[r]:offsets[r + 1]]``."""

    jobs: Ints
    offsets: Ints

    @classmethod
    def of(cls, instance: Instance, solution: Solution) -> "Routes":
        return cls(*solution.to_jobs(instance))

    @classmethod
    def grouped(cls, route_of_job: Ints, order: Ints) -> "Routes":
        """Each job in its route, in the sequence in which ``order`` lists the jobs."""
        jobs = order[np.argsort(route_of_job[order], kind="stable")]
        return cls(jobs, arrays.offsets_of(np.bincount(route_of_job)))

    def solution(self, instance: Instance) -> Solution:
        return Solution.from_jobs(instance, self.jobs, self.offsets)


@dataclass(frozen=True)
class RouteLimits:
    """The limits of an instance with :data:`LINK_FEATURES`, as finite numbers."""

    max_jobs: int
    min_routes: int
    max_routes: int

    @classmethod
    def of(cls, instance: Instance) -> "RouteLimits":
        num_jobs, fleet = instance.num_jobs, instance.fleet
        max_jobs = int(min(fleet.max_jobs[0], num_jobs))
        return cls(max_jobs, -(-num_jobs // max_jobs), int(min(fleet.count[0], num_jobs)))
