"""The MATAC paper's greedy baselines (section 4.1): load first (GLF) and unload first (GUF).

A package's *length* is the way to it and on to its end.
"""

import numpy as np

from mfsolver.methods.matac.stops import StopGame
from mfsolver.model import Instance, RoadGraph, Solution
from mfsolver.model.arrays import Floats, Ints
from mfsolver.runtime.run import Run

_SURE_PACKAGES = 300  # The rule places so many in some 30 ms, which is worth any overrun.
_BLUR = 0.3  # The deviation of the logarithm of a blurred length. A rule of thumb.


def offer_greedy(run: Run, name: str) -> None:
    """Plans by ``"glf"`` or ``"guf"``. If the run ends first, vehicles take the rest in turn."""
    run.begin(name)
    planner = ShortestFirst(run.instance, loads_first=name == "glf")
    while planner.take_turn():
        if not planner.is_done and planner.num_placed > _SURE_PACKAGES and run.should_stop():
            run.begin("round-robin")
            planner.deal_out()
    if planner.is_done:
        run.offer(planner.solution())


class ShortestFirst:
    """The vehicle that is free first takes the shortest package (GUF), or as many as fit (GLF).

    It fetches them nearest first, then delivers them likewise, so between turns all vehicles are
    empty. ``rng`` blurs the lengths.
    """

    def __init__(
        self, instance: Instance, loads_first: bool, rng: np.random.Generator | None = None
    ) -> None:
        game = StopGame(instance)
        self._game = game
        self._loads_first = loads_first
        self._rng = rng
        self._waiting = np.arange(game.num_packages)
        self._own_ways = game.times(self._waiting, game.dropoffs(self._waiting))
        self._depths = _depths(game)
        self._at = game.starts()
        self._ready = np.zeros(game.num_vehicles)  # Infinite once a vehicle can reach no package.
        # For each stop so far, who made it and for what.
        self._vehicles: list[int] = []
        self._packages: list[int] = []

    @property
    def num_placed(self) -> int:
        return self._game.num_packages - len(self._waiting)

    @property
    def is_done(self) -> bool:
        return len(self._waiting) == 0

    def take_turn(self) -> bool:
        """Moves one vehicle. False if there is no package left, or no vehicle that can go on."""
        vehicle = int(self._ready.argmin())
        if self.is_done or np.isinf(self._ready[vehicle]):
            return False
        taken = self._choose(vehicle)
        if len(taken) == 0:
            self._ready[vehicle] = np.inf
            return True
        self._waiting = np.setdiff1d(self._waiting, taken, assume_unique=True)
        self._visit(vehicle, taken)
        self._visit(vehicle, self._game.dropoffs(taken))
        return True

    def deal_out(self) -> None:
        """Gives the waiting packages to the vehicles in turn, to do one at a time."""
        vehicles = np.resize(np.argsort(self._ready, kind="stable"), len(self._waiting))
        self._vehicles.extend(vehicles.repeat(2))
        self._packages.extend(self._waiting.repeat(2))
        self._waiting = np.empty(0, np.int64)

    def solution(self) -> Solution:
        return self._game.solution(np.array(self._vehicles), np.array(self._packages))

    def _choose(self, vehicle: int) -> Ints:
        lengths = self._game.times(self._at[vehicle], self._waiting) + self._own_ways[self._waiting]
        if self._rng is not None:
            lengths = lengths * self._rng.lognormal(0, _BLUR, len(lengths))
        if self._depths.any():
            ranked = self._before_dead_ends(vehicle, lengths)
        else:
            ranked = self._waiting[np.argsort(lengths, kind="stable")]
        if self._loads_first:
            return ranked[np.cumsum(self._game.loads[ranked]) <= 1]
        return ranked[:1]

    def _before_dead_ends(self, vehicle: int, lengths: Floats) -> Ints:
        """The packages that cut the vehicle off from the least, and that can travel together."""
        game, packages = self._game, self._waiting
        dropoffs = game.dropoffs(packages)
        ranks = np.lexsort([lengths, self._depths[packages], self._depths[dropoffs]])
        has_road = np.isfinite(lengths + game.times_home(vehicle, dropoffs))
        ranked = packages[ranks[has_road[ranks]]]
        if len(ranked) == 0:
            return ranked
        # The stops of a turn are made in any order, so none may be a dead end for another.
        is_joined = np.ones(len(ranked), bool)
        for points in (ranked, game.dropoffs(ranked)):
            round_trips = game.times(points[0], points) + game.times(points, points[0])
            is_joined &= np.isfinite(round_trips)
        return ranked[is_joined]

    def _visit(self, vehicle: int, points: Ints) -> None:
        """Drives to all ``points``, always to the nearest."""
        while len(points):
            times = self._game.times(self._at[vehicle], points)
            nearest = times.argmin()
            self._ready[vehicle] += times[nearest]
            self._at[vehicle] = points[nearest]
            self._vehicles.append(vehicle)
            self._packages.append(points[nearest] % self._game.num_packages)
            points = np.delete(points, nearest)


def _depths(game: StopGame) -> Ints:
    """For each point, the number of the game's places that no road leads to from there."""
    metric = game.instance.metric
    if not isinstance(metric, RoadGraph):
        return np.zeros(len(game.places), np.int64)
    ends = game.instance.fleet.end
    places = np.union1d(game.places, ends[ends >= 0])
    is_cut_off = np.isinf(metric.pairs(places[:, None], places))
    return is_cut_off.sum(axis=1)[np.searchsorted(places, game.places)]
