"""PyVRP's iterated local search on one model.

The moves and the perturbation are PyVRP's. Its late acceptance never leaves a good start, so
candidates are accepted by annealing over the known budget. A step of a budget is one iteration.
"""

import math
import random
from collections.abc import Iterable, Iterator

from mfsolver.methods.peers.pyvrp.library import pyvrp
from mfsolver.methods.peers.pyvrp.model import PyvrpModel
from mfsolver.methods.peers.pyvrp.penalties import UPDATE_INTERVAL, Penalties
from mfsolver.model import Instance, Solution
from mfsolver.runtime.budget import Budget
from mfsolver.runtime.stopping import Stop

# Rules of thumb.
_NEIGHBOURS = 25  # Of each client: half of PyVRP's default, for quicker iterations.
_NEIGHBOURS_IN_MIXED_FLEET = 50  # The right vehicle may be further away.
_HEAT = 1.0  # The highest temperature, in mean legs.
_COLD = 0.02  # The last temperature of an annealing, as a share of its first.
_ITERATIONS_FOR_FULL_HEAT = 100  # For each job.
_SETTLING_ITERATIONS = 50  # A search for feasibility lasts longer, to tidy up what it has found.


def heat_for(iterations_per_job: float) -> float:
    """A first temperature in mean legs. Fewer iterations can repair less disorder."""
    return _HEAT * min(iterations_per_job / _ITERATIONS_FOR_FULL_HEAT, 1) ** 0.5


class PyvrpSearch:
    """A search from ``start``, which may lack jobs or break limits, or else from a random plan."""

    def __init__(self, model: PyvrpModel, start: Solution | None, seed: int) -> None:
        self._model = model
        self._random = random.Random(seed)
        rng = pyvrp.RandomNumberGenerator(seed=seed)
        self._local_search = _local_search(model.data, rng)
        self._penalties = Penalties(model)
        if start is None:
            self._current = self._repaired(pyvrp.Solution.make_random(model.data, rng))
        else:
            self._current = model.to_peer(start)
        self._best = self._current if self._current.is_feasible() else None

    @classmethod
    def of(cls, instance: Instance, start: Solution | None, seed: int) -> "PyvrpSearch":
        return cls(PyvrpModel(instance), start, seed)

    def plan(self) -> Solution | None:
        """The cheapest feasible plan so far. Another thread may ask while the search runs."""
        return None if self._best is None else self._model.from_peer(self._best)

    def anneal(self, heat: float, budget: Budget, stop: Stop) -> None:
        """Spends all of ``budget``, cooling from ``heat`` mean legs."""

        def temperatures() -> Iterator[float]:
            while budget.used < 1 and not stop():
                yield heat * _COLD**budget.used
                budget.spend()

        self._iterate(temperatures())

    def seek_feasibility(self, budget: Budget, stop: Stop) -> None:
        """Stays hot, and spends only as much of ``budget`` as it takes to have a plan."""

        def temperatures() -> Iterator[float]:
            iterations = 0
            while budget.used < 1 and not stop():
                if self._best is not None and iterations > _SETTLING_ITERATIONS:
                    return
                yield _HEAT
                iterations += 1
                budget.spend()

        budget.spend()  # For the repair that comes first.
        self._iterate(temperatures())

    def _iterate(self, temperatures: Iterable[float]) -> None:
        """Perturbs, descends and decides, once for each of ``temperatures``, in mean legs."""
        if not self._current.is_complete():
            self._current = self._repaired(self._current)
        penalties, mean_leg = self._penalties, self._mean_leg()
        penalties.forget_violations()
        best_cost = math.inf if self._best is None else penalties.prices.cost(self._best)
        current_cost = penalties.prices.penalised_cost(self._current)

        for iteration, temperature in enumerate(temperatures, start=1):
            is_first = iteration == 1  # Later descents need look only at what was perturbed.
            candidate = self._local_search(self._current, penalties.prices, exhaustive=is_first)
            cost = penalties.prices.penalised_cost(candidate)
            if not candidate.is_feasible():
                penalties.note_violations(candidate)
            elif cost < best_cost:
                self._best, best_cost = candidate, cost
            if cost < current_cost + temperature * mean_leg * self._random.expovariate(1):
                self._current, current_cost = candidate, cost
            if iteration % UPDATE_INTERVAL == 0:
                penalties.update(self._current.is_feasible(), self._best is not None)
                current_cost = penalties.prices.penalised_cost(self._current)

    def _repaired(self, solution: pyvrp.Solution) -> pyvrp.Solution:
        """With every job, and as near to feasible as one descent gets."""
        return self._local_search(solution, self._penalties.strictest, exhaustive=True)

    def _mean_leg(self) -> float:
        """The cost of a leg of the current plan. Forbidden legs must not set the temperature."""
        integers = self._model.integers
        mean = self._current.distance_cost() / (integers.size + self._current.num_routes())
        return min(mean, integers.longest * integers.vehicles.distance_cost.max())


def _local_search(
    data: pyvrp.ProblemData, rng: pyvrp.RandomNumberGenerator
) -> pyvrp.search.LocalSearch:
    count = _NEIGHBOURS_IN_MIXED_FLEET if data.num_vehicle_types > 1 else _NEIGHBOURS
    neighbourhood = pyvrp.search.NeighbourhoodParams(num_neighbours=count)
    neighbours = pyvrp.search.compute_neighbours(data, neighbourhood)
    # The default perturbation manager is one object, which threads must not share.
    perturbation = pyvrp.search.PerturbationManager(pyvrp.search.PerturbationParams())
    local_search = pyvrp.search.LocalSearch(data, rng, neighbours, perturbation)
    for operator in pyvrp.search.OPERATORS:
        if operator.supports(data):
            local_search.add_operator(operator(data))
    return local_search
