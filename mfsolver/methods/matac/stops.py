"""The delivery game with decisions only at stops, on shortest-path times. It needs no map.

The vehicle that is free first chooses a package to fetch, one of its own to deliver, or to retire.
A choice claims the package at once, so two vehicles never go for the same one. Every plan is the
outcome of some such choices. All arrays have the batch first, and may be NumPy's or JAX's.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from mfsolver.learning.arrays import Array
from mfsolver.model import OPEN, Instance, Solution
from mfsolver.model.arrays import Floats, Ints, offsets_of
from mfsolver.model.tolerance import SEARCH, allowance

WAITING, DONE = -1, -2  # Otherwise a package's holder is a vehicle.
_FORBIDDING = 1000  # A leg of so many usual ones stands for "no way".
_LONGEST = 1e12  # In typical legs. Beyond it, the network's float32 could overflow.


class Problem(NamedTuple):
    """Points are the pickups, then the drop-offs, then the vehicles' starts.

    Attributes
    ----------
    times
        (batch, points, points) to drive there and serve it, in units of a typical leg.
    home
        (batch, vehicles, points) to end the route from there.
    loads
        (batch, packages) as shares of the largest load that keeps the capacity.
    """

    times: Array
    home: Array
    loads: Array


class State(NamedTuple):
    """Each vehicle's last chosen point, when it is done there, whether it goes on, and each
    package's holder. Retired vehicles and delivered packages also serve as padding."""

    at: Array
    ready: Array
    active: Array
    holder: Array


class Game:
    """An instance in the game's terms. Its points are those of a :class:`Problem`."""

    def __init__(self, instance: Instance) -> None:
        jobs, fleet = instance.jobs, instance.fleet
        self.instance = instance
        self.types = np.repeat(np.arange(fleet.num_types), vehicle_counts(instance))
        self.places = np.append(jobs.places.T, fleet.start[self.types])
        self._service = np.append(jobs.service.T, np.zeros(len(self.types)))
        room = float(allowance(fleet.capacity[self.types].min(), SEARCH))
        # An empty vehicle can always take a package, so every game comes to an end.
        self.loads = np.minimum(jobs.load, room) / (room or 1.0)

    def times(self, origins: Array, points: Array) -> Floats:
        """To drive to ``points`` and serve them, or infinity with no road. The two broadcast."""
        places = self.places
        return self.instance.travel_times(places[origins], places[points]) + self._service[points]

    def times_home(self, vehicles: Array, points: Array) -> Floats:
        """To end the vehicles' routes from ``points``. One that never left has no way to go."""
        ends = self.instance.fleet.end[self.types[vehicles]]
        times = self.instance.travel_times(self.places[points], np.maximum(ends, 0))
        return np.where((ends == OPEN) | (points >= 2 * self.instance.num_jobs), 0, times)

    @cached_property
    def unit(self) -> float:
        """The mean time from a drop-off to a pickup, without the legs that no plan should use."""
        count, points = self.instance.num_jobs, np.arange(len(self.places))
        times = self.times(points[:, None], points)
        real = times[(times > 0) & np.isfinite(times)]
        usual = np.quantile(real, 0.5, method="lower") if len(real) else 1.0
        links = times[count : 2 * count, :count]
        links = links[links < _FORBIDDING * usual]
        return float(links.mean() if links.any() else usual)

    @cached_property
    def problem(self) -> Problem:
        """With a batch of one, in times of :attr:`unit`."""
        points, vehicles = np.arange(len(self.places)), np.arange(len(self.types))
        tables = [self.times(points[:, None], points), self.times_home(vehicles[:, None], points)]
        tables = [table[None] / self.unit for table in tables]
        no_road = _FORBIDDING * max(t.max(where=np.isfinite(t), initial=1) for t in tables)
        times, home = (np.minimum(t, min(no_road, _LONGEST)).astype(np.float32) for t in tables)
        return Problem(times, home, self.loads[None])

    def start(self, batch: int = 1) -> State:
        shape, count = (batch, len(self.types)), self.instance.num_jobs
        at = np.broadcast_to(2 * count + np.arange(shape[1]), shape)
        holder = np.full((batch, count), WAITING)
        return State(at, np.zeros(shape, np.float32), np.ones(shape, bool), holder)

    def solution(self, vehicles: Ints, packages: Ints) -> Solution:
        """From events in order. A package's first event is its pickup; others are ignored."""
        is_event = (packages >= 0) & (packages < self.instance.num_jobs)
        vehicles, packages = vehicles[is_event], packages[is_event]
        stops = 2 * packages + 1
        stops[np.unique(packages, return_index=True)[1]] -= 1
        offsets = offsets_of(np.bincount(vehicles, minlength=len(self.types)))
        return Solution(stops[np.argsort(vehicles, kind="stable")], offsets, self.types)


def vehicle_counts(instance: Instance) -> Ints:
    """No more than the jobs, but a small fleet stays whole: a policy may expect it."""
    counts = instance.fleet.count
    return np.minimum(counts, instance.num_jobs if counts.sum() > 32 else 32).astype(np.int64)


def mover(state: State) -> Array:
    """(batch,) the vehicle that decides now."""
    return state.at.__array_namespace__().where(state.active, state.ready, np.inf).argmin(axis=1)


def is_over(state: State) -> Array:
    return (state.holder == DONE).all(axis=1)


def span(problem: Problem, state: State) -> Array:
    """(batch,) the makespan if all vehicles went home after the stops chosen so far."""
    xp = state.at.__array_namespace__()
    return (state.ready + xp.take_along_axis(problem.home, state.at[..., None], 2)[..., 0]).max(1)


def has_room(problem: Problem, holds: Array) -> Array:
    """(batch, vehicles, packages) whether each package fits beside what each vehicle ``holds``."""
    loads = problem.loads[:, None]
    return (holds * loads).sum(axis=2, keepdims=True) + loads <= 1


def allowed(problem: Problem, state: State) -> Array:
    """(batch, packages + 1) the mover's actions. The last is to retire."""
    xp = state.at.__array_namespace__()
    own = state.holder == mover(state)[:, None]
    may_retire = ~own.any(axis=1) & ((state.active.sum(axis=1) > 1) | is_over(state))
    fetchable = (state.holder == WAITING) & has_room(problem, own[:, None])[:, 0]
    return xp.concatenate([own | fetchable, may_retire[:, None]], axis=1)


def step(problem: Problem, state: State, action: Array) -> State:
    xp, count = state.at.__array_namespace__(), state.holder.shape[1]
    vehicle = mover(state)[:, None]
    is_mover = xp.arange(state.at.shape[1]) == vehicle
    chosen, goes = xp.arange(count) == action[:, None], (action < count)[:, None]
    delivers = (chosen & (state.holder >= 0)).any(axis=1, keepdims=True)
    point, here = action[:, None] + count * delivers, xp.take_along_axis(state.at, vehicle, 1)
    flat = problem.times.reshape(len(problem.times), -1)
    leg = xp.take_along_axis(flat, here * problem.times.shape[1] + point, 1)
    return State(
        at=xp.where(is_mover & goes, point, state.at),
        ready=state.ready + leg * (is_mover & goes),
        active=state.active & (~is_mover | goes | is_over(state)[:, None]),
        holder=xp.where(chosen, xp.where(delivers, DONE, vehicle), state.holder),
    )
