"""Drives a solution: the place, distance, load and time at every stop."""

from functools import cached_property

import numpy as np

from mfsolver.errors import InputError
from mfsolver.model import OPEN, Instance, Shipments, Solution, arrays
from mfsolver.model.arrays import Bools, Floats
from mfsolver.model.features import TIMED, features
from mfsolver.model.tolerance import TOLERANCE, allowance

_BUSY_ROUNDING = TOLERANCE / 100


class Itinerary:
    """Columns with one *visit* per stop, plus each route's start and end, in driving order."""

    def __init__(self, instance: Instance, solution: Solution) -> None:
        if not isinstance(solution, Solution):
            raise InputError(
                f"Expected a Solution, not a {type(solution).__name__}. Pass result.solution, "
                "or Solution.from_routes(instance, routes)."
            )
        jobs, fleet = instance.jobs, instance.fleet
        stops, types = solution.stops, solution.vehicle_types
        remedy = f"the instance has only {jobs.places.size} stops, numbered from 0"
        arrays.require(stops < jobs.places.size, "stops", stops, remedy)
        remedy = f"the fleet has only {fleet.num_types} types, numbered from 0"
        arrays.require(types < fleet.num_types, "vehicle_types", types, remedy)
        self.instance, self.solution = instance, solution

        offsets = solution.offsets + 2 * np.arange(solution.num_routes + 1)
        self.starts, self.ends = offsets[:-1], offsets[1:] - 1  # Visits, one per route.
        self.route = arrays.segment_of(offsets)
        self.is_stop = np.ones(offsets[-1], bool)
        self.is_stop[self.starts] = self.is_stop[self.ends] = False
        self.job, self.step = np.divmod(stops, jobs.stops_per_job)  # One per stop.

        self.place = self.spread(jobs.places.ravel()[stops], fleet.start[types], fleet.end[types])
        open_ends = self.ends[fleet.end[types] == OPEN]
        self.place[open_ends] = self.place[open_ends - 1]
        self.leg = instance.metric.pairs(np.roll(self.place, 1), self.place)  # To this visit.
        self.leg[self.starts] = 0
        self.is_cut_off = np.isinf(self.leg)  # No road leads here from the visit before.
        self.leg[self.is_cut_off] = 0

    def spread(self, at_stops: np.ndarray, at_starts: object, at_ends: object) -> np.ndarray:
        """One value per visit, from the values at the stops and at the routes' two ends."""
        column = np.empty(len(self.route), at_stops.dtype)
        column[self.is_stop], column[self.starts], column[self.ends] = at_stops, at_starts, at_ends
        return column

    def so_far(self, values: np.ndarray) -> np.ndarray:
        """The running sum of one value per visit, within each route."""
        # Taking each total out again keeps rounding errors from growing with the route count.
        steps = values.copy()
        steps[self.starts[1:]] -= self.per_route(values)[:-1]
        total = np.cumsum(steps)
        return total - (total - values)[self.starts][self.route]

    def per_route(self, values: np.ndarray) -> np.ndarray:
        """The sum of one value per visit over each route."""
        return np.add.reduceat(values, self.starts)

    def on_board(self, sizes: Floats) -> Floats:
        """The sum of ``sizes`` over the jobs that are on board when each visit is over."""
        if isinstance(self.instance.jobs, Shipments):
            return self.so_far(self.spread(sizes[self.job] * (1 - 2 * self.step), 0, 0))
        delivered = self.so_far(self.spread(sizes[self.job], 0, 0))
        return delivered[self.ends][self.route] - delivered

    @cached_property
    def vehicles(self) -> np.ndarray:
        """Each route's vehicle, by name or number."""
        return self.solution.vehicles(self.instance.fleet)

    @cached_property
    def is_timed(self) -> bool:
        """Whether time plays any part in the instance."""
        instance = self.instance
        return bool(
            features(instance) & TIMED or instance.jobs.service.any() or instance.speed != 1
        )

    @cached_property
    def latest(self) -> Floats:
        """The end of each visit's window."""
        shift_end = self.instance.fleet.latest[self.solution.vehicle_types]
        return self.spread(self.instance.jobs.latest[self.job, self.step], np.inf, shift_end)

    @cached_property
    def time(self) -> Floats:
        """When each visit begins.

        A route finishes as early as it can, and leaves as late as that allows, which gives it
        its shortest duration.
        """
        busy, delay = self._busy, self._delay
        forced = delay[self.ends]
        allowed = np.minimum.reduceat(self.latest - busy, self.starts)
        departure = np.minimum(np.where(np.isfinite(forced), forced, 0), allowed)
        return busy + np.maximum(delay, departure[self.route])

    @cached_property
    def is_late(self) -> Bools:
        """Whether each visit misses its window however early the route leaves."""
        return self._delay > self._most_delay

    @cached_property
    def least_duration(self) -> Floats:
        """The time that each route takes, without the rounding of a clock with large numbers."""
        departure = np.minimum.reduceat(self._most_delay, self.starts)
        departure = np.maximum(departure, self._delay[self.starts])
        return self._busy[self.ends] + np.fmax(self._delay[self.ends] - departure, 0)

    @cached_property
    def _busy(self) -> Floats:
        """The time spent driving and serving before each visit."""
        service = self.spread(self.instance.jobs.service[self.job, self.step], 0, 0)
        travel = self.leg / self.instance.speed
        if self.instance.metric.durations:
            travel = self.instance.travel_times(np.roll(self.place, 1), self.place)
            travel[self.starts] = 0
        return self.so_far(travel + np.roll(service, 1))

    @cached_property
    def _delay(self) -> Floats:
        """A visit begins at its busy time plus the largest delay that any window so far forces."""
        shift_start = self.instance.fleet.earliest[self.solution.vehicle_types]
        earliest = self.instance.jobs.earliest[self.job, self.step]
        return self._running_max(self.spread(earliest, shift_start, -np.inf) - self._busy)

    @cached_property
    def _most_delay(self) -> Floats:
        """What each window permits. The busy time has rounding too, which a window at 0 lacks."""
        return allowance(self.latest) - self._busy * (1 - _BUSY_ROUNDING)

    def _running_max(self, values: Floats) -> Floats:
        position = np.arange(len(values)) - self.starts[self.route]
        reach = 1
        while reach <= position.max(initial=0):
            values = np.where(position >= reach, np.maximum(values, np.roll(values, reach)), values)
            reach *= 2
        return values
