"""Which of a fleet's vehicles a plan means, and how they keep their numbers in the next plan."""

from typing import NamedTuple

import numpy as np

from mfsolver.io.plans.names import find_names, numbers_in
from mfsolver.io.plans.stated import StatedVehicles
from mfsolver.model import Fleet, Instance, Solution, arrays
from mfsolver.model.arrays import Ints
from mfsolver.pipeline.matching.refusals import require_found

# A .sol file has a line for every number up to the highest, so an earlier plan's number is kept
# only up to so many for each job and type, with some to spare for small plans. Rules of thumb.
_NUMBERS_A_JOB = 10
_SPARE_JOBS = 100

_NO_NUMBER = 0  # Vehicles count from 1.


class FoundVehicles(NamedTuple):
    types: Ints  # The fleet's rows, and -1 for a vehicle that it lacks.
    numbers: Ints

    def take(self, chosen: Ints) -> "FoundVehicles":
        return FoundVehicles(self.types[chosen], self.numbers[chosen])


def find_vehicles(stated: StatedVehicles, fleet: Fleet, lenient: bool) -> FoundVehicles:
    """The vehicle of each mention. An unknown name is refused or, if ``lenient``, gets type -1."""
    if stated.names is not None and fleet.ids is not None:
        types = find_names(fleet.ids.tolist(), stated.names)
        numbers = types + 1
    elif stated.numbers is not None:
        return FoundVehicles(
            _types_by_position(stated.numbers, stated.types, fleet), stated.numbers
        )
    else:
        assert stated.names is not None
        numbers = numbers_in(stated.names)
        types = np.where(numbers < 0, -1, fleet.types_of(numbers))
    require_found(types, stated.fault, "is no vehicle of this fleet", lenient)
    return FoundVehicles(types, numbers)


def _types_by_position(numbers: Ints, stated_types: Ints | None, fleet: Fleet) -> Ints:
    """A stated row comes first, since a row's numbers change with the counts of those above it."""
    if stated_types is None:
        return fleet.types_of(numbers)
    return np.where(stated_types < fleet.num_types, stated_types, -1)


def with_same_vehicles(instance: Instance, plan: Solution, earlier: Solution) -> Solution:
    """A route that begins as one of ``earlier`` keeps its number, and others take the free ones.

    The routes are put in the order of their numbers.
    """
    fleet = instance.fleet
    types = plan.vehicle_types
    number_at_stop = np.full(instance.jobs.places.size, _NO_NUMBER)
    number_at_stop[_first_stops(earlier)] = _reusable_numbers(instance, earlier)
    numbers = number_at_stop[_first_stops(plan)]
    numbers[fleet.types_of(numbers) != types] = _NO_NUMBER

    lowest = fleet.numbers(types)  # As many for each type as it has routes, so enough are free.
    for row in np.unique(types[numbers == _NO_NUMBER]):
        unnumbered = np.flatnonzero((types == row) & (numbers == _NO_NUMBER))
        free = np.setdiff1d(lowest[types == row], numbers)
        numbers[unnumbered] = free[: len(unnumbered)]
    return _in_order_of(numbers, plan)


def _first_stops(plan: Solution) -> Ints:
    return plan.stops[plan.offsets[:-1]]


def _reusable_numbers(instance: Instance, earlier: Solution) -> Ints:
    """Each route's number, if that is a vehicle of its type and no route before it has it."""
    fleet = instance.fleet
    numbers = earlier.numbers(fleet)
    plausible = _NUMBERS_A_JOB * fleet.num_types * (instance.num_jobs + _SPARE_JOBS)
    is_reusable = (
        (numbers >= 1)
        & (numbers <= min(fleet.count.sum(), plausible))
        & (fleet.types_of(numbers) == earlier.vehicle_types)
        & (arrays.occurrences(numbers) == 0)
    )
    return np.where(is_reusable, numbers, _NO_NUMBER)


def _in_order_of(numbers: Ints, plan: Solution) -> Solution:
    routes = np.argsort(numbers)
    stops = np.argsort(numbers[arrays.segment_of(plan.offsets)], kind="stable")
    offsets = arrays.offsets_of(np.diff(plan.offsets)[routes])
    return Solution(plan.stops[stops], offsets, plan.vehicle_types[routes], numbers[routes])
