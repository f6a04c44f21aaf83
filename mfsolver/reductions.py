"""Simpler views of an instance, for the backends that can use them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mfsolver.features import TIMED, Feature, features
from mfsolver.model import Coordinates, Instance, Solution, arrays
from mfsolver.model.arrays import Floats, Ints
from mfsolver.model.tolerance import allowance, exceeds

LINK_FEATURES = frozenset({Feature.SHIPMENTS, Feature.MAX_JOBS, Feature.LIMITED_FLEET})
"""With no other feature, only the empty links between jobs are left to choose."""

FLEET_FEATURES = frozenset(Feature) - {
    *(Feature.DELIVERIES, Feature.SHARED_LOADS, Feature.TRAVEL_TIMES, Feature.MAKESPAN)
}
"""With these, too, but each link is also subject to the limits of the route that it is in."""


def why_not_links(instance: Instance) -> str | None:
    """What keeps an instance with :data:`FLEET_FEATURES` from being a choice of links."""
    if not fits_everywhere(instance) and len(np.unique(instance.fleet.capacity)) > 1:
        return "needs every job to fit every vehicle; use pyvrp"
    if has_rounded_limits(instance):
        return "cannot keep limits on rounded distances; use pyvrp, or --rounding none"
    return None


def fits_everywhere(instance: Instance) -> bool:
    """Whether every job fits every vehicle."""
    return not exceeds(instance.jobs.load.max(initial=0), instance.fleet.capacity.min())


def has_rounded_limits(instance: Instance) -> bool:
    """Whether limits apply to distances that are rounded, which the kernels' are not."""
    metric = instance.metric
    is_rounded = metric.rounding.mode != "none" and isinstance(metric, Coordinates)
    return is_rounded and bool(features(instance) & (TIMED | {Feature.MAX_DISTANCE}))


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
    def of(cls, instance: Instance, tolerance: float = 1.0) -> "Tasks":
        """Windows end later by that share of the tolerance."""
        jobs, ends = instance.jobs, allowance(instance.jobs.latest, tolerance)
        first, last = jobs.places[:, 0], jobs.places[:, -1]
        length = instance.metric.pairs(first, last)
        travel = length / instance.speed
        if instance.metric.durations:
            travel = instance.travel_times(first, last)
        travel = np.minimum(travel, 1e200)  # Where no road leads, the length alone says so.
        lead = travel + jobs.service[:, :-1].sum(axis=1)  # From the first stop to the last.
        latest = np.minimum(ends[:, 0], ends[:, -1] - lead)
        ready = jobs.earliest[:, -1] - lead
        earliest = np.maximum(jobs.earliest[:, 0], np.minimum(ready, latest))
        duration = lead + jobs.service[:, -1] + np.maximum(ready - latest, 0)
        return cls(first, last, length, duration, earliest, latest)

    def take(self, chosen: Ints) -> "Tasks":
        return Tasks(*(column[chosen] for column in self))


@dataclass(frozen=True)
class RouteLimits:
    """Finite numbers that every plan of one job at a time keeps to."""

    max_jobs: int
    min_routes: int
    max_routes: int

    @classmethod
    def of(cls, instance: Instance) -> "RouteLimits":
        num_jobs, fleet = instance.num_jobs, instance.fleet
        max_jobs = int(min(fleet.max_jobs.max(), num_jobs))
        needed = [num_jobs / max_jobs]
        if features(instance) & (TIMED | {Feature.MAX_DISTANCE}):
            tasks = Tasks.of(instance)
            longest = np.minimum(fleet.max_duration, allowance(fleet.latest) - fleet.earliest).max()
            needed.append(tasks.length.sum() / (fleet.max_distance.max() or np.inf))
            needed += [tasks.duration.sum() / (longest or np.inf), _most_at_once(tasks)]
        fewest = int(min(np.ceil(max(needed) * (1 - 1e-9)), num_jobs))
        return cls(max_jobs, fewest, int(min(fleet.count.sum(), num_jobs)))


def _most_at_once(tasks: Tasks) -> int:
    """A task is under way from its latest start to its earliest end, whatever the plan."""
    ends = tasks.earliest + tasks.duration * (1 - 1e-9)
    is_sure = tasks.latest < ends
    starts, ends = np.sort(tasks.latest[is_sure]), np.sort(ends[is_sure])
    return int(
        (np.arange(1, len(starts) + 1) - np.searchsorted(ends, starts, "right")).max(initial=0)
    )
