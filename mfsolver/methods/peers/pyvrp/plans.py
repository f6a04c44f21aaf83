"""Reads PyVRP's solutions."""

from typing import TYPE_CHECKING

import numpy as np

from mfsolver.model import Fleet, Instance, Solution, arrays
from mfsolver.model.arrays import Ints

if TYPE_CHECKING:
    import pyvrp


def available_rows(fleet: Fleet) -> Ints:
    """The fleet's row for each of PyVRP's vehicle types. It refuses a type with no vehicle."""
    return np.flatnonzero(fleet.count > 0)


def from_pyvrp(instance: Instance, solution: "pyvrp.Solution") -> Solution:
    """A plan whose clients or shipments are the instance's jobs, in order."""
    routes = solution.routes()
    stops = [_stops_of(route, instance.jobs.stops_per_job) for route in routes]
    types = np.array([route.vehicle_type() for route in routes], np.int64)
    # A type that the fleet lacks gets a row past its last, so that the evaluator objects.
    rows = np.append(available_rows(instance.fleet), instance.fleet.num_types)
    return Solution(
        [stop for route in stops for stop in route],
        arrays.offsets_of([len(route) for route in stops]),
        rows.take(types, mode="clip"),
    )


def _stops_of(route: "pyvrp.Route", stops_per_job: int) -> list[int]:
    stops: list[int] = []
    for visit in route.schedule()[1:-1]:  # Without the depots.
        first = stops_per_job * visit.idx
        if not visit.is_shipment():
            stops.extend(range(first, first + stops_per_job))
        elif visit.is_delivery():
            stops.append(first + 1)
        else:
            stops.append(first)
    return stops
