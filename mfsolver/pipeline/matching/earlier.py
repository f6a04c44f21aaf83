"""Finds an earlier plan's jobs, vehicles and depot in today's instance."""

import os
from dataclasses import replace
from typing import Any

import numpy as np

from mfsolver.errors import InputError
from mfsolver.io.plans import identity
from mfsolver.io.plans.formats import read_solution, read_starts
from mfsolver.io.plans.identity import Places
from mfsolver.io.plans.stops import known_stops
from mfsolver.methods.peers.exports import from_pyvrp
from mfsolver.model import OPEN, Instance, RoadGraph, Solution, arrays
from mfsolver.model.metric import Coordinates

_SAME_DEPOT = 1e-8  # Relative. A plan may give its depot to nine digits only.


def with_earlier_depot(instance: Instance, initial: Any) -> Instance:
    """``instance`` with the depot of ``initial``, if its own was only assumed.

    An assumed depot follows the trips, so it would move whenever one of them changes. Where the
    earlier one cannot be kept, as when there were several, :func:`matched` warns.
    """
    if not identity.has_assumed_depot(instance) or instance.fleet.num_types > 1:
        return instance
    starts = _starts(initial, instance)
    today = instance.metric.describe(instance.fleet.start)
    if set(starts) != set(today) or any(len(np.unique(one)) != 1 for one in starts.values()):
        return instance
    if not identity.differ(starts, today, _SAME_DEPOT).any():
        return instance
    moved = _with_depot_at(instance, starts)
    if moved is None:
        return instance
    place = identity.spell(moved.metric.describe(moved.fleet.start))
    note = f"{identity.ASSUMED_DEPOT}that of the plan given, {place} (set --depot)."
    notes = [note if n.startswith(identity.ASSUMED_DEPOT) else n for n in instance.assumptions]
    return replace(moved, assumptions=notes)


def _starts(initial: Any, instance: Instance) -> Places:
    if isinstance(initial, str | os.PathLike):
        return read_starts(initial, instance)
    if getattr(initial, "solution", None) is None:
        return {}
    earlier = initial.instance
    return earlier.metric.describe(earlier.fleet.start[initial.solution.vehicle_types])


def _with_depot_at(instance: Instance, starts: Places) -> Instance | None:
    """As if the first of ``starts`` had been given as the depot. ``None`` if it is off the map."""
    metric, jobs, fleet = instance.metric, instance.jobs, instance.fleet
    if isinstance(metric, RoadGraph):
        node = metric.network.find(starts["node"][:1])
        if node[0] < 0:
            return None
        used, places = np.unique(np.append(metric.used[jobs.places], node), return_inverse=True)
        fleet = fleet.changed(start=places[-1:], end=np.where(fleet.end == OPEN, OPEN, places[-1]))
        jobs = replace(jobs, places=places[:-1].reshape(jobs.places.shape))
        return replace(instance, metric=RoadGraph(metric.network, used), jobs=jobs, fleet=fleet)
    if not isinstance(metric, Coordinates) or fleet.start[0] in jobs.places:
        return None
    points = metric.points.copy()
    points[fleet.start[0]] = [starts[axis][0] for axis in metric.axes]
    return replace(instance, metric=type(metric)(points, metric.rounding))


def matched(initial: Any, instance: Instance) -> Solution:
    """A result, a solution or a file, in the numbers of ``instance``, less cancelled jobs."""
    if isinstance(initial, str | os.PathLike):
        return read_solution(initial, instance, lenient=True)
    if type(initial).__module__.startswith("pyvrp"):
        return from_pyvrp(instance, getattr(initial, "best", initial))
    if not hasattr(initial, "solution"):
        return initial
    plan, earlier = initial.solution, initial.instance
    if plan is None:
        raise InputError(f"The initial result has no plan. {initial.message}")
    if earlier is instance:
        return plan
    if type(earlier.jobs) is not type(instance.jobs):
        raise InputError("The initial result is for another kind of job; leave it out.")
    jobs, steps = np.divmod(plan.stops, instance.jobs.stops_per_job)
    names = list(map(str, earlier.jobs.ids[jobs].tolist()))
    stated = earlier.metric.describe(earlier.jobs.places.ravel()[plan.stops])
    stops = identity.find_stops(instance, names, steps, stated, _shares_no("job id"), lenient=True)
    identity.warn_of_moved_depot(instance, _starts(initial, instance))
    types, numbers = plan.vehicle_types, plan.numbers(earlier.fleet)
    if earlier.fleet.ids is not None and instance.fleet.ids is not None:
        names = list(map(str, plan.vehicles(earlier.fleet).tolist()))
        types, numbers = identity.find_vehicles(
            instance, names, _shares_no("vehicle"), lenient=True
        )
    return known_stops(
        stops, plan.offsets, np.where(types < instance.fleet.num_types, types, -1), numbers
    )


def _shares_no(thing: str) -> identity.Fault:
    message = f"The initial result shares no {thing} with this instance; leave it out."
    return lambda *_: InputError(message)


def with_same_vehicles(instance: Instance, plan: Solution, earlier: Solution) -> Solution:
    """A route that begins as one of ``earlier`` keeps its number, and others take the free ones."""
    fleet, types = instance.fleet, plan.vehicle_types
    before = earlier.numbers(fleet)
    highest = min(fleet.count.sum(), 10 * fleet.num_types * (instance.num_jobs + 100))
    is_usable = (
        (before >= 1) & (before <= highest) & (fleet.types_of(before) == earlier.vehicle_types)
    )
    is_usable[np.setdiff1d(np.arange(len(before)), np.unique(before, return_index=True)[1])] = False
    number_of = np.zeros(instance.jobs.places.size, np.int64)
    number_of[earlier.stops[earlier.offsets[:-1]]] = before * is_usable
    numbers = number_of[plan.stops[plan.offsets[:-1]]]
    numbers[fleet.types_of(numbers) != types] = 0
    lowest = fleet.numbers(types)
    for row in np.unique(types[numbers == 0]):
        new = np.flatnonzero((types == row) & (numbers == 0))
        numbers[new] = np.setdiff1d(lowest[types == row], numbers)[: len(new)]
    order = np.argsort(numbers)
    stops = plan.stops[np.argsort(numbers[arrays.segment_of(plan.offsets)], kind="stable")]
    offsets = arrays.offsets_of(np.diff(plan.offsets)[order])
    return Solution(stops, offsets, types[order], numbers[order])
