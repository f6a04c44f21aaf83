"""Splits a plan into groups of related routes, each a small instance of its own."""

import itertools
import math
from dataclasses import dataclass, replace

import numpy as np

from mfsolver.model import Instance, Objective, Solution, arrays
from mfsolver.model.arrays import Floats, Ints
from mfsolver.model.features import TIMED, Feature, features

# The sizes below are rules of thumb.
GROUP_JOBS = 200  # In a group: few enough that its matrices cost little beside its search.
GROUPS_FROM = 2 * GROUP_JOBS  # An instance with no more jobs is searched whole.
MAX_STOPS = 3000  # In one group. Routes that are longer than this by themselves are left alone.
_LEAST_ROUTES = 4  # In a group, or jobs would have nowhere to move.
# Idle vehicles let a group open a route or change a type, and each one slows its search.
_IDLE_OF_A_ROW, _MAX_IDLE = 3, 20  # For each group: of one row of the fleet, and in all.
_JITTER = 0.25  # How far a cut may lie from the even one, in groups.


@dataclass(frozen=True)
class Group:
    """``instance`` has the ``jobs`` and the ``rows`` of the fleet that ``start`` concerns."""

    instance: Instance
    start: Solution
    jobs: Ints
    rows: Ints

    def lifted(self, solution: Solution) -> Solution:
        """A plan for the group, in the numbers of the whole instance."""
        width = self.instance.jobs.stops_per_job
        job, step = np.divmod(solution.stops, width)
        types = self.rows[solution.vehicle_types]
        return Solution(self.jobs[job] * width + step, solution.offsets, types)


def joined(parts: list[Solution]) -> Solution:
    """One plan with the routes of all ``parts``, in order."""
    stops = np.concatenate([part.stops for part in parts])
    offsets = arrays.offsets_of(np.concatenate([np.diff(part.offsets) for part in parts]))
    return Solution(stops, offsets, np.concatenate([part.vehicle_types for part in parts]))


def groups_of_routes(
    instance: Instance, plan: Solution, chart: Floats, rng: np.random.Generator
) -> list[Group]:
    """Groups of whole routes, by where those lie. ``chart`` has a point for each job."""
    fleet, width = instance.fleet, instance.jobs.stops_per_job
    lengths = np.diff(plan.offsets)
    centres = np.add.reduceat(chart[plan.stops // width], plan.offsets[:-1]) / lengths[:, None]
    parts = _bisect(centres, lengths / width, rng)

    used = np.bincount(plan.vehicle_types, minlength=fleet.num_types)
    spare = np.minimum(fleet.count - used, len(plan.stops)).astype(np.int64)
    if (spare < 0).any():  # A construction may need more vehicles than there are.
        instance = replace(instance, objective=Objective.VEHICLES)
    stops_of_route = np.split(plan.stops, plan.offsets[1:-1])

    groups = []
    for routes, idle in zip(parts, _deal_out(spare, len(parts), rng), strict=True):
        rows, counts = np.unique(np.append(plan.vehicle_types[routes], idle), return_counts=True)
        start = Solution(
            np.concatenate([stops_of_route[route] for route in routes]),
            arrays.offsets_of(lengths[routes]),
            np.searchsorted(rows, plan.vehicle_types[routes]),
        )
        own_fleet = replace(fleet.take(rows), count=counts)
        groups.append(_group(replace(instance, fleet=own_fleet), start, rows))
    return groups


def has_free_stretches(instance: Instance, plan: Solution) -> bool:
    """Whether the routes are long, and any stretch of one can be reordered on its own."""
    coupled = TIMED | {Feature.SHARED_LOADS, Feature.MAX_DISTANCE}
    return instance.num_jobs > GROUPS_FROM * plan.num_routes and not features(instance) & coupled


def groups_of_stretches(
    instance: Instance, plan: Solution, rng: np.random.Generator
) -> list[Group]:
    """Consecutive stretches of each route, as tours between the stops on either side."""
    places = instance.jobs.places.ravel()[plan.stops]
    route_of_stop = arrays.segment_of(plan.offsets)
    first_jobs = np.arange(rng.integers(GROUP_JOBS), instance.num_jobs, GROUP_JOBS)
    cuts = np.union1d(first_jobs * instance.jobs.stops_per_job, plan.offsets)

    groups = []
    for first, last in itertools.pairwise(cuts):
        route = route_of_stop[first]
        rows = plan.vehicle_types[[route]]
        vehicle = instance.fleet.take(rows).changed(count=1)
        if first > plan.offsets[route]:
            vehicle = replace(vehicle, start=places[first - 1])
        if last < plan.offsets[route + 1]:
            vehicle = replace(vehicle, end=places[last])
        start = Solution(plan.stops[first:last], [0, last - first])
        groups.append(_group(replace(instance, fleet=vehicle), start, rows))
    return groups


def _group(instance: Instance, start: Solution, rows: Ints) -> Group:
    """Narrows ``instance``, which has the group's fleet already, to the jobs of ``start``."""
    width = instance.jobs.stops_per_job
    job, step = np.divmod(start.stops, width)
    jobs, own_job = np.unique(job, return_inverse=True)
    return Group(
        instance=replace(instance, jobs=instance.jobs.take(jobs), unserved=()),
        start=Solution(own_job * width + step, start.offsets, start.vehicle_types),
        jobs=jobs,
        rows=rows,
    )


def _deal_out(spare: Ints, num_groups: int, rng: np.random.Generator) -> list[Ints]:
    """The fleet's rows of a few idle vehicles for each group. ``spare`` counts them by row."""
    counts = spare.clip(0, _IDLE_OF_A_ROW * num_groups)
    deck = rng.permutation(np.repeat(np.arange(len(spare)), counts))
    return [deck[group::num_groups][:_MAX_IDLE] for group in range(num_groups)]


def _bisect(centres: Floats, sizes: Floats, rng: np.random.Generator) -> list[Ints]:
    """The routes of each group, given each route's centre and its number of jobs."""
    parts, pending = [], [np.arange(len(sizes))]
    while pending:
        routes = pending.pop()
        num_jobs = sizes[routes].sum()
        count = _num_groups(num_jobs, len(routes))
        if count <= 1:
            parts.append(routes)
            continue
        routes = routes[np.argsort(_along_a_wide_direction(centres[routes], rng))]
        share = (count // 2 + rng.uniform(-_JITTER, _JITTER)) / count
        cut = np.searchsorted(np.cumsum(sizes[routes]), share * num_jobs)
        cut = np.clip(cut, 1, len(routes) - 1)
        pending += [routes[:cut], routes[cut:]]
    return parts


def _num_groups(num_jobs: float, num_routes: int) -> int:
    wanted = min(round(num_jobs / GROUP_JOBS), num_routes // _LEAST_ROUTES)
    needed = math.ceil(2 * num_jobs / MAX_STOPS)  # A job has up to two stops.
    return min(max(wanted, needed), num_routes)


def _along_a_wide_direction(points: Floats, rng: np.random.Generator) -> Floats:
    """One power iteration leans a random direction towards the widest, so cuts keep moving."""
    points = points - points.mean(axis=0)
    return points @ (points.T @ (points @ rng.normal(size=2)))
