"""The control problem as a linear program, solved by a first-order primal-dual method.

The variables are flows on a time-expanded network. For each number ``t`` of jobs done, a cell has
a *free* node and a *waiting* node. A link takes vehicles from ``free[a, t]`` to ``waiting[b, t]``,
and a job from ``waiting[s, t]`` to ``free[d, t + 1]``. The depot's ``free[·, 0]`` is the source,
and its waiting nodes are sinks. Each kind of job must be served in full.

The method is diagonally preconditioned PDHG with restarted, reflected Halpern steps (Lu and Yang,
2024). It only works on the links that the current prices favour, and each restart checks all the
others, which also proves how far the plan can be from the optimum.
"""

import numpy as np
from numba import types

from mfsolver.kernels.jit import kernel, reads, writes
from mfsolver.methods.meanfield.model import CellModel, FlowPlan, Potentials, per_cell
from mfsolver.model.arrays import Floats, Ints
from mfsolver.runtime.stopping import Stop

_STEPS_PER_RESTART = 100
_LINKS_PER_CELL = 4
_CLOSED = 1e15  # A price that keeps all flow away from a node that no route can pass.


def solve_program(model: CellModel, stop: Stop, gap: float, max_restarts: int) -> FlowPlan:
    """The optimal flows, to within a relative ``gap`` unless stopped sooner."""
    program = _Program(model)
    best = program.certify()
    for _ in range(max_restarts):
        if stop():
            break
        program.iterate()
        potentials = program.certify()
        best = max(best, potentials, key=lambda candidate: candidate.value)
        if abs(program.cost() - best.value) <= gap * best.value and program.imbalance() <= gap:
            break
    return FlowPlan(program.served[:, :-1].astype(np.float64), best)


class _Program:
    def __init__(self, model: CellModel) -> None:
        self.model = model
        depot, epochs = model.num_cells, model.limits.max_jobs
        self.pickups = np.append(np.bincount(model.origins, model.counts, depot), 0) / epochs
        self.dropoffs = np.append(np.bincount(model.destinations, model.counts, depot), 0) / epochs
        self.pickups[depot] = self.dropoffs[depot] = model.limits.min_routes / epochs

        # One array of prices, so that the kernel sees links and jobs alike as pairs of offsets.
        self.num_nodes = (depot + 1) * (epochs + 1)
        self.prices = np.zeros(2 * self.num_nodes + len(model.counts), np.float32)
        self.free, self.waiting = self.prices[: 2 * self.num_nodes].reshape(2, depot + 1, -1)
        self.free[:depot, 0] = self.free[depot, 1:] = _CLOSED
        self.waiting[:depot, epochs] = -_CLOSED
        self.movable = self.prices == 0
        self.movable[2 * self.num_nodes - epochs - 1 : 2 * self.num_nodes] = False  # The sinks.

        self.served = np.zeros((len(model.counts), epochs + 1), np.float32)
        self.served[:, :epochs] = model.counts[:, None] / epochs
        self.tail = self.head = np.arange(depot)
        self.moved = np.zeros((depot, epochs + 1), np.float32)
        self.moved[:, 1:epochs] = np.minimum(self.pickups, self.dropoffs)[:depot, None]

        # The ratio of price steps to flow steps. It starts at a few times the cells' spacing.
        nearby = np.sort(model.distances[:depot], axis=1)[:, min(depot, 4)]
        self.first_weight = 4 * np.average(nearby, weights=self.pickups[:depot]) or 1.0
        self.weight = self.first_weight

    def cost(self) -> float:
        return float((self.moved.sum(axis=1) * self.model.distances[self.tail, self.head]).sum())

    def imbalance(self) -> float:
        """The share of vehicles that the flows lose or invent after a job."""
        size = self.model.num_cells + 1
        arrive = per_cell(self.model.destinations, self.served[:, :-1], size)
        leave = per_cell(self.tail, self.moved[:, 1:], size)
        return float(np.abs(arrive - leave).sum() / self.model.counts.sum())

    def certify(self) -> Potentials:
        """Makes the prices feasible for every link, which turns them into a bound."""
        model, depot = self.model, self.model.num_cells
        distances = model.distances
        free = np.maximum(self.free, -distances[:, depot:])  # Going home must never pay.
        free[depot, 0] = self.free[depot, 0]
        waiting = np.column_stack([(distances + lane[:, None]).min(axis=0) for lane in free.T])
        waiting[depot], waiting[:depot, -1] = 0, -_CLOSED
        free = np.column_stack([(lane - distances).max(axis=1) for lane in waiting.T])
        departure = (waiting[:depot, 0] - distances[depot, :depot]).max()
        worth = (waiting[model.origins, :-1] - free[model.destinations, 1:]).min(axis=1)
        vehicles = model.limits.min_routes if departure < 0 else model.limits.max_routes
        value = float((model.counts * worth).sum() - departure * vehicles)
        return Potentials(free[:depot], waiting[:depot], value)

    def iterate(self) -> None:
        """Chooses the links anew, and runs the steps up to the next restart."""
        self._choose_links()
        model, lanes = self.model, self.served.shape[1]
        num_kinds, size = len(model.counts), model.num_cells + 1
        # Steps are scaled by the flow expected on each arc, so busy and quiet cells keep pace.
        job_scale = model.counts / (lanes - 1)
        room = np.minimum(self.dropoffs[self.tail], self.pickups[self.head])
        link_scale = self.moved.max(axis=1) + 0.02 * (room + 1)
        scale = np.append(job_scale, link_scale)
        at_free = np.bincount(np.append(model.destinations, self.tail), scale, size)
        at_waiting = np.bincount(np.append(model.origins, self.head), scale, size)
        row_scale = np.append(np.repeat([at_free, at_waiting], lanes), model.counts)
        flow_steps = np.append(job_scale / 3, link_scale / 2) / self.weight
        price_steps = self.movable * self.weight / row_scale

        start, start_prices = np.vstack([self.served, self.moved]), self.prices.copy()
        flows = start.copy()
        _halpern_steps(
            np.append(self.num_nodes + model.origins * lanes, self.tail * lanes),
            np.append(model.destinations * lanes + 1, self.num_nodes + self.head * lanes),
            np.append(model.counts, model.distances[self.tail, self.head]).astype(np.float32),
            num_kinds,
            (model.num_cells * lanes, model.limits.min_routes, model.limits.max_routes),
            flow_steps.astype(np.float32),
            price_steps.astype(np.float32),
            flows,
            self.prices,
        )
        self.served, self.moved = flows[:num_kinds], flows[num_kinds:]

        # Balance how far the two sides travel. The limits keep rounding noise from steering.
        flow_travel = (((flows - start) ** 2).sum(axis=1) / flow_steps).sum()
        shift = (self.prices - start_prices)[self.movable]
        price_travel = (shift**2 / price_steps[self.movable]).sum()
        self.weight *= ((price_travel + 1e-20) / (flow_travel + 1e-20)) ** 0.2
        self.weight = np.clip(self.weight, self.first_weight / 30, self.first_weight * 3)

    def _choose_links(self) -> None:
        """Keeps the links in use and the depot's, and adds those with the least reduced cost."""
        depot = self.model.num_cells
        surcharge = np.full((depot, depot), _CLOSED, np.float32)
        for free, waiting in zip(self.free.T[1:-1], self.waiting.T[1:-1], strict=True):
            np.minimum(surcharge, free[:depot, None] - waiting[:depot], out=surcharge)
        reduced = self.model.distances[:depot, :depot] + surcharge
        count, cells = min(_LINKS_PER_CELL, depot), np.arange(depot)
        chosen = np.zeros((depot + 1, depot + 1), bool)
        chosen[depot, :depot] = chosen[:depot, depot] = True
        chosen[cells[:, None], np.argpartition(reduced, count - 1, axis=1)[:, :count]] = True
        chosen[np.argpartition(reduced, count - 1, axis=0)[:count], cells] = True
        used = self.moved.any(axis=1)
        chosen[self.tail[used], self.head[used]] = True
        links = np.flatnonzero(chosen)
        moved = np.zeros((len(links), self.moved.shape[1]), np.float32)
        moved[np.searchsorted(links, (self.tail * (depot + 1) + self.head)[used])] = self.moved[
            used
        ]
        (self.tail, self.head), self.moved = np.divmod(links, depot + 1), moved


@kernel(
    reads(types.i8),
    reads(types.i8),
    reads(types.f4),
    types.i8,
    types.UniTuple(types.i8, 3),
    reads(types.f4),
    reads(types.f4),
    writes(types.f4, 2),
    writes(types.f4),
)
def _halpern_steps(
    leaves: Ints,
    enters: Ints,
    amounts: Floats,
    num_kinds: int,
    fleet: tuple[int, int, int],
    flow_steps: Floats,
    price_steps: Floats,
    flows: Floats,
    prices: Floats,
) -> None:
    """Lane ``t`` of arc ``a`` runs from node ``leaves[a] + t`` to node ``enters[a] + t``.

    The first arcs are the kinds of job, and their ``amounts`` are counts. For the links after
    them, they are distances. ``fleet`` is the source node, and its least and most outflow.
    """
    anchor, anchor_prices = flows.copy(), prices.copy()
    residual = np.zeros(len(prices), np.float32)
    first_kind, zero = len(prices) - num_kinds, np.float32(0)
    source, fewest, most = fleet
    for step in range(_STEPS_PER_RESTART):
        # The last step is a plain one, so that the flows come out non-negative.
        pull = np.float32(1 / (step + 2))
        last = step == _STEPS_PER_RESTART - 1
        for arc in range(len(leaves)):
            is_job = arc < num_kinds
            cost, total = -prices[first_kind + arc] if is_job else amounts[arc], zero
            for lane in range(np.uint64(flows.shape[1] - is_job)):
                tail, head = np.uint64(leaves[arc]) + lane, np.uint64(enters[arc]) + lane
                reduced = cost + prices[tail] - prices[head]
                flow = max(zero, flows[arc, lane] - flow_steps[arc] * reduced)
                reflected = flow + flow - flows[arc, lane]
                flows[arc, lane] = (
                    flow if last else reflected + pull * (anchor[arc, lane] - reflected)
                )
                residual[tail] += reflected
                residual[head] -= reflected
                total += reflected
            if is_job:
                residual[first_kind + arc] = amounts[arc] - total
        wanted = residual[source] + prices[source] / price_steps[source]
        residual[source] -= min(max(wanted, fewest), most)
        for node in range(len(prices)):
            change = price_steps[node] * residual[node]
            reflected = prices[node] + change + change
            pulled = reflected + pull * (anchor_prices[node] - reflected)
            prices[node] = prices[node] + change if last else pulled
            residual[node] = 0
