"""Drives a solution: the place, distance, load and time at every stop."""

from functools import cached_property

import numpy as np

from mfsolver.errors import InputError
from mfsolver.model import OPEN, Instance, Shipments, Solution, arrays
from mfsolver.model.arrays import Bools, Floats
from mfsolver.model.features import TIMED, features
from mfsolver.model.tolerance import TOLERANCE, allowance

# Of the time driven so far. It covers the rounding in that sum, and is small beside the tolerance.
_BUSY_ROUNDING = TOLERANCE / 100


class Itinerary:
    """Columns with one *visit* per stop, plus each route's start and end, in driving order.

    Attributes
    ----------
    starts, ends
        (routes,) each route's first and last visit.
    job, step
        (stops,) whose stop it is, and which of them: 0 at a pickup, and 1 at a drop-off.
    route, place, is_stop
        (visits,). An open route ends at the place of its last stop.
    leg, is_cut_off
        (visits,) the distance from the visit before. If no road leads here, it is cut off, and 0.
    """

    def __init__(self, instance: Instance, solution: Solution) -> None:
        _require_plan_for(instance, solution)
        self.instance, self.solution = instance, solution
        jobs, fleet = instance.jobs, instance.fleet
        stops, types = solution.stops, solution.vehicle_types

        offsets = solution.offsets + 2 * np.arange(solution.num_routes + 1)
        self.starts, self.ends = offsets[:-1], offsets[1:] - 1
        self.route = arrays.segment_of(offsets)
        self.is_stop = np.ones(offsets[-1], bool)
        self.is_stop[self.starts] = self.is_stop[self.ends] = False
        self.job, self.step = np.divmod(stops, jobs.stops_per_job)

        self.place = self.spread(jobs.places.ravel()[stops], fleet.start[types], fleet.end[types])
        open_ends = self.ends[fleet.end[types] == OPEN]
        self.place[open_ends] = self.place[open_ends - 1]
        self.leg = instance.metric.pairs(np.roll(self.place, 1), self.place)
        self.leg[self.starts] = 0
        self.is_cut_off = np.isinf(self.leg)
        self.leg[self.is_cut_off] = 0

    def spread(self, at_stops: np.ndarray, at_starts: object, at_ends: object) -> np.ndarray:
        """One value per visit, from the values at the stops and at the routes' two ends."""
        column = np.empty(len(self.route), at_stops.dtype)
        column[self.is_stop] = at_stops
        column[self.starts] = at_starts
        column[self.ends] = at_ends
        return column

    def so_far(self, values: np.ndarray) -> np.ndarray:
        """The running sum of one value per visit, within each route."""
        # Taking each total out again keeps rounding errors from growing with the route count.
        steps = values.copy()
        steps[self.starts[1:]] -= self.per_route(values)[:-1]
        total = np.cumsum(steps)
        carried_over = (total - values)[self.starts]  # What rounding left of earlier routes.
        return total - carried_over[self.route]

    def per_route(self, values: np.ndarray) -> np.ndarray:
        """The sum of one value per visit over each route."""
        return np.add.reduceat(values, self.starts)

    def on_board(self, sizes: Floats) -> Floats:
        """The sum of ``sizes`` over the jobs that are on board when each visit is over."""
        at_stops = sizes[self.job]
        if isinstance(self.instance.jobs, Shipments):
            changes = np.where(self.step == 0, at_stops, -at_stops)
            return self.so_far(self.spread(changes, 0, 0))
        delivered = self.so_far(self.spread(at_stops, 0, 0))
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
        # With no window to wait for, nothing says when to leave, and the clock starts at 0.
        forced = self._delay[self.ends]
        waitless_departure = np.where(np.isfinite(forced), forced, 0)
        last_departure = np.minimum.reduceat(self.latest - self._busy, self.starts)
        departure = np.minimum(waitless_departure, last_departure)
        return self._busy + np.maximum(self._delay, departure[self.route])

    @cached_property
    def is_late(self) -> Bools:
        """Whether each visit misses its window however early the route leaves."""
        return self._delay > self._most_delay

    @cached_property
    def least_duration(self) -> Floats:
        """The time that each route takes, without the rounding of a clock with large numbers."""
        last_departure = np.minimum.reduceat(self._most_delay, self.starts)
        departure = np.maximum(last_departure, self._delay[self.starts])
        waits = np.fmax(self._delay[self.ends] - departure, 0)
        return self._busy[self.ends] + waits

    @cached_property
    def _busy(self) -> Floats:
        """The time spent driving and serving before each visit."""
        service = self.spread(self.instance.jobs.service[self.job, self.step], 0, 0)
        if self.instance.metric.durations:
            travel = self.instance.travel_times(np.roll(self.place, 1), self.place)
            travel[self.starts] = 0
        else:
            travel = self.leg / self.instance.speed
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
        """Within each route. Each pass doubles how far back a visit has looked."""
        position = np.arange(len(values)) - self.starts[self.route]
        reach = 1
        while reach <= position.max(initial=0):
            values = np.where(position >= reach, np.maximum(values, np.roll(values, reach)), values)
            reach *= 2
        return values


def _require_plan_for(instance: Instance, solution: Solution) -> None:
    if not isinstance(solution, Solution):
        raise InputError(
            f"Expected a Solution, not a {type(solution).__name__}. Pass result.solution, "
            "or Solution.from_routes(instance, routes)."
        )
    num_stops, stops = instance.jobs.places.size, solution.stops
    remedy = f"the instance has only {num_stops} stops, numbered from 0"
    arrays.require(stops < num_stops, "stops", stops, remedy)
    num_types, types = instance.fleet.num_types, solution.vehicle_types
    remedy = f"the fleet has only {num_types} types, numbered from 0"
    arrays.require(types < num_types, "vehicle_types", types, remedy)
