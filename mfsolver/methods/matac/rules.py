"""The MATAC paper's greedy baselines. A package's length is the way to it and on to its end."""

import numpy as np

from mfsolver.methods.matac.stops import Game
from mfsolver.model import Instance, RoadGraph, Solution
from mfsolver.model.arrays import Floats, Ints
from mfsolver.runtime.run import Run

_SURE_PACKAGES = 300  # The rule places so many in some 30 ms, which is worth any overrun.


def offer_greedy(run: Run, name: str) -> None:
    """Plans by ``"glf"`` or ``"guf"``. If the run ends first, vehicles take the rest in turn."""
    run.begin(name)
    greedy = Greedy(run.instance, loads_first=name == "glf")
    while greedy.take_turn():
        if len(greedy.waiting) and greedy.num_placed > _SURE_PACKAGES and run.should_stop():
            run.begin("round-robin")
            greedy.deal_out()
    if not len(greedy.waiting):
        run.offer(greedy.solution())


class Greedy:
    """The vehicle that is free first takes the shortest package (GUF), or as many as fit (GLF).

    It fetches them nearest first, then delivers them likewise. ``rng`` blurs the lengths.
    """

    def __init__(
        self, instance: Instance, loads_first: bool, rng: np.random.Generator | None = None
    ) -> None:
        self._game = game = Game(instance)
        self._loads_first, self._rng, self._count = loads_first, rng, instance.num_jobs
        self.waiting = np.arange(self._count)
        self._at = 2 * self._count + np.arange(len(game.types))
        self._ready = np.zeros(len(game.types))  # Infinite once a vehicle can reach no package.
        self._loaded = game.times(self.waiting, self._count + self.waiting)
        self._depths = _depths(game)
        self._events: list[tuple[int, int]] = []  # A vehicle, and a package that it stops for.

    @property
    def num_placed(self) -> int:
        return self._count - len(self.waiting)

    def take_turn(self) -> bool:
        """Moves one vehicle. False if there is no package left, or no vehicle that can go on."""
        vehicle = int(self._ready.argmin())
        if not len(self.waiting) or np.isinf(self._ready[vehicle]):
            return False
        taken = self._choose(vehicle)
        if not len(taken):
            self._ready[vehicle] = np.inf
        self.waiting = np.setdiff1d(self.waiting, taken, assume_unique=True)
        self._visit(vehicle, taken)
        self._visit(vehicle, self._count + taken)
        return True

    def deal_out(self) -> None:
        """Gives the waiting packages to the vehicles in turn, to do one at a time."""
        vehicles = np.resize(np.argsort(self._ready, kind="stable"), len(self.waiting))
        self._events += zip(vehicles.repeat(2), self.waiting.repeat(2), strict=True)
        self.waiting = self.waiting[:0]

    def solution(self) -> Solution:
        return self._game.solution(*np.transpose(self._events))

    def _choose(self, vehicle: int) -> Ints:
        packages = self.waiting
        lengths = self._game.times(self._at[vehicle], packages) + self._loaded[packages]
        if self._rng is not None:
            lengths = lengths * self._rng.lognormal(0, 0.3, len(lengths))
        if self._depths.any():
            order = self._before_dead_ends(vehicle, lengths)
        else:
            order = packages[np.argsort(lengths, kind="stable")]
        if not self._loads_first:
            return order[:1]
        return order[np.cumsum(self._game.loads[order]) <= 1]

    def _before_dead_ends(self, vehicle: int, lengths: Floats) -> Ints:
        """The packages that cut the vehicle off from the least, and that can travel together."""
        game, count, packages = self._game, self._count, self.waiting
        ranks = np.lexsort([lengths, self._depths[packages], self._depths[count + packages]])
        has_road = np.isfinite(lengths + game.times_home(vehicle, count + packages))
        order = packages[ranks[has_road[ranks]]]
        for offset in (0, count):
            first, points = offset + order[:1], offset + order
            order = order[np.isfinite(game.times(first, points) + game.times(points, first))]
        return order

    def _visit(self, vehicle: int, points: Ints) -> None:
        while len(points):
            times = self._game.times(self._at[vehicle], points)
            nearest = times.argmin()
            self._ready[vehicle] += times[nearest]
            self._at[vehicle] = points[nearest]
            self._events.append((vehicle, points[nearest] % self._count))
            points = np.delete(points, nearest)


def _depths(game: Game) -> Ints:
    """For each point, the number of the game's places that no road leads to from there."""
    metric = game.instance.metric
    if not isinstance(metric, RoadGraph):
        return np.zeros(len(game.places), np.int64)
    ends = game.instance.fleet.end
    places = np.union1d(game.places, ends[ends >= 0])
    is_cut_off = np.isinf(metric.pairs(places[:, None], places))
    return is_cut_off.sum(axis=1)[np.searchsorted(places, game.places)]
