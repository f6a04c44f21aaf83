"""An instance as whole numbers on matrices.

Each scale is a power of ten, so round figures stay exact, and so do simple fractions of a load or a
speed. The rest is rounded against the plan, so that what is feasible here is
feasible in the instance. Only a forbidden leg is shortened, and a load that fills a vehicle.
"""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from mfsolver.io.standard.numbering import depot_places
from mfsolver.model import OPEN, Coordinates, Instance, Metric, Objective, Solution, Tsplib
from mfsolver.model.arrays import Floats, Ints
from mfsolver.model.features import TIMED, Feature, features
from mfsolver.model.forbidden import FORBIDDEN_LEGS, longest_real_leg
from mfsolver.model.objective import vehicle_premium
from mfsolver.model.reductions import FLEET_FEATURES, fits_everywhere
from mfsolver.model.tasks import Tasks
from mfsolver.model.tolerance import SEARCH, TOLERANCE, allowance

PEER_FEATURES = frozenset(
    {
        Feature.SHIPMENTS,
        Feature.DELIVERIES,
        Feature.SHARED_LOADS,
        Feature.MAX_JOBS,
        Feature.LIMITED_FLEET,
        Feature.MIXED_FLEET,
        Feature.OTHER_END,
        Feature.OPEN_ROUTES,
        Feature.MAX_DISTANCE,
        Feature.MAX_DURATION,
        Feature.TIME_WINDOWS,
        Feature.TRAVEL_TIMES,
        Feature.VEHICLE_COSTS,
        Feature.FEWEST_VEHICLES,
    }
)
"""What the integer model states, and both PyVRP and OR-Tools honour."""

MEMORY_BUDGET = 4 * 2**30
ENDLESS = 2**44  # The most that PyVRP handles safely.
_MARGIN = TOLERANCE / 10  # It keeps 0.3 × 10 from becoming 4.
_MAX_SPEED_PARTS = 100
_MAX_FRACTIONS = 1000  # Distinct loads in which to look for a common part.


def nodes_per_job(instance: Instance) -> int:
    """1 if each job can be one node, which is by far the better model, or else 2."""
    if fits_everywhere(instance) and Feature.SHARED_LOADS not in features(instance):
        return 1
    return instance.jobs.stops_per_job


def num_nodes(instance: Instance) -> int:
    return len(depot_places(instance)) + 1 + nodes_per_job(instance) * instance.num_jobs


def why_too_large(instance: Instance, bytes_per_pair: int) -> str | None:
    size = num_nodes(instance)
    if (needed := bytes_per_pair * size**2) <= MEMORY_BUDGET:
        return None
    others = " or hybrid" if features(instance) <= FLEET_FEATURES else ""
    return (
        f"would need about {needed / 2**30:,.1f} GB for matrices of {size:,} nodes, and the budget "
        f"is {MEMORY_BUDGET >> 30} GB. Use auto{others}, which needs no such matrix"
    )


@dataclass(frozen=True)
class Vehicles:
    """The fleet's columns. ``start`` and ``end`` are nodes."""

    start: Ints
    end: Ints
    count: Ints
    capacity: Ints
    max_jobs: Ints
    max_distance: Ints
    max_duration: Ints
    earliest: Ints
    latest: Ints
    fixed_cost: Ints
    distance_cost: Ints


class IntegerModel:
    """The depots, then one that open routes end at for free, then each job's nodes.

    The longest real leg and the largest load become at most ``resolution``. A forbidden leg is far
    longer, but no sum of legs and no time passes ``ceiling``, which also stands for "no limit".

    Attributes
    ----------
    distances, durations
        Between nodes. ``durations`` is ``None`` if time plays no part.
    longest
        The longest of the distances that are not forbidden.
    earliest, latest, service
        For each node after the depots.
    loads
        For each job, or ``None`` if capacity plays no part.
    """

    def __init__(self, instance: Instance, resolution: float = 1e7, ceiling: int = ENDLESS) -> None:
        self._resolution, self.ceiling = resolution, ceiling
        jobs, fleet, present = instance.jobs, instance.fleet, features(instance)
        self.instance, self.per_job = instance, nodes_per_job(instance)
        depots = depot_places(instance)
        self.num_depots = len(depots) + 1
        tasks = Tasks.of(instance, SEARCH) if self.per_job == 1 else _stops_as_tasks(instance)
        self._tails = np.concatenate([depots, depots[:1], tasks.last])
        self._heads = np.concatenate([depots, depots[:1], tasks.first])
        self.size = len(self._tails)

        distances = self._matrix(instance.metric.block(self._tails, self._heads))
        longest = self._longest(instance.metric, distances)
        times = self._times(tasks, distances, longest) if present & TIMED else self._no_times()
        # Loaded distance matters only against a limit or a price. It blurs what is near what.
        if Feature.MAX_DISTANCE in present or np.ptp(fleet.distance_cost):
            distances[:, self.num_depots :] += tasks.length
            np.fill_diagonal(distances, 0)
            longest += tasks.length.max(initial=0)
        scale = self._scale(longest)
        self.distances, self.longest = self._legs(distances, scale), math.ceil(longest * scale)

        is_carried = self.per_job == jobs.stops_per_job and np.isfinite(fleet.capacity).any()
        loads, capacity = self._loads()
        self.loads = loads if is_carried else None
        self.vehicles = Vehicles(
            start=np.searchsorted(depots, fleet.start),
            end=np.where(fleet.end == OPEN, len(depots), np.searchsorted(depots, fleet.end)),
            count=np.minimum(fleet.count, len(jobs)).astype(np.int64),
            capacity=capacity,
            max_jobs=np.minimum(fleet.max_jobs, len(jobs)).astype(np.int64),
            max_distance=self._down(allowance(fleet.max_distance, SEARCH), scale),
            **times,
            **self._costs(scale),
        )

    def routes(self, solution: Solution) -> list[Ints]:
        """Each route's nodes, counted from the first after the depots."""
        nodes, offsets = solution.stops, solution.offsets
        if self.per_job == 1:
            nodes, offsets = solution.to_jobs(self.instance)
        return np.split(nodes, offsets[1:-1]) if len(nodes) else []

    def solution(self, routes: list[list[int]], types: list[int]) -> Solution:
        """The inverse of :meth:`routes`."""
        nodes = np.array([node for route in routes for node in route], np.int64)
        offsets = np.cumsum([0, *map(len, routes)])
        if self.per_job == 1:
            return Solution.from_jobs(self.instance, nodes, offsets, types)
        return Solution(nodes, offsets, types)

    def _scale(self, largest: float) -> float:
        return 10.0 ** math.floor(math.log10(self._resolution / largest)) if largest > 0 else 1.0

    def _down(self, values: Floats, scale: float) -> Ints:
        return np.floor(np.clip(values * (scale * (1 + _MARGIN)), 0, self.ceiling)).astype(np.int64)

    def _legs(self, table: Floats, scale: float) -> Ints:
        most = min(FORBIDDEN_LEGS * self._resolution, self.ceiling / (2 * self.size))
        return _up(np.minimum(table, max(most, self._resolution) / scale), scale)

    def _longest(self, metric: Metric, table: Floats) -> float:
        """The longest leg in ``table`` that is not forbidden."""
        if isinstance(metric, Coordinates | Tsplib):
            return float(table.max())
        places = np.union1d(self._tails, self._heads)
        is_real = table <= longest_real_leg(metric.block(places, places))
        return float(table.max(where=is_real, initial=0) or table.max())

    def _loads(self) -> tuple[Ints, Ints]:
        """Each job's load, and each row's capacity."""
        loads, capacity = self.instance.jobs.load, allowance(self.instance.fleet.capacity, SEARCH)
        scale = self._scale(loads.max(initial=0) * 10)
        if (_up(loads, scale) != self._down(loads, scale)).any():
            parts = _common_parts(loads, int(self._resolution / 10))
            scale = self._scale(parts * 10) * parts / loads.max()
        rooms, sizes = self._down(capacity, scale), _up(loads, scale)
        # Rounding must not keep a job from a vehicle that it just fills.
        order = np.argsort(capacity)
        smallest_room = np.append(rooms[order], self.ceiling)[
            np.searchsorted(capacity[order], loads)
        ]
        return np.minimum(sizes, smallest_room), rooms

    def _matrix(self, table: Floats) -> Floats:
        table[:, self.num_depots - 1] = table[: self.num_depots, : self.num_depots] = 0
        np.fill_diagonal(table, 0)
        return table

    def _no_times(self) -> dict[str, Ints]:
        count, types = self.size - self.num_depots, self.instance.fleet.num_types
        self.durations: Ints | None = None
        self.earliest = self.service = np.zeros(count, np.int64)
        self.latest, endless = np.full(count, self.ceiling), np.full(types, self.ceiling)
        return {"max_duration": endless, "earliest": 0 * endless, "latest": endless}

    def _times(self, tasks: Tasks, distances: Floats, longest: float) -> dict[str, Ints]:
        instance, fleet = self.instance, self.instance.fleet
        if instance.metric.durations:
            distances = self._matrix(instance.metric.durations.block(self._tails, self._heads))
            longest = self._longest(instance.metric.durations, distances)
        step = longest / instance.speed + tasks.duration.max(initial=0)
        origin, horizon = _clock_span(instance, tasks, step * self.size)
        scale = min(self._scale(step), self._scale(horizon * self._resolution / (self.ceiling / 4)))
        # At a speed of 3, whole distances take whole thirds.
        parts = Fraction(instance.speed).limit_denominator(_MAX_SPEED_PARTS).numerator
        parts //= math.gcd(parts, 10**6)
        if 1 < parts <= _MAX_SPEED_PARTS:
            scale *= parts / 10 ** math.ceil(math.log10(parts))
        origin = math.floor(origin * scale) / scale
        self.durations = self._legs(distances, scale / instance.speed)
        self.latest = self._down(tasks.latest - origin, scale)
        ready = _up(np.maximum(tasks.earliest - origin, 0), scale)
        # A window may hold no whole number. Its stop then begins early and lasts longer.
        self.earliest = np.minimum(ready, self.latest)
        self.service = _up(tasks.duration, scale) + ready - self.earliest
        shift_start = _up(np.maximum(fleet.earliest - origin, 0), scale)
        shift_end = self._down(allowance(fleet.latest, SEARCH) - origin, scale)
        return {
            "max_duration": self._down(allowance(fleet.max_duration, SEARCH), scale),
            "earliest": shift_start,
            "latest": np.maximum(shift_end, shift_start),
        }

    def _costs(self, scale: float) -> dict[str, Ints]:
        fleet = self.instance.fleet
        if self.instance.objective is Objective.MAKESPAN:  # Distance only breaks ties.
            ones = np.ones(fleet.num_types, np.int64)
            return {"fixed_cost": 0 * ones, "distance_cost": ones}
        unit = (fleet.distance_cost.max() or 1) / (1000 if np.ptp(fleet.distance_cost) else 1)
        per_distance = np.rint(fleet.distance_cost / unit).astype(np.int64)
        fixed = np.minimum(fleet.fixed_cost * scale / unit, self.ceiling / self.size)
        if self.instance.objective is Objective.VEHICLES:
            fixed = fixed + vehicle_premium(self.longest * per_distance.max(), fixed.max())
        return {"fixed_cost": np.rint(fixed).astype(np.int64), "distance_cost": per_distance}


def _clock_span(instance: Instance, tasks: Tasks, longest_route: float) -> tuple[float, float]:
    """The first moment that matters, and how long after it the last one comes.

    Files spell "never" as a huge time, which would leave no digits for the real ones.
    """
    fleet = instance.fleet
    starts, ends = np.append(tasks.earliest, fleet.earliest), np.append(tasks.latest, fleet.latest)
    starts, ends = starts[np.isfinite(starts)], ends[np.isfinite(ends)]
    if not len(starts) and not len(ends):
        return 0.0, longest_route
    first = np.append(starts, ends).min()
    if np.isinf(fleet.earliest).any():  # Such a vehicle may have to leave long before.
        first -= longest_route
    last = starts.max(initial=first) + longest_route
    deadlines = ends[ends < last]
    if len(deadlines) and instance.objective is not Objective.MAKESPAN:
        first = max(first, deadlines.min() - longest_route)
    return float(first), float(last - first)


def _stops_as_tasks(instance: Instance) -> Tasks:
    jobs = instance.jobs
    places, times = (
        jobs.places.ravel(),
        (jobs.service, jobs.earliest, allowance(jobs.latest, SEARCH)),
    )
    return Tasks(places, places, np.zeros(len(places)), *(column.ravel() for column in times))


def _common_parts(loads: Floats, most: int) -> int:
    """Into how many parts to cut the largest load so that all are whole, or 1 if past ``most``."""
    shares, parts = np.unique(loads) / loads.max(), 1
    if len(shares) > _MAX_FRACTIONS:
        return 1
    for share in shares.tolist():
        fraction = Fraction(share).limit_denominator(most)
        parts = math.lcm(parts, fraction.denominator)
        if parts > most or abs(fraction - share) > _MARGIN * share:
            return 1
    return parts


def _up(values: Floats, scale: float) -> Ints:
    scaled = values * (scale * (1 - _MARGIN))
    return np.ceil(scaled, out=scaled).astype(np.int64)
