"""PyVRP's iterated local search on one model, with penalties and acceptance that fit the data.

The moves and the perturbation are PyVRP's. Its late acceptance never leaves a good start, and its
penalties take thousands of iterations to settle. So candidates are accepted by annealing over the
known budget, and the penalties start where the data suggests.
"""

import math
import random
from collections.abc import Callable

import numpy as np

from mfsolver.methods.peers.pyvrp_model import PyvrpModel, pyvrp
from mfsolver.model import Solution

_NEIGHBOURS = 25
_UPDATE_INTERVAL = 25  # Iterations between changes to the penalties.
_FEASIBLE_SHARE = 0.6
_COLD = 0.02  # The last temperature, as a share of the first.


class Search:
    """``best`` is the cheapest feasible solution so far, or ``None``."""

    def __init__(self, model: PyvrpModel, start: Solution | None, seed: int) -> None:
        self.model, data, nodes = model, model.data, model.nodes
        self._random, rng = random.Random(seed), pyvrp.RandomNumberGenerator(seed=seed)
        # The default perturbation manager is one object, which threads must not share.
        perturbation = pyvrp.search.PerturbationManager(pyvrp.search.PerturbationParams())
        count = _NEIGHBOURS * min(data.num_vehicle_types, 2)  # The right vehicle may be further.
        neighbours = pyvrp.search.compute_neighbours(
            data, pyvrp.search.NeighbourhoodParams(num_neighbours=count)
        )
        self._search = pyvrp.search.LocalSearch(data, rng, neighbours, perturbation)
        for operator in pyvrp.search.OPERATORS:
            if operator.supports(data):
                self._search.add_operator(operator(data))

        fleet = nodes.vehicles
        worth = 1.0 + fleet.fixed_cost.max() + nodes.longest * fleet.distance_cost.max()
        # Loads and legs are near 10 ** 6, so this makes a job or a leg too many cost a route.
        self._penalties = np.full(data.num_load_dimensions + 2, worth / 1e6)
        self._first_penalties = self._penalties
        span = max(nodes.earliest.max(), 1e7 * nodes.size**0.5, nodes.distances.max())
        if nodes.durations is not None:
            span = max(span, nodes.durations.max())
        self._most = min(worth * 10, 2.0**61 / (nodes.size * span))
        if start is None:
            self._current = self._descend(pyvrp.Solution.make_random(data, rng), self._most)
        else:
            self._current = model.to_peer(start)
        self.best = self._current if self._current.is_feasible() else None

    def anneal(self, heat: float, progress: Callable[[int], float]) -> None:
        """Iterates until ``progress(iterations)`` reaches 1. ``heat`` is in mean legs."""
        current, prices = self._current, self._prices(self._penalties)
        if not current.is_complete():
            current = self._descend(current, self._most)
        nodes = self.model.nodes
        leg = current.distance_cost() / (nodes.size + current.num_routes())
        leg = min(leg, nodes.longest * nodes.vehicles.distance_cost.max())  # Some may be forbidden.
        best_cost = prices.cost(self.best) if self.best else math.inf
        current_cost, done = prices.penalised_cost(current), 0
        violated = np.zeros(len(self._penalties))
        while (fraction := progress(done)) < 1:
            candidate = self._search(current, prices, exhaustive=not done)
            cost = prices.penalised_cost(candidate)
            if not candidate.is_feasible():
                excess = (
                    *candidate.excess_load(),
                    candidate.time_warp(),
                    candidate.excess_distance(),
                )
                violated += np.array(excess) > 0
            elif cost < best_cost:
                self.best, best_cost = candidate, cost
            if cost < current_cost + heat * leg * _COLD**fraction * self._random.expovariate(1):
                current, current_cost = candidate, cost
            done += 1
            if done % _UPDATE_INTERVAL == 0:
                is_low = violated > (1 - _FEASIBLE_SHARE) * _UPDATE_INTERVAL
                factor = np.where(is_low, 1.2 if current.is_feasible() else 1.5, 0.85)
                self._penalties = np.clip(self._penalties * factor, 1e-3, self._most)
                if not self.best and self._penalties.max() >= self._most:
                    self._penalties = self._first_penalties / 100  # It is stuck: let it melt.
                prices, violated[:] = self._prices(self._penalties), 0
                current_cost = prices.penalised_cost(current)
        self._current = current

    def _descend(self, solution: pyvrp.Solution, penalty: float) -> pyvrp.Solution:
        prices = self._prices(np.full_like(self._penalties, penalty))
        return self._search(solution, prices, exhaustive=True)

    @staticmethod
    def _prices(penalties: np.ndarray) -> pyvrp.CostEvaluator:
        *loads, time, distance = penalties.tolist()
        return pyvrp.CostEvaluator(loads, time, distance)
