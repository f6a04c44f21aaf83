"""Each limit as a term on the link between a route's past and a future.

A *link* is an empty drive: from its *tail*, a drop-off or the vehicle's start, to its *head*, a
pickup or the vehicle's end. A route of n jobs is a chain of n + 1 links. Every link holds the sums
of its route before and after it, so any past can be priced with any future in constant time.

Distances are those of :class:`Space`, and a time is the distance that is driven in it. Windows and
shifts are hard. Loads are no term: only insertion heeds them, so annealing needs every job to fit
every vehicle.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numba import from_dtype, types

from mfsolver.kernels.distance import GEOMETRY, Geometry, distance
from mfsolver.kernels.jit import Index, builder, helper, inlined, named, read_only, reads
from mfsolver.kernels.packed import PackedRoutes
from mfsolver.kernels.spans import follow

Record: TypeAlias = Any  # One row, or all rows, of an array with one of the types below.

ROUNDING = 1e-13  # In the kernels' own sums, whose unit is about the size of the map.
NOWHERE = -1  # The end of an open route, and both ends of the stand-in vehicle.
NO_JOB = -1
NO_LINK = -1

# Up to this squared angle, or 200 km on the earth, `distance` is the arc to within rounding.
_SHORT_ARC = 1e-3
# In jobs. It makes even the slightest breach of a limit worth mending. A rule of thumb.
_LEAST_EXCESS = 0.1

TASK = np.dtype(
    [
        ("pickup", "i4"),
        ("dropoff", "i4"),
        ("is_locked", "i4"),  # Locked jobs are the first of their route, and must stay there.
        ("length", "f8"),
        ("duration", "f8"),
        ("earliest", "f8"),  # The window in which the job must begin.
        ("latest", "f8"),
        ("heat", "f8"),  # The annealer's scale of temperature near the job.
        ("load", "f8"),
    ],
    align=True,
)

VEHICLE = np.dtype(
    [
        ("start", "i4"),
        ("end", "i4"),
        ("capacity", "f8"),
        ("max_jobs", "f8"),
        ("max_distance", "f8"),
        ("max_duration", "f8"),
        ("earliest", "f8"),  # The shift.
        ("latest", "f8"),
        ("fixed_cost", "f8"),
        ("distance_cost", "f8"),  # At most 1.
    ],
    align=True,
)

LINK = np.dtype(
    [
        # `job` and `next` define the routes. `refresh` derives all else from them, except `heat`.
        ("job", "i4"),  # The job that ends at the tail, or NO_JOB.
        ("route", "i4"),
        ("next", "i4"),  # The link after the job that begins at the head, or NO_LINK.
        ("tail", "i4"),
        ("head", "i4"),  # NOWHERE on a route's last link: the end goes with the vehicle.
        ("last", "i4"),  # The route's last drop-off.
        ("before", "i4"),  # The number of jobs on either side of the link.
        ("after", "i4"),
        ("is_locked", "i4"),  # Whether the job at the head is.
        ("length", "f8"),  # 0 in an empty route.
        ("heat", "f8"),  # The annealer's temperature at this link.
        # From the vehicle's start to the tail. The times are a span of `kernels.spans`.
        ("past_distance", "f8"),
        ("past_duration", "f8"),
        ("past_earliest", "f8"),
        ("past_latest", "f8"),
        # From the head to `last`. They mean nothing where `after` is 0.
        ("future_distance", "f8"),
        ("future_duration", "f8"),
        ("future_earliest", "f8"),
        ("future_latest", "f8"),
    ],
    align=True,
)

ROUTE = np.dtype(
    [
        ("first", "i4"),  # The link from the vehicle's start.
        ("row", "i4"),  # Of the vehicles.
        ("end", "i4"),  # That vehicle's.
        ("price", "f8"),  # The route's `Bill`.
        ("penalty", "f8"),
    ],
    align=True,
)


class Tables(NamedTuple):
    """An instance: a :data:`TASK` for each job, and a :data:`VEHICLE` for each row of the fleet.

    One more vehicle comes last. It is a *stand-in*, which holds the jobs that have no real one yet,
    at a price.
    """

    geometry: Geometry
    tasks: Record
    vehicles: Record

    @classmethod
    def of(cls, geometry: Geometry, tasks: Record, vehicles: Record) -> "Tables":
        """Read-only views, as :data:`TABLES` says. numba converts no field of a named tuple."""
        return cls(geometry, read_only(tasks), read_only(vehicles))


class Prices(NamedTuple):
    """What a route pays beside its cost.

    Its *excess* ``x`` is how far it is over its tightest limit, in jobs of a ``usual`` route. It
    pays ``stiffness (x + 1)²`` from -1 on, and ``rate (x + 0.1)`` above 0. A route whose depot legs
    are longer than ``far`` adds that difference to the rate, per job. On the stand-in, each job
    pays ``unserved`` and nothing else.
    """

    usual: float
    stiffness: float
    rate: float
    far: float
    unserved: float


class Bill(NamedTuple):
    """What a route pays in all, and how much of that is no cost. Infinite if it is ever late."""

    total: float
    penalty: float


class LinkedRoutes(NamedTuple):
    """Routes as chains: an array of :data:`LINK`, in any order, and one of :data:`ROUTE`."""

    links: Record
    routes: Record


TASKS = reads(from_dtype(TASK))
TABLES = named(Tables, geometry=GEOMETRY, tasks=TASKS, vehicles=reads(from_dtype(VEHICLE)))
PRICES = types.NamedUniTuple(types.f8, len(Prices._fields), Prices)


@inlined
def leg(geometry: Geometry, origin: int, destination: int) -> float:
    """The exact distance between two places, or 0 if either is :data:`NOWHERE`."""
    if origin < 0 or destination < 0:
        return 0.0
    points, bend = geometry.points, geometry.bend
    length = distance(geometry, origin, destination)
    if length * length * bend < _SHORT_ARC:
        return length
    squared = 0.0  # Limits need the true arc where the series falls short of it.
    for axis in range(3):
        squared += (points[origin, axis] - points[destination, axis]) ** 2
    return 2 * np.arcsin(min(np.sqrt(squared * bend) / 2, 1.0)) / np.sqrt(bend)


@helper
def bill(tables: Tables, prices: Prices, row: int, past: Record, future: Record) -> Bill:
    """What a vehicle of ``row`` pays for one link's past and then another link's future.

    The past must have begun with that vehicle. The future may be any vehicle's.
    """
    vehicle = tables.vehicles[row]
    num_jobs = past.before + future.after
    if num_jobs == 0:
        return Bill(0.0, 0.0)
    span = (past.past_duration, past.past_earliest, past.past_latest)
    driven = past.past_distance
    last = past.tail
    if future.after:
        length = leg(tables.geometry, past.tail, future.head)
        rest = (future.future_duration, future.future_earliest, future.future_latest)
        span = follow(span, length, rest)
        driven = driven + length + future.future_distance
        last = future.last
    home = leg(tables.geometry, last, vehicle.end)
    driven += home
    duration, earliest, latest = follow(span, home, (0.0, -np.inf, vehicle.latest))
    if earliest > latest + ROUNDING:
        return Bill(np.inf, np.inf)
    if row == len(tables.vehicles) - 1:  # The stand-in.
        return Bill(num_jobs * prices.unserved, num_jobs * prices.unserved)

    fullness = max(
        num_jobs / vehicle.max_jobs, driven / vehicle.max_distance, duration / vehicle.max_duration
    )
    excess = (fullness - 1) * prices.usual
    penalty = prices.stiffness * max(excess + 1, 0.0) ** 2
    if fullness > 1:
        depot_legs = home + leg(tables.geometry, vehicle.start, last)
        rate = prices.rate + max(depot_legs - prices.far, 0.0) / prices.usual
        penalty += rate * (excess + _LEAST_EXCESS)
    return Bill(vehicle.fixed_cost + vehicle.distance_cost * driven + penalty, penalty)


@inlined
def begin_route(link: Record, vehicle: Record) -> None:
    """Makes ``link`` the only one of an empty route."""
    link.job = NO_JOB
    link.next = NO_LINK
    link.tail = vehicle.start
    link.before = link.after = 0
    link.past_distance = link.past_duration = 0.0
    link.past_earliest, link.past_latest = vehicle.earliest, np.inf


@inlined
def extend_past(tables: Tables, link: Record, previous: Record, job: int) -> float:
    """Gives ``link`` the past of ``previous`` and then ``job``. Returns the way between them."""
    task = tables.tasks[job]
    length = leg(tables.geometry, previous.tail, task.pickup)
    span = (previous.past_duration, previous.past_earliest, previous.past_latest)
    span = follow(span, length, (task.duration, task.earliest, task.latest))
    link.past_duration, link.past_earliest, link.past_latest = span
    link.past_distance = previous.past_distance + length + task.length
    link.job = job
    link.tail = task.dropoff
    link.before = previous.before + 1
    return length


@helper
def refresh(tables: Tables, prices: Prices, linked: LinkedRoutes, route: Index) -> None:
    """Recomputes a route's sums and its price from the chain of its links.

    It relies on each link's ``job`` and ``next``, and on the past of the first. Callers give
    ``route`` as an int64, since each other type would compile this again.
    """
    links, record = linked.links, linked.routes[route]

    # Forwards for the pasts. Links do not point back, so `route` holds the way back meanwhile.
    at, back = record.first, NO_LINK
    while links[at].next >= 0:
        link = links[at]
        following = links[link.next]
        link.length = extend_past(tables, following, link, following.job)
        link.route = back
        back, at = at, link.next

    end = link = links[at]
    end.route = route
    end.after = 0
    end.head = NOWHERE
    end.last = end.tail
    end.is_locked = False
    end.length = leg(tables.geometry, end.tail, record.end) if end.before else 0.0

    # Backwards for the futures. They stop short of the way home, which depends on the vehicle.
    span = (0.0, -np.inf, np.inf)
    driven = onward = 0.0
    while back >= 0:
        task = tables.tasks[link.job]
        link = links[back]
        span = follow((task.duration, task.earliest, task.latest), onward, span)
        driven += task.length + onward
        link.future_duration, link.future_earliest, link.future_latest = span
        link.future_distance = driven
        link.after = end.before - link.before
        link.head = task.pickup
        link.last = end.tail
        link.is_locked = task.is_locked
        onward = link.length
        back = link.route
        link.route = route
    record.price, record.penalty = bill(tables, prices, record.row, end, end)


@builder
def pack_links(linked: LinkedRoutes, num_jobs: int) -> PackedRoutes:
    """Reads the routes off their chains, which hold ``num_jobs`` in all."""
    links, routes = linked
    jobs = np.empty(num_jobs, np.int64)
    starts = np.empty(len(routes), np.int64)
    sizes = np.empty(len(routes), np.int64)
    rows = np.empty(len(routes), np.int64)
    done = 0
    for route in range(len(routes)):
        starts[route] = done
        at = links[routes[route].first].next
        while at >= 0:
            jobs[done] = links[at].job
            done += 1
            at = links[at].next
        sizes[route] = done - starts[route]
        rows[route] = routes[route].row
    return PackedRoutes(jobs, starts, sizes, rows)
