"""Small instances with limits, and what their routes pay, worked out without the kernels.

Costs and missed windows come from `evaluate`, and all else from driving the route in plain Python.
A route is a list of jobs.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from mfsolver import OPEN, Fleet, GreatCircle, Instance, Matrix, Plane, Shipments, evaluate
from mfsolver.kernels.packed import PackedRoutes
from mfsolver.kernels.terms import NO_JOB, NO_LINK, NOWHERE
from mfsolver.methods.construct.link_tables import LinkTables
from mfsolver.model import Solution
from tests.interpreted import as_objects

NUM_JOBS = 14
NUM_DEPOTS = 3  # They are the metric's first places.

# Each case's columns of the fleet, with lengths and times for a map that is 10 across.
DEPOTS = {"start": [0, 1, 2], "end": [0, 1, 0]}
SHIFTS = {"start": [0, 0, 0], "earliest": [0, 30, 60], "latest": [110, 150, 250]}
FLEETS = {
    "max jobs": {"max_jobs": 4},
    "max distance": {"max_distance": 55},
    "windows": {"max_duration": 120},
    "shifts": SHIFTS,
    "open": {"start": [0, 1], "end": [OPEN, 1], "max_distance": 50},
    "depots": DEPOTS | {"max_jobs": [3, 4, 5]},
    "locks": {"max_jobs": 5},
    "fixed costs": DEPOTS | {"max_jobs": 5, "fixed_cost": [0, 4, 9]},
    "distance costs": DEPOTS | {"max_jobs": 6, "distance_cost": [0.2, 1, 3], "count": 2},
    "too few vehicles": {"max_jobs": 5, "count": 2},
    "globe": DEPOTS | {"max_distance": 60},
    "matrix": DEPOTS | {"max_distance": 60},
    "windows and all": SHIFTS
    | {"start": [0, 1, 2], "end": [1, OPEN, 2], "max_duration": 90, "fixed_cost": [3, 0, 5]},
}
KM_PER_DEGREE = 111


class Drive(NamedTuple):
    """Consecutive stops: their distance and least duration, and when to begin to keep that."""

    distance: float
    duration: float
    earliest: float
    latest: float


class Case:
    def __init__(self, name, seed=0):
        self.rng = np.random.default_rng(seed)
        self.instance = instance = _instance(name, self.rng)
        everywhere = np.arange(instance.metric.num_places)
        self._lengths = instance.metric.block(everywhere, everywhere).tolist()
        self._costs = {}

        first = LinkTables(instance).dispatched()
        self.routes = [route.tolist() for route in np.split(first.jobs, first.offsets[1:-1])]
        self.rows = first.rows().tolist()
        self.locked = np.zeros(NUM_JOBS, bool)
        if name == "locks":
            self.locked[self.routes[0][:2] + self.routes[1][:1]] = True

        self.links = LinkTables(instance, self.locked)
        self.stand_in = instance.fleet.num_types

    def interpreted_tables(self):
        links = self.links
        return links.tables._replace(
            tasks=as_objects(links.tasks), vehicles=as_objects(links.vehicles)
        )

    def packed(self):
        sizes = np.array([len(route) for route in self.routes])
        jobs = np.array(list(itertools.chain(*self.routes)), np.int64)
        return PackedRoutes(jobs, np.cumsum(sizes) - sizes, sizes, np.array(self.rows))

    def total(self, routes, prices, rows=None):
        rows = self.rows if rows is None else rows
        return sum(self.price(*pair, prices) for pair in zip(routes, rows, strict=True))

    def price(self, route, row, prices):
        """As the docstring of `Prices` has it."""
        return self.cost(route, row) + self.penalty(route, row, prices)

    def cost(self, route, row):
        if not route or row == self.stand_in:
            return 0.0
        key = (row, *route)
        if key not in self._costs:
            offsets = np.array([0, len(route)])
            plan = Solution.from_jobs(self.instance, np.array(route), offsets, row)
            verdict = evaluate(self.instance, plan)
            is_late = any(violation.kind == "time_window" for violation in verdict.violations)
            self._costs[key] = math.inf if is_late else verdict.cost / self.links.cost_unit
        return self._costs[key]

    def penalty(self, route, row, prices):
        if not route or row == self.stand_in:
            return len(route) * prices.unserved
        fleet = self.instance.fleet
        drive = self._drive([self._start(row), *self._stops(route), self._end(row)])
        fullness = max(
            len(route) / fleet.max_jobs[row],
            drive.distance / fleet.max_distance[row],
            drive.duration / fleet.max_duration[row],
        )
        excess = (fullness - 1) * prices.usual
        penalty = prices.stiffness * max(excess + 1, 0) ** 2
        if excess > 0:
            last = self.instance.jobs.places[route[-1], 1]
            legs = self._length(fleet.start[row], last) + self._length(last, fleet.end[row])
            beyond = max(legs / self.links.space.unit - prices.far, 0)
            penalty += (prices.rate + beyond / prices.usual) * (excess + 0.1)
        return penalty

    def check_sums(self, linked, index, prices):
        """Asserts all that the route at `index` and its links hold."""
        route, row, record = self.routes[index], self.rows[index], linked.routes[index]
        space, links = self.links.space, chain(linked, index)
        assert [link.job for link in links] == [NO_JOB, *route]
        assert _close(record.price, self.price(route, row, prices))
        assert _close(record.penalty, self.penalty(route, row, prices))
        start, stops, end = self._start(row), self._stops(route), self._end(row)
        places = [stop.place for stop in (start, *stops, end)]
        for before, link in enumerate(links):
            past, future = [start, *stops[: 2 * before]], stops[2 * before :]
            assert (link.route, link.before, link.after) == (index, before, len(route) - before)
            length = self._length(*places[2 * before : 2 * before + 2]) if route else 0
            assert _close(link.length * space.unit, length)
            assert all(map(_close, self._held(link, "past"), self._drive(past)))
            if before:
                assert link.tail == space.dropoffs[route[before - 1]]
            if future:
                assert all(map(_close, self._held(link, "future"), self._drive(future)))
                assert link.head == space.pickups[route[before]]
                assert link.last == space.dropoffs[route[-1]]
            assert link.is_locked == (bool(future) and self.locked[route[before]])

    def _held(self, link, side):
        """A link's sums in the instance's units."""
        distance, duration, earliest, latest = (
            getattr(link, f"{side}_{name}") for name in Drive._fields
        )
        unit, opens = self.links.space.unit, self.instance.jobs.earliest[:, 0]
        time, origin = unit / self.instance.speed, opens.min() if self.links.has_windows else 0
        return Drive(
            distance * unit, duration * time, earliest * time + origin, latest * time + origin
        )

    def _drive(self, stops):
        pairs = list(itertools.pairwise(stops))
        lengths = [self._length(here.place, there.place) for here, there in pairs]
        gaps = [
            stop.service + length / self.instance.speed
            for stop, length in zip(stops, [*lengths, 0], strict=True)
        ]
        finish, latest = -math.inf, math.inf  # Beginning as early, and as late, as possible.
        for stop, gap in zip(stops, gaps, strict=True):
            finish = max(finish, stop.earliest) + gap
        for stop, gap in zip(stops[::-1], gaps[::-1], strict=True):
            latest = min(latest - gap, stop.latest)
        duration = max(sum(gaps), finish - latest)
        return Drive(sum(lengths), duration, finish - duration, latest)

    def _length(self, origin, destination):
        return 0 if NOWHERE in (origin, destination) else self._lengths[origin][destination]

    def _stops(self, route):
        jobs = self.instance.jobs
        columns = (jobs.places, jobs.earliest, jobs.latest, jobs.service)
        values = (column[route].ravel().tolist() for column in columns)
        return [_Stop(*stop) for stop in zip(*values, strict=True)]

    def _start(self, row):
        if row == self.stand_in:
            return _Stop(NOWHERE)
        return _Stop(self.instance.fleet.start[row], earliest=self.instance.fleet.earliest[row])

    def _end(self, row):
        if row == self.stand_in:
            return _Stop(NOWHERE)
        return _Stop(self.instance.fleet.end[row], latest=self.instance.fleet.latest[row])


def chain(linked, index):
    """A route's links in driving order."""
    links = [linked.links[linked.routes[index].first]]
    while links[-1].next != NO_LINK:
        links.append(linked.links[links[-1].next])
        assert len(links) <= len(linked.links), "The links form a loop."
    return links


def as_lists(packed):
    spans = zip(packed.starts, packed.sizes, strict=True)
    return [packed.jobs[start : start + size].tolist() for start, size in spans]


class _Stop(NamedTuple):
    place: int
    earliest: float = -math.inf
    latest: float = math.inf
    service: float = 0.0


def _close(one, other):
    return math.isclose(one, other, rel_tol=1e-9, abs_tol=1e-9)


def _instance(name, rng):
    num_places = NUM_DEPOTS + 2 * NUM_JOBS
    points, columns = rng.uniform(0, 10, (num_places, 2)), {"start": 0} | FLEETS[name]
    if name == "globe":  # Far enough for the true arc to matter.
        metric = GreatCircle(8 * points - 40)
        columns["max_distance"] *= 8 * KM_PER_DEGREE
    elif name == "matrix":
        metric = Matrix(rng.uniform(1, 10, (num_places, num_places)) * (1 - np.eye(num_places)))
    else:
        metric = Plane(points)

    earliest, latest = np.full((NUM_JOBS, 2), -np.inf), np.full((NUM_JOBS, 2), np.inf)
    if name.startswith("windows"):
        earliest[:, 0] = rng.uniform(20, 130, NUM_JOBS)
        latest[:, 0] = earliest[:, 0] + rng.choice([10, 40, 90], NUM_JOBS)
    places = NUM_DEPOTS + np.arange(2 * NUM_JOBS).reshape(-1, 2)
    jobs = Shipments(places, 1, earliest, latest, service=rng.uniform(0, 2, (NUM_JOBS, 2)))
    return Instance(metric, jobs, Fleet(**columns), speed=0.8)
