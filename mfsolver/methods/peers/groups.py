"""Splits a plan into groups of related routes, each a small instance of its own."""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from mfsolver.model import Instance, Objective, Solution, arrays
from mfsolver.model.arrays import Floats, Ints
from mfsolver.model.features import TIMED, Feature, features

GROUPS_FROM = 400  # Jobs. A smaller instance is searched whole.
_LEAST_ROUTES = 4
MAX_STOPS = 3000  # In one group. Routes that are longer than this by themselves are left alone.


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


def split(
    instance: Instance, plan: Solution, chart: Floats, size: int, rng: np.random.Generator
) -> list[Group]:
    """Groups of about ``size`` jobs, by where their routes lie. ``chart`` has a point per job."""
    fleet, lengths = instance.fleet, np.diff(plan.offsets)
    width = instance.jobs.stops_per_job
    centres = np.add.reduceat(chart[plan.stops // width], plan.offsets[:-1]) / lengths[:, None]
    parts = _bisect(centres, lengths / width, size, rng)
    used = np.bincount(plan.vehicle_types, minlength=fleet.num_types)
    spare = np.minimum(fleet.count - used, len(plan.stops)).astype(np.int64)
    if (spare < 0).any():  # A construction may need more vehicles than there are.
        instance = replace(instance, objective=Objective.VEHICLES)
    # Idle vehicles are dealt out in turn, a few to each group.
    idle = rng.permutation(np.repeat(np.arange(fleet.num_types), spare.clip(0, 3 * len(parts))))
    groups = []
    for index, routes in enumerate(parts):
        rows, counts = np.unique(
            np.append(plan.vehicle_types[routes], idle[index :: len(parts)][:20]),
            return_counts=True,
        )
        stops = np.concatenate([plan.stops[slice(*plan.offsets[[r, r + 1]])] for r in routes])
        types = np.searchsorted(rows, plan.vehicle_types[routes])
        part = replace(instance, fleet=replace(fleet.take(rows), count=counts))
        groups.append(_group(part, stops, arrays.offsets_of(lengths[routes]), types, rows))
    return groups


def joined(parts: list[Solution]) -> Solution:
    stops = np.concatenate([part.stops for part in parts])
    offsets = arrays.offsets_of(np.concatenate([np.diff(part.offsets) for part in parts]))
    return Solution(stops, offsets, np.concatenate([part.vehicle_types for part in parts]))


def has_free_stretches(instance: Instance, plan: Solution, size: int) -> bool:
    """Whether the routes are long, and any stretch of one can be reordered on its own."""
    coupled = TIMED | {Feature.SHARED_LOADS, Feature.MAX_DISTANCE}
    return instance.num_jobs > 2 * size * plan.num_routes and not features(instance) & coupled


def stretches(
    instance: Instance, plan: Solution, size: int, rng: np.random.Generator
) -> list[Group]:
    """Consecutive stretches of each route, as tours between the stops on either side."""
    places, width = instance.jobs.places.ravel()[plan.stops], instance.jobs.stops_per_job
    cuts = np.arange(rng.integers(size), instance.num_jobs, size) * width
    cuts, route_of, groups = np.union1d(cuts, plan.offsets), arrays.segment_of(plan.offsets), []
    for first, last in itertools.pairwise(cuts):
        route = route_of[first]
        rows = plan.vehicle_types[[route]]
        fleet = instance.fleet.take(rows).changed(count=1)
        if first > plan.offsets[route]:
            fleet = replace(fleet, start=places[first - 1])
        if last < plan.offsets[route + 1]:
            fleet = replace(fleet, end=places[last])
        part = replace(instance, fleet=fleet)
        groups.append(_group(part, plan.stops[first:last], np.array([0, last - first]), 0, rows))
    return groups


def _group(part: Instance, stops: Ints, offsets: Ints, types: Ints | int, rows: Ints) -> Group:
    width = part.jobs.stops_per_job
    jobs, local = np.unique(stops // width, return_inverse=True)
    start = Solution(local * width + stops % width, offsets, types)
    return Group(replace(part, jobs=part.jobs.take(jobs), unserved=()), start, jobs, rows)


def _bisect(centres: Floats, weights: Floats, size: int, rng: np.random.Generator) -> list[Ints]:
    parts, pending = [], [np.arange(len(weights))]
    while pending:
        routes = pending.pop()
        total = weights[routes].sum()
        count = min(round(total / size), len(routes) // _LEAST_ROUTES)
        count = min(max(count, int(np.ceil(2 * total / MAX_STOPS))), len(routes))
        if count <= 1:
            parts.append(routes)
            continue
        # A random direction that leans towards the widest one, so that the cuts keep moving.
        points = centres[routes] - centres[routes].mean(axis=0)
        order = routes[np.argsort(points @ (points.T @ (points @ rng.normal(size=2))))]
        share = (count // 2 + rng.uniform(-0.25, 0.25)) / count
        cut = np.clip(np.searchsorted(np.cumsum(weights[order]), share * total), 1, len(order) - 1)
        pending += [order[:cut], order[cut:]]
    return parts
