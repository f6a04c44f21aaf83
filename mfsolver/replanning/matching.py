"""Finds an earlier plan's jobs and vehicles in today's instance."""

import os
from typing import Any

import numpy as np

from mfsolver.errors import InputError
from mfsolver.io import read_solution
from mfsolver.io.stops import find_jobs, find_vehicles, has_moved, known_stops
from mfsolver.model import Instance, Solution, arrays
from mfsolver.peers.exports import from_pyvrp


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
    names, width = list(map(str, earlier.jobs.ids.tolist())), instance.jobs.stops_per_job
    fault = InputError("The initial result shares no job id with this instance; leave it out.")
    jobs = find_jobs(instance, names, lambda _: fault, lenient=True)
    stops = jobs[plan.stops // width] * width + plan.stops % width
    stated = earlier.metric.describe(earlier.jobs.places.ravel()[plan.stops])
    stops[has_moved(instance, stops, stated)] = -1
    types, numbers = plan.vehicle_types, plan.numbers(earlier.fleet)
    if earlier.fleet.ids is not None and instance.fleet.ids is not None:
        names = list(map(str, plan.vehicles(earlier.fleet).tolist()))
        fault = InputError("The initial result shares no vehicle with this fleet; leave it out.")
        types, numbers = find_vehicles(instance, names, lambda _: fault, lenient=True)
    return known_stops(
        stops, plan.offsets, np.where(types < instance.fleet.num_types, types, -1), numbers
    )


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
