"""The inner loop of the linear program: primal-dual steps from one restart to the next.

It is diagonally preconditioned PDHG with reflected Halpern steps (Lu and Yang, 2024). A plain step
moves each flow against its reduced cost, and then each price by what its constraint lacks. A
reflected step goes twice as far, and is then pulled back towards the point of the last restart.

Flows and prices are single precision. No proof rests on them before they have been made feasible.
"""

from typing import NamedTuple

import numpy as np
from numba import types

from mfsolver.kernels.jit import Real, inlined, kernel, writes
from mfsolver.model.arrays import Floats, Ints

# A rule of thumb. Between two restarts all links are priced, which these steps should outweigh.
STEPS_PER_RESTART = 100


class LanedArcs(NamedTuple):
    """Arcs that repeat in each epoch: lane ``t`` runs from ``leaves + t`` to ``enters + t``.

    The kinds of job come first, and the links after them. A kind has one lane fewer than a link,
    because no job follows the last epoch.

    Attributes
    ----------
    leaves, enters
        (arcs,) positions among the prices.
    counts
        (kinds,) the jobs that each kind's lanes must add up to. Their prices are the last ones.
    lengths
        (links,) the cost of a vehicle on each link.
    source, min_departures, max_departures
        The node at which vehicles appear, and how many may.
    """

    leaves: Ints
    enters: Ints
    counts: Floats
    lengths: Floats
    source: int
    min_departures: int
    max_departures: int


class PrimalDual(NamedTuple):
    """``flows`` of shape (arcs, lanes), and the ``prices`` of the nodes and then of the kinds."""

    flows: Floats
    prices: Floats


class StepSizes(NamedTuple):
    """One for each arc, and one for each price. A price whose step is 0 is fixed."""

    flows: Floats
    prices: Floats


_INTS, _REALS = writes(types.i8), writes(types.f4)
_ARCS = types.NamedTuple([_INTS, _INTS, _REALS, _REALS, types.i8, types.i8, types.i8], LanedArcs)
_POINT = types.NamedTuple([writes(types.f4, 2), _REALS], PrimalDual)
_SIZES = types.NamedUniTuple(_REALS, 2, StepSizes)


@inlined
def _step_flows(
    arcs: LanedArcs,
    sizes: Floats,
    point: PrimalDual,
    anchor: Floats,
    pull: Real,
    is_plain: bool,
    residuals: Floats,
) -> None:
    """Moves the flows, and fills the zeroed ``residuals`` with what the reflected flows lack.

    At a node that is the outflow less the inflow, and for a kind the jobs that are not done.
    """
    flows, prices = point
    zero = np.float32(0)
    num_kinds = len(arcs.counts)
    first_kind = len(prices) - num_kinds
    for arc in range(len(arcs.leaves)):
        is_job = arc < num_kinds
        if is_job:
            cost, num_lanes = -prices[first_kind + arc], flows.shape[1] - 1
        else:
            cost, num_lanes = arcs.lengths[arc - num_kinds], flows.shape[1]
        total = zero
        # Unsigned indices spare numba its test for negative ones.
        for lane in range(np.uint64(num_lanes)):
            tail = np.uint64(arcs.leaves[arc]) + lane
            head = np.uint64(arcs.enters[arc]) + lane
            reduced_cost = cost + prices[tail] - prices[head]
            flow = max(zero, flows[arc, lane] - sizes[arc] * reduced_cost)
            reflected = flow + flow - flows[arc, lane]
            if is_plain:
                flows[arc, lane] = flow
            else:
                flows[arc, lane] = reflected + pull * (anchor[arc, lane] - reflected)
            residuals[tail] += reflected
            residuals[head] -= reflected
            total += reflected
        if is_job:
            residuals[first_kind + arc] = arcs.counts[arc] - total


@inlined
def _step_prices(
    arcs: LanedArcs,
    sizes: Floats,
    prices: Floats,
    anchor: Floats,
    pull: Real,
    is_plain: bool,
    residuals: Floats,
) -> None:
    """Moves the prices by the ``residuals``, and zeroes those."""
    # The source supplies what would bring its price to 0, as far as the fleet allows.
    wanted = residuals[arcs.source] + prices[arcs.source] / sizes[arcs.source]
    residuals[arcs.source] -= min(max(wanted, arcs.min_departures), arcs.max_departures)
    for index in range(len(prices)):
        change = sizes[index] * residuals[index]
        if is_plain:
            prices[index] += change
        else:
            reflected = prices[index] + change + change
            prices[index] = reflected + pull * (anchor[index] - reflected)
        residuals[index] = 0


@kernel(_ARCS, _SIZES, _POINT)
def halpern_steps(arcs: LanedArcs, sizes: StepSizes, point: PrimalDual) -> None:
    """Moves ``point`` to the next restart. No flow is negative afterwards."""
    anchor = PrimalDual(point.flows.copy(), point.prices.copy())
    residuals = np.zeros(len(point.prices), np.float32)
    for step in range(STEPS_PER_RESTART):
        pull = np.float32(1 / (step + 2))
        is_plain = step == STEPS_PER_RESTART - 1  # A reflected flow may be negative.
        _step_flows(arcs, sizes.flows, point, anchor.flows, pull, is_plain, residuals)
        _step_prices(arcs, sizes.prices, point.prices, anchor.prices, pull, is_plain, residuals)
