"""The control problem as a linear program, solved by a first-order primal-dual method.

The variables are flows on a time-expanded network. For each number ``t`` of jobs done, a cell has
a *free* node and a *waiting* node. A link takes vehicles from ``free[a, t]`` to ``waiting[b, t]``,
and a job from ``waiting[s, t]`` to ``free[d, t + 1]``. The depot's ``free[·, 0]`` is the source,
and its waiting nodes are sinks. Each kind of job must be served in full.

The steps of :mod:`.halpern` only work on the links that the current prices favour. Each restart
checks all the others, which also proves how far the plan can be from the optimum.
"""

import numpy as np

from mfsolver.methods.meanfield.halpern import LanedArcs, PrimalDual, StepSizes, halpern_steps
from mfsolver.methods.meanfield.model import CellModel, FlowPlan, Potentials, per_cell
from mfsolver.model.arrays import Bools
from mfsolver.runtime.budget import Budget
from mfsolver.runtime.stopping import Stop

_CLOSED = 1e15  # A price that keeps all flow away from a node that no route can pass.
_TINY = 1e-20  # It keeps a ratio of two travels finite when neither side has moved.

# Five times what any table in `benchmarks.common` needs. Rounding can keep the gap open for ever,
# which must not use up a long time limit.
_MAX_RESTARTS = 100

# The rest are rules of thumb.
_LINKS_PER_CELL = 4  # That a restart adds out of each cell, and into each.
_IDLE_LINK_SHARE = 0.02  # The flow expected on an unused link, of the most that it could carry.
# The primal weight is the ratio of price steps to flow steps, and so a distance. It starts at a few
# times the cells' spacing, which is the distance to the fourth nearest.
_FIRST_WEIGHT, _SPACING_RANK = 4, 4
_WEIGHT_DAMPING = 0.2  # The power of the imbalance by which one restart corrects it.
_MAX_WEIGHT_FALL, _MAX_WEIGHT_RISE = 30, 3  # Factors. They keep rounding noise from steering it.


def solve_program(model: CellModel, gap: float, budget: Budget, stop: Stop) -> FlowPlan:
    """The optimal flows, to within a relative ``gap`` unless stopped sooner.

    A step of the ``budget`` is one restart. The plan's potentials are valid wherever it stops.
    """
    program = _Program(model)
    best = program.potentials()
    for _ in range(_MAX_RESTARTS):
        if stop() or budget.used >= 1:
            break
        program.restart()
        budget.spend()
        potentials = program.potentials()
        if potentials.value > best.value:
            best = potentials
        if abs(program.cost() - best.value) <= gap * best.value and program.imbalance() <= gap:
            break
    return FlowPlan(program.served[:, :-1].astype(np.float64), best)


class _Program:
    """The flows and the prices between two restarts.

    A *lane* is a number of jobs done, from 0 to the number of epochs. The depot is the last cell.

    Attributes
    ----------
    served
        (kinds, lanes) jobs. The last lane stays empty.
    tails, heads, moved
        The two cells of each link that is worked on, and its (links, lanes) vehicles.
    prices
        Those of the free nodes, the waiting nodes and the kinds, in one array, so that links and
        jobs alike are pairs of positions in it.
    free, waiting
        (cells + 1, lanes) views of ``prices``.
    """

    def __init__(self, model: CellModel) -> None:
        self.model = model
        self.depot = model.num_cells
        self.num_epochs = model.limits.max_jobs
        self.num_lanes = self.num_epochs + 1
        self.first_waiting = (self.depot + 1) * self.num_lanes  # A position in `prices`.

        # The vehicles that each cell needs and frees in an average epoch.
        departures = model.limits.min_routes
        pickups = np.bincount(model.origins, model.counts, self.depot)
        dropoffs = np.bincount(model.destinations, model.counts, self.depot)
        self.pickups = np.append(pickups, departures) / self.num_epochs
        self.dropoffs = np.append(dropoffs, departures) / self.num_epochs

        self._start_prices()
        self._start_flows()
        self.first_weight = _FIRST_WEIGHT * self._spacing() or 1.0
        self.weight = self.first_weight

    def _start_prices(self) -> None:
        depot, num_nodes = self.depot, 2 * self.first_waiting
        self.prices = np.zeros(num_nodes + len(self.model.counts), np.float32)
        self.free, self.waiting = self.prices[:num_nodes].reshape(2, depot + 1, self.num_lanes)
        self.free[:depot, 0] = _CLOSED  # All vehicles start at the depot,
        self.free[depot, 1:] = _CLOSED  # none leaves it later,
        self.waiting[:depot, -1] = -_CLOSED  # and none picks up after the last epoch.
        self.is_movable = self.prices == 0
        self.is_movable[num_nodes - self.num_lanes : num_nodes] = False  # The sinks take any flow.

    def _start_flows(self) -> None:
        """Spreads the jobs evenly over the epochs, and keeps each vehicle in its cell if it can."""
        depot, counts = self.depot, self.model.counts
        self.served = np.zeros((len(counts), self.num_lanes), np.float32)
        self.served[:, :-1] = counts[:, None] / self.num_epochs
        self.tails, self.heads = np.arange(depot), np.arange(depot)
        self.moved = np.zeros((depot, self.num_lanes), np.float32)
        self.moved[:, 1:-1] = np.minimum(self.pickups, self.dropoffs)[:depot, None]

    def _spacing(self) -> float:
        """The distance between neighbouring cells, on average over the pickups."""
        by_distance = np.sort(self.model.distances[: self.depot], axis=1)
        nearby = by_distance[:, min(self.depot, _SPACING_RANK)]
        return np.average(nearby, weights=self.pickups[: self.depot])

    def cost(self) -> float:
        """The empty distance of the flows. Until they balance, it may be below the optimum."""
        lengths = self.model.distances[self.tails, self.heads]
        return float((self.moved.sum(axis=1) * lengths).sum())

    def imbalance(self) -> float:
        """The share of vehicles that the flows lose or invent after a job."""
        arriving = per_cell(self.model.destinations, self.served[:, :-1], self.depot + 1)
        leaving = per_cell(self.tails, self.moved[:, 1:], self.depot + 1)
        return float(np.abs(arriving - leaving).sum() / self.model.counts.sum())

    def potentials(self) -> Potentials:
        """Makes the prices feasible for every link, which by weak duality turns them into a bound.

        Feasible means ``waiting[b, t] ≤ free[a, t] + distance[a, b]``. Within that, the bound gains
        from high waiting prices and from low free ones.
        """
        model, depot, distances = self.model, self.depot, self.model.distances
        free = np.maximum(self.free, -distances[:, depot:])  # Going home must never pay.
        free[depot, 0] = self.free[depot, 0]
        waiting = np.column_stack([(distances + lane[:, None]).min(axis=0) for lane in free.T])
        waiting[depot] = 0
        waiting[:depot, -1] = -_CLOSED
        free = np.column_stack([(lane - distances).max(axis=1) for lane in waiting.T])

        # A kind is worth what it adds in its cheapest epoch, and the fleet takes its cheapest size.
        worth = (waiting[model.origins, :-1] - free[model.destinations, 1:]).min(axis=1)
        source_price = (waiting[:depot, 0] - distances[depot, :depot]).max()
        departures = model.limits.min_routes if source_price < 0 else model.limits.max_routes
        value = float((model.counts * worth).sum() - source_price * departures)
        return Potentials(free[:depot], waiting[:depot], value)

    def restart(self) -> None:
        """Chooses the links anew, and runs the steps up to the next restart."""
        self._work_on(self._promising_links())
        sizes = self._step_sizes()
        before = PrimalDual(np.vstack([self.served, self.moved]), self.prices.copy())
        after = PrimalDual(before.flows.copy(), self.prices)
        single = StepSizes(sizes.flows.astype(np.float32), sizes.prices.astype(np.float32))
        halpern_steps(self._arcs(), single, after)
        self.served, self.moved = np.split(after.flows, [len(self.served)])
        self._rebalance(before, after, sizes)

    def _promising_links(self) -> Bools:
        """(cells + 1, cells + 1) the depot's links, and each cell's with the least reduced cost."""
        depot = self.depot
        surcharges = np.full((depot, depot), _CLOSED, np.float32)
        for lane in range(1, self.num_epochs):
            in_lane = self.free[:depot, lane, None] - self.waiting[:depot, lane]
            np.minimum(surcharges, in_lane, out=surcharges)
        reduced_costs = self.model.distances[:depot, :depot] + surcharges

        count, cells = min(_LINKS_PER_CELL, depot), np.arange(depot)
        best_heads = np.argpartition(reduced_costs, count - 1, axis=1)[:, :count]
        best_tails = np.argpartition(reduced_costs, count - 1, axis=0)[:count]
        is_promising = np.zeros((depot + 1, depot + 1), bool)
        is_promising[cells[:, None], best_heads] = True
        is_promising[best_tails, cells] = True
        is_promising[depot, :depot] = True
        is_promising[:depot, depot] = True
        return is_promising

    def _work_on(self, is_chosen: Bools) -> None:
        """Keeps the links that carry flow, and replaces the rest by the chosen ones."""
        is_used = self.moved.any(axis=1)
        used = np.ravel_multi_index((self.tails[is_used], self.heads[is_used]), is_chosen.shape)
        links = np.union1d(used, np.flatnonzero(is_chosen))
        moved = np.zeros((len(links), self.num_lanes), np.float32)
        moved[np.searchsorted(links, used)] = self.moved[is_used]
        self.tails, self.heads = np.divmod(links, self.depot + 1)
        self.moved = moved

    def _arcs(self) -> LanedArcs:
        model, lanes, waiting = self.model, self.num_lanes, self.first_waiting
        return LanedArcs(
            leaves=np.append(waiting + model.origins * lanes, self.tails * lanes),
            enters=np.append(model.destinations * lanes + 1, waiting + self.heads * lanes),
            counts=model.counts.astype(np.float32),
            lengths=model.distances[self.tails, self.heads].astype(np.float32),
            source=self.depot * lanes,
            min_departures=model.limits.min_routes,
            max_departures=model.limits.max_routes,
        )

    def _step_sizes(self) -> StepSizes:
        """Scaled by the flow expected on each arc, so that busy and quiet cells keep pace.

        The method converges if each arc's scale is divided by its number of constraints, and each
        price's step by the sum of its arcs' scales. A link has two nodes, and a job a kind as well.
        """
        model, size = self.model, self.depot + 1
        job_scales = model.counts / self.num_epochs
        room = np.minimum(self.dropoffs[self.tails], self.pickups[self.heads])
        link_scales = self.moved.max(axis=1) + _IDLE_LINK_SHARE * (room + 1)
        scales = np.append(job_scales, link_scales)
        at_free = np.bincount(np.append(model.destinations, self.tails), scales, size)
        at_waiting = np.bincount(np.append(model.origins, self.heads), scales, size)
        at_price = np.append(np.repeat([at_free, at_waiting], self.num_lanes), model.counts)
        return StepSizes(
            flows=np.append(job_scales / 3, link_scales / 2) / self.weight,
            prices=np.where(self.is_movable, self.weight / at_price, 0),
        )

    def _rebalance(self, before: PrimalDual, after: PrimalDual, sizes: StepSizes) -> None:
        """Gives longer steps to the side that had to travel further, flows or prices."""
        flow_travel = (((after.flows - before.flows) ** 2).sum(axis=1) / sizes.flows).sum()
        shifts = (after.prices - before.prices)[self.is_movable]
        price_travel = (shifts**2 / sizes.prices[self.is_movable]).sum()
        correction = ((price_travel + _TINY) / (flow_travel + _TINY)) ** _WEIGHT_DAMPING
        least, most = self.first_weight / _MAX_WEIGHT_FALL, self.first_weight * _MAX_WEIGHT_RISE
        self.weight = np.clip(self.weight * correction, least, most)
