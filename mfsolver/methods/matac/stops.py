"""The game at stops: deliveries with decisions only at stops, on shortest-path times and no map.

The vehicle that is free first, the *mover*, chooses a package to fetch, one of its own to deliver,
or to retire. An action is the package's index, or the number of packages to retire. A choice claims
the package at once, so two vehicles never go for the same one. Every plan is the outcome of some
such choices.

*Points* are the pickups, then the drop-offs, then the vehicles' starts. Tables and states have the
batch first, and their arrays may be NumPy's or JAX's.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from mfsolver.learning.arrays import Array
from mfsolver.methods.matac.holders import DONE, WAITING, all_delivered
from mfsolver.model import OPEN, Instance, Solution
from mfsolver.model.arrays import Floats, Ints, offsets_of
from mfsolver.model.tolerance import SEARCH, allowance

# Vehicles. A policy of the paper's recipe is tied to its fleet, which may be as large as this.
MAX_TIED_FLEET = 32
_FORBIDDING = 1000  # A leg of so many usual ones stands for "no way". A rule of thumb.
_LONGEST = 1e12  # In typical legs. Beyond it, the network's float32 could overflow.


class StopTables(NamedTuple):
    """What stays fixed during a game. Times are finite, and in units of a typical leg.

    Attributes
    ----------
    times
        (batch, points, points) to drive there and serve it.
    home
        (batch, vehicles, points) to end the route from there.
    loads
        (batch, packages) as shares of the largest load that keeps the capacity.
    """

    times: Array
    home: Array
    loads: Array


class StopState(NamedTuple):
    """The choices so far. Retired vehicles and delivered packages also serve as padding.

    Attributes
    ----------
    at, ready
        (batch, vehicles) the last point that each chose, and when it is done there.
    active
        (batch, vehicles) whether it has not retired. At least one is always active.
    holder
        (batch, packages) a vehicle, ``WAITING`` or ``DONE``.
    """

    at: Array
    ready: Array
    active: Array
    holder: Array


class StopGame:
    """An instance in the game's terms.

    Attributes
    ----------
    types
        (vehicles,) each one's row of the fleet. By default, :func:`playing_types`.
    places
        (points,) each one's place in the metric.
    loads
        (packages,) as in :class:`StopTables`.
    """

    def __init__(self, instance: Instance, types: Ints | None = None) -> None:
        jobs, fleet = instance.jobs, instance.fleet
        self.instance = instance
        self.types = playing_types(instance) if types is None else types
        self.num_packages = instance.num_jobs
        self.num_vehicles = len(self.types)
        self.places = np.append(jobs.places.T, fleet.start[self.types])
        self._service = np.append(jobs.service.T, np.zeros(self.num_vehicles))
        room = float(allowance(fleet.capacity[self.types].min(), SEARCH))
        # An empty vehicle can always take a package, so every game comes to an end.
        self.loads = np.minimum(jobs.load, room) / (room or 1.0)

    def dropoffs(self, packages: Array) -> Array:
        """The points at which ``packages`` are delivered. A pickup has its package's index."""
        return self.num_packages + packages

    def starts(self) -> Ints:
        """(vehicles,) the points at which they start."""
        return 2 * self.num_packages + np.arange(self.num_vehicles)

    def times(self, origins: Array, points: Array) -> Floats:
        """To drive to ``points`` and serve them, or infinity with no road. The two broadcast."""
        places = self.places
        return self.instance.travel_times(places[origins], places[points]) + self._service[points]

    def times_home(self, vehicles: Array, points: Array) -> Floats:
        """To end the vehicles' routes from ``points``. One that never left has no way to go."""
        ends = self.instance.fleet.end[self.types[vehicles]]
        times = self.instance.travel_times(self.places[points], np.maximum(ends, 0))
        is_start = points >= 2 * self.num_packages
        return np.where((ends == OPEN) | is_start, 0, times)

    @cached_property
    def unit(self) -> float:
        """The typical leg: the mean from a drop-off to a pickup, without the forbidding ones."""
        count = self.num_packages
        times = self._all_times()
        real = times[(times > 0) & np.isfinite(times)]
        usual = np.quantile(real, 0.5, method="lower") if len(real) else 1.0
        links = times[count : 2 * count, :count]
        links = links[links < _FORBIDDING * usual]
        return float(links.mean() if links.any() else usual)

    @cached_property
    def tables(self) -> StopTables:
        """With a batch of one, in times of :attr:`unit`. A missing road is a forbidding leg."""
        points = np.arange(len(self.places))
        times = self._all_times() / self.unit
        home = self.times_home(np.arange(self.num_vehicles)[:, None], points) / self.unit
        longest = max(table.max(where=np.isfinite(table), initial=1) for table in (times, home))
        no_road = min(_FORBIDDING * longest, _LONGEST)
        return StopTables(
            times=np.minimum(times, no_road).astype(np.float32)[None],
            home=np.minimum(home, no_road).astype(np.float32)[None],
            loads=self.loads[None],
        )

    def first_state(self, batch: int = 1) -> StopState:
        shape = (batch, self.num_vehicles)
        return StopState(
            at=np.broadcast_to(self.starts(), shape),
            ready=np.zeros(shape, np.float32),
            active=np.ones(shape, bool),
            holder=np.full((batch, self.num_packages), WAITING),
        )

    def solution(self, vehicles: Ints, packages: Ints) -> Solution:
        """The plan in which ``vehicles[i]`` stops for ``packages[i]``, in that order.

        A package's first stop is its pickup, and its second the drop-off. Retirements are skipped.
        """
        is_stop = packages < self.num_packages
        vehicles, packages = vehicles[is_stop], packages[is_stop]
        _, firsts = np.unique(packages, return_index=True)
        stops = 2 * packages + 1
        stops[firsts] -= 1
        offsets = offsets_of(np.bincount(vehicles, minlength=self.num_vehicles))
        return Solution(stops[np.argsort(vehicles, kind="stable")], offsets, self.types)

    def _all_times(self) -> Floats:
        points = np.arange(len(self.places))
        return self.times(points[:, None], points)


def vehicle_counts(instance: Instance) -> Ints:
    """How many of each row of the fleet play: no more than the jobs, unless the fleet is small."""
    counts = instance.fleet.count
    if counts.sum() > MAX_TIED_FLEET:
        counts = np.minimum(counts, instance.num_jobs)
    return counts.astype(np.int64)


def playing_types(instance: Instance) -> Ints:
    """The row of the fleet of each vehicle that plays."""
    return np.repeat(np.arange(instance.fleet.num_types), vehicle_counts(instance))


def longest_game(num_packages: int, num_vehicles: int) -> int:
    """In decisions: two stops for each package, and all vehicles but one retire."""
    return 2 * num_packages + num_vehicles - 1


def mover(state: StopState) -> Array:
    """(batch,) the vehicle that decides next."""
    xp = state.at.__array_namespace__()
    return xp.where(state.active, state.ready, np.inf).argmin(axis=1)


def makespan_so_far(tables: StopTables, state: StopState) -> Array:
    """(batch,) the makespan if all vehicles went home after the stops that they have chosen."""
    xp = state.at.__array_namespace__()
    home = xp.take_along_axis(tables.home, state.at[..., None], axis=2)[..., 0]
    return (state.ready + home).max(axis=1)


def has_room(tables: StopTables, holds: Array) -> Array:
    """(batch, vehicles, packages) whether each package fits beside what each vehicle ``holds``."""
    loads = tables.loads[:, None]
    return (holds * loads).sum(axis=2, keepdims=True) + loads <= 1


def allowed_stops(tables: StopTables, state: StopState) -> Array:
    """(batch, packages + 1) which actions the mover may take. There is always one."""
    xp = state.at.__array_namespace__()
    own = state.holder == mover(state)[:, None]
    fetchable = (state.holder == WAITING) & has_room(tables, own[:, None])[:, 0]
    is_spare = (state.active.sum(axis=1) > 1) | all_delivered(state.holder)
    may_retire = ~own.any(axis=1) & is_spare
    return xp.concatenate([own | fetchable, may_retire[:, None]], axis=1)


def go_to_stop(tables: StopTables, state: StopState, action: Array) -> StopState:
    """The state after the movers' (batch,) allowed actions. A game that is over stays as it is.

    The games of a batch take different branches, so each branch is a mask.
    """
    xp = state.at.__array_namespace__()
    num_packages = state.holder.shape[1]
    vehicle = mover(state)[:, None]
    is_mover = xp.arange(state.at.shape[1]) == vehicle
    is_chosen = xp.arange(num_packages) == action[:, None]
    goes_on = (action < num_packages)[:, None]
    delivers = (is_chosen & (state.holder >= 0)).any(axis=1, keepdims=True)

    here = xp.take_along_axis(state.at, vehicle, axis=1)
    point = action[:, None] + xp.where(delivers, num_packages, 0)
    num_tables, num_points, _ = tables.times.shape
    leg = xp.take_along_axis(tables.times.reshape(num_tables, -1), here * num_points + point, 1)
    drives = is_mover & goes_on
    return StopState(
        at=xp.where(drives, point, state.at),
        ready=xp.where(drives, state.ready + leg, state.ready),
        active=state.active & (~is_mover | goes_on | all_delivered(state.holder)[:, None]),
        holder=xp.where(is_chosen, xp.where(delivers, DONE, vehicle), state.holder),
    )
