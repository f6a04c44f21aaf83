"""What PyVRP's search pays for each unit of excess load, lateness and excess distance.

PyVRP's own penalties take thousands of iterations to settle. These start where the data suggests,
and adapt twenty times as often.
"""

import numpy as np

from mfsolver.methods.peers.integer.model import RESOLUTION, TYPICAL_SIZE, IntegerModel
from mfsolver.methods.peers.pyvrp.library import pyvrp
from mfsolver.methods.peers.pyvrp.model import PyvrpModel
from mfsolver.model.arrays import Floats

# Rules of thumb, after PyVRP's own, which aim at 65% by factors of 1.5 and 0.9 in 500 iterations.
UPDATE_INTERVAL = 25  # Iterations between changes to the penalties.
_FEASIBLE_SHARE = 0.6  # Of the candidates. Where fewer keep a limit, its penalty rises.
_RISE, _RISE_WHILE_INFEASIBLE, _FALL = 1.2, 1.5, 0.85
_LEAST = 1e-3  # Above 0, so that a factor can raise it again.
_MOST_ROUTES = 10  # At the highest penalty, the least excess outweighs this many routes.
_MELT = 100  # A search that is stuck begins again with penalties this many times lower.

_MAX_COST = 2.0**61  # PyVRP adds costs in 64 bits, with a sign.


class Penalties:
    """One for each kind of load, then for time and for distance.

    Attributes
    ----------
    prices
        The penalties as they stand, for PyVRP.
    strictest
        The highest penalties, under which a descent looks for feasibility before all else.
    """

    def __init__(self, model: PyvrpModel) -> None:
        integers, fleet = model.integers, model.integers.vehicles
        route_cost = 1.0 + fleet.fixed_cost.max() + integers.longest * fleet.distance_cost.max()
        count = model.data.num_load_dimensions + 2
        self._first = np.full(count, route_cost / TYPICAL_SIZE)  # A job too many costs a route.
        self._most = min(_MOST_ROUTES * route_cost, _MAX_COST / _largest_excess(integers))
        self._values = self._first
        self._violations = np.zeros(count)
        self.prices = _evaluator(self._values)
        self.strictest = _evaluator(np.full(count, self._most))

    def note_violations(self, candidate: pyvrp.Solution) -> None:
        excess = [*candidate.excess_load(), candidate.time_warp(), candidate.excess_distance()]
        self._violations += np.array(excess) > 0

    def forget_violations(self) -> None:
        self._violations[:] = 0

    def update(self, is_feasible_now: bool, has_been_feasible: bool) -> None:
        """Adapts each penalty to the violations of the last :data:`UPDATE_INTERVAL` candidates."""
        is_too_low = self._violations > (1 - _FEASIBLE_SHARE) * UPDATE_INTERVAL
        rise = _RISE if is_feasible_now else _RISE_WHILE_INFEASIBLE
        self._values = np.clip(self._values * np.where(is_too_low, rise, _FALL), _LEAST, self._most)
        if not has_been_feasible and self._values.max() >= self._most:
            self._values = self._first / _MELT
        self.prices = _evaluator(self._values)
        self.forget_violations()


def _largest_excess(integers: IntegerModel) -> float:
    """About the most by which a plan can break a limit, over all its nodes."""
    at_a_node = max(
        integers.earliest.max(), RESOLUTION * integers.size**0.5, integers.distances.max()
    )
    if integers.durations is not None:
        at_a_node = max(at_a_node, integers.durations.max())
    return integers.size * at_a_node


def _evaluator(penalties: Floats) -> pyvrp.CostEvaluator:
    *loads, time, distance = penalties.tolist()
    return pyvrp.CostEvaluator(loads, time, distance)
