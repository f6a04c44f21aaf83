"""Each limit as a term on the link between a route's past and a future.

Every link holds the sums of its route before and after it, so any past can be priced with any
future in constant time. Times are in the space's unit of distance. Windows and shifts are hard.
Loads are no term: only insertion heeds them, so annealing needs every job to fit every vehicle.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numba import from_dtype, types

from mfsolver.kernels.distance import GEOMETRY, Geometry, distance
from mfsolver.kernels.jit import builder, helper, inlined, reads
from mfsolver.kernels.schedule import follow
from mfsolver.model.arrays import Ints

Record: TypeAlias = Any  # One row, or all rows, of an array with one of the types below.
ROUNDING = 1e-13  # In the kernels' own sums, whose unit is about the size of the map.
NOWHERE = -1  # The end of an open route, and both ends of the stand-in vehicle.


def _record(whole: str, real: str) -> np.dtype:
    fields = [(name, "i4") for name in whole.split()] + [(name, "f8") for name in real.split()]
    return np.dtype(fields, align=True)


TASK = _record("pickup dropoff is_locked", "length duration earliest latest heat load")
# The last vehicle is a stand-in, which holds the jobs that have no real one yet, at a price.
VEHICLE = _record(
    "start end",
    "capacity max_jobs max_distance max_duration earliest latest fixed_cost distance_cost",
)
LINK = _record(
    "job route next tail head last before after is_locked",
    "length heat past_distance past_duration past_earliest past_latest "
    "future_distance future_duration future_earliest future_latest",
)
ROUTE = _record("first row end", "price penalty")

Tables: TypeAlias = tuple[Geometry, Record, Record]  # With the tasks and the vehicles.
TABLES = types.Tuple((GEOMETRY, reads(from_dtype(TASK)), reads(from_dtype(VEHICLE))))


class Prices(NamedTuple):
    """What a route pays beside its cost.

    Its *excess* ``x`` is how far it is over its tightest limit, in jobs of a ``usual`` route. It
    pays ``stiffness (x + 1)²`` from -1 on, and ``rate x`` from 0 on. A route whose depot legs are
    longer than ``far`` adds that difference to the rate, per job.
    """

    usual: float
    stiffness: float
    rate: float
    far: float
    unserved: float


PRICES = types.NamedUniTuple(types.f8, len(Prices._fields), Prices)


@inlined
def leg(geometry: Geometry, origin: int, destination: int) -> float:
    if origin < 0 or destination < 0:
        return 0.0
    length, (points, bend, _) = distance(geometry, origin, destination), geometry
    if length * length * bend < 1e-3:
        return length
    squared = 0.0  # Limits need the true arc where the series falls short of it.
    for axis in range(3):
        squared += (points[origin, axis] - points[destination, axis]) ** 2
    return 2 * np.arcsin(min(np.sqrt(squared * bend) / 2, 1.0)) / np.sqrt(bend)


@helper
def price(
    tables: Tables, prices: Prices, row: int, past: Record, future: Record
) -> tuple[float, float]:
    """What one link's past with another's future pays in all, and how much of that is no cost."""
    geometry, _, vehicles = tables
    vehicle, jobs = vehicles[row], past.before + future.after
    if not jobs:
        return 0.0, 0.0
    span = (past.past_duration, past.past_earliest, past.past_latest)
    driven, place = past.past_distance, past.tail
    if future.after:
        length = leg(geometry, place, future.head)
        rest = (future.future_duration, future.future_earliest, future.future_latest)
        span = follow(span, length, rest)
        driven, place = driven + length + future.future_distance, future.last
    home = leg(geometry, place, vehicle.end)
    span, driven = follow(span, home, (0.0, -np.inf, vehicle.latest)), driven + home
    if span[1] > span[2] + ROUNDING:
        return np.inf, np.inf
    if row == len(vehicles) - 1:
        return jobs * prices.unserved, jobs * prices.unserved
    fullness = max(
        jobs / vehicle.max_jobs, driven / vehicle.max_distance, span[0] / vehicle.max_duration
    )
    excess = (fullness - 1) * prices.usual
    penalty = prices.stiffness * max(excess + 1, 0.0) ** 2
    if fullness > 1:
        trip = home + leg(geometry, vehicle.start, place)
        penalty += (prices.rate + max(trip - prices.far, 0.0) / prices.usual) * (excess + 0.1)
    return vehicle.fixed_cost + vehicle.distance_cost * driven + penalty, penalty


@inlined
def begin(link: Record, vehicle: Record) -> None:
    """Makes ``link`` the only one of an empty route."""
    link.job, link.tail, link.next, link.before, link.after = -1, vehicle.start, -1, 0, 0
    link.past_distance = link.past_duration = 0.0
    link.past_earliest, link.past_latest = vehicle.earliest, np.inf


@inlined
def extend(tables: Tables, link: Record, previous: Record, job: int) -> float:
    """Gives ``link`` the past of ``previous`` and then ``job``. Returns the way between them."""
    task = tables[1][job]
    length = leg(tables[0], previous.tail, task.pickup)
    span = (previous.past_duration, previous.past_earliest, previous.past_latest)
    span = follow(span, length, (task.duration, task.earliest, task.latest))
    link.past_duration, link.past_earliest, link.past_latest = span
    link.job, link.tail, link.before = job, task.dropoff, previous.before + 1
    link.past_distance = previous.past_distance + length + task.length
    return length


@helper
def refresh(tables: Tables, prices: Prices, links: Record, routes: Record, route: int) -> None:
    """Recomputes a route's sums and its price from the chain of its links."""
    at, back = routes[route].first, -1
    while links[at].next >= 0:  # On the way out, `route` holds the way back.
        link, following = links[at], links[links[at].next]
        link.length, link.route = extend(tables, following, link, following.job), back
        at, back = link.next, at
    end = link = links[at]
    link.route, link.after, link.head, link.last, link.is_locked = route, 0, NOWHERE, link.tail, 0
    link.length = leg(tables[0], link.tail, routes[route].end) if link.before else 0.0
    span, driven, length = (0.0, -np.inf, np.inf), 0.0, 0.0
    while back >= 0:
        task, link = tables[1][link.job], links[back]
        span = follow((task.duration, task.earliest, task.latest), length, span)
        driven += task.length + length
        link.future_duration, link.future_earliest, link.future_latest = span
        link.future_distance, link.after = driven, end.before - link.before
        link.head, link.last, link.is_locked = task.pickup, end.tail, task.is_locked
        back, link.route, length = link.route, route, link.length
    routes[route].price, routes[route].penalty = price(tables, prices, routes[route].row, end, end)


@builder
def read_back(links: Record, routes: Record, num_jobs: int) -> tuple[Ints, Ints, Ints, Ints]:
    """The jobs route by route, and each route's start among them, size and row of the fleet."""
    jobs, done = np.empty(num_jobs, np.int64), 0
    starts, sizes = np.empty(len(routes), np.int64), np.empty(len(routes), np.int64)
    rows = np.empty(len(routes), np.int64)
    for route in range(len(routes)):
        starts[route], at = done, links[routes[route].first].next
        while at >= 0:
            jobs[done], at, done = links[at].job, links[at].next, done + 1
        sizes[route], rows[route] = done - starts[route], routes[route].row
    return jobs, starts, sizes, rows
