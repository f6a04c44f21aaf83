"""Simpler views of an instance, for the backends that can use them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mfsolver.features import Feature
from mfsolver.model import Instance, Solution, arrays
from mfsolver.model.arrays import Floats, Ints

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


class Tasks(NamedTuple):
    """Each job done in one go, as one node: the paper's equation 1, with a clock.

    A task begins at ``first`` between ``earliest`` and ``latest``, drives ``length``, and leaves
    ``last`` after ``duration``. If its own windows clash, ``latest`` is before ``earliest``.
    """

    first: Ints
    last: Ints
    length: Floats
    duration: Floats
    earliest: Floats
    latest: Floats

    @classmethod
    def of(cls, instance: Instance) -> "Tasks":
        jobs = instance.jobs
        first, last = jobs.places[:, 0], jobs.places[:, -1]
        length = instance.metric.pairs(first, last)
        travel = length / instance.speed
        if instance.metric.durations:
            travel = instance.travel_times(first, last)
        lead = travel + jobs.service[:, :-1].sum(axis=1)  # From the first stop to the last.
        latest = np.minimum(jobs.latest[:, 0], jobs.latest[:, -1] - lead)
        ready = jobs.earliest[:, -1] - lead
        earliest = np.maximum(jobs.earliest[:, 0], np.minimum(ready, latest))
        duration = lead + jobs.service[:, -1] + np.maximum(ready - latest, 0)
        return cls(first, last, length, duration, earliest, latest)

    def take(self, chosen: Ints) -> "Tasks":
        return Tasks(*(column[chosen] for column in self))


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
