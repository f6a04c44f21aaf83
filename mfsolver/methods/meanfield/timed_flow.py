"""Links that the clock allows, as a min-cost flow on the few arcs that the prices favour.

A job may follow another if the first, begun at its earliest, leaves time to reach the second by its
latest. With fixed times that is the whole problem. With windows or route limits it is a relaxation.

Each job sends one unit of flow from its drop-off, and takes one at its pickup. The depot sends and
takes one for each job, and what no route needs goes from it straight back to it. In each round the
heads' prices choose some arcs, and the flow is solved again with those. Any prices prove a bound,
once they have been tried on all arcs.
"""

import contextlib
from typing import NamedTuple

import numpy as np
from numba import types

from mfsolver.kernels.jit import inlined, kernel, reads, writes
from mfsolver.kernels.nearest import keep_best
from mfsolver.kernels.terms import TABLES, Record, Tables, leg
from mfsolver.methods.bounds.transport import OutOfTime
from mfsolver.methods.bounds.transport.flow import solve_flow
from mfsolver.methods.construct.link_tables import LinkTables
from mfsolver.model import Instance
from mfsolver.model.arrays import Floats, Ints, offsets_of
from mfsolver.model.routes import Routes
from mfsolver.model.tasks import Tasks
from mfsolver.runtime.stopping import Stop

# Rules of thumb.
_MAX_ROUNDS = 60
_ARCS_PER_JOB = 12  # New in each round.
_KEPT_ARCS_PER_JOB = 3 * _ARCS_PER_JOB  # Between rounds, beside those with flow.
_PAIRS_PER_ROUND = 3e8  # With more pairs of jobs, a tail is at first priced on its next few heads:
_LEAST_REACH = 100  # its share of the pairs, and this many more.
_SETTLED = 1e-3  # Per job. Once those heads promise to save less, all heads are priced.
_PAIRS_PER_CALL = 5e6  # Between two looks at the clock.

# Rounding: in the sum of the tolls and of the lengths, and in a time by its size and at least.
_TOLL_ROUNDING, _LENGTH_ROUNDING = 1e-14, 1e-9
_HORIZON_ROUNDING, _TIME_ROUNDING = 1e-15, 1e-11


class Flow(NamedTuple):
    """``value`` is proven: no plan's links, plus the toll for each route, come to less."""

    routes: Routes | None
    value: float


class _Favoured(NamedTuple):
    """The arcs that some prices favour, and the prices' dual value on the arcs that were tried."""

    arcs: Ints
    dual: float


def has_fixed_times(instance: Instance) -> bool:
    """Whether every job can begin at one moment only."""
    tasks = Tasks.of(instance, tolerance=0)
    return bool((tasks.earliest == tasks.latest).all())


def solve_timed(
    problem: LinkTables, start: Routes, toll: float, stop: Stop, gap: float = 0.0
) -> Flow:
    """The cheapest links if each route pays ``toll``. Routes come only where times are fixed.

    It ends once the flow is within the share ``gap`` of the proven value.
    """
    network = _TimedNetwork(problem, toll)
    flow = _SparseFlow(network, start)
    num_jobs = network.num_jobs
    reach = int(_PAIRS_PER_ROUND / num_jobs) + _LEAST_REACH
    proven = -np.inf
    with contextlib.suppress(OutOfTime):
        for turn in range(_MAX_ROUNDS):
            favoured = network.price(flow.head_prices, reach, stop)
            is_settled = flow.cost - favoured.dual <= _SETTLED * num_jobs
            if reach < num_jobs and (is_settled or turn == _MAX_ROUNDS - 1):
                reach = num_jobs
                favoured = network.price(flow.head_prices, reach, stop)
            if reach >= num_jobs:
                proven = max(proven, favoured.dual)
            rounding = _TOLL_ROUNDING * toll * num_jobs + _LENGTH_ROUNDING
            if flow.cost - proven <= gap * proven + rounding:
                break
            flow.solve_with(favoured.arcs, stop)
    has_routes = network.is_fixed and len(flow.used) > 0
    return Flow(network.routes(flow.used) if has_routes else None, proven)


class _TimedNetwork:
    """The jobs as nodes, in the order of their latest times, and then the depot.

    An arc is one number, so that a set of arcs is a sorted array, and sorted by tail.
    """

    def __init__(self, problem: LinkTables, toll: float) -> None:
        self._space = space = problem.space
        self.num_jobs = self.depot = len(problem.tasks)
        self.is_fixed = has_fixed_times(problem.instance)

        # A proof must keep each link that the evaluator's tolerance allows, or rounding might hide.
        tasks = problem.tasks.copy()
        problem.set_times(tasks, Tasks.of(problem.instance))
        tasks["latest"] += _TIME_ROUNDING + _HORIZON_ROUNDING * problem.horizon
        self._job_of_node = np.argsort(tasks["latest"], kind="stable")
        tasks = tasks[self._job_of_node]
        self._tables = Tables.of(space.geometry, tasks, problem.vehicles)
        # No earlier node can follow, even at no distance.
        self._first_head = np.searchsorted(tasks["latest"], tasks["earliest"] + tasks["duration"])

        self._pickups = space.pickups[self._job_of_node]
        self._dropoffs = space.dropoffs[self._job_of_node]
        self._out = np.append(space.depot_legs(self._pickups, True) + toll, 0)
        self._home = np.append(space.depot_legs(self._dropoffs, False), 0)

    def arcs(self, tails: Ints | int, heads: Ints | int) -> Ints:
        return np.asarray(tails * (self.num_jobs + 1) + heads)

    def ends(self, arcs: Ints) -> tuple[Ints, Ints]:
        """The tails and the heads."""
        return np.divmod(arcs, self.num_jobs + 1)

    def depot_arcs(self) -> Ints:
        nodes = np.arange(self.num_jobs + 1)
        return np.union1d(self.arcs(nodes, self.depot), self.arcs(self.depot, nodes))

    def arcs_within(self, routes: Routes) -> Ints:
        """The links between the jobs of ``routes``."""
        nodes = np.argsort(self._job_of_node)[routes.jobs]
        is_link = ~np.isin(np.arange(1, self.num_jobs), routes.offsets)
        tails, heads = nodes[:-1][is_link], nodes[1:][is_link]
        arcs = self.arcs(tails, heads)
        # A flow that is to give routes takes simultaneous jobs in order, so as to have no cycle.
        return arcs[tails < heads] if self.is_fixed else arcs

    def costs(self, tails: Ints, heads: Ints) -> Floats:
        depot = self.depot  # It wraps round to any job here, and gets its own costs below.
        costs = self._space.distances(self._dropoffs[tails % depot], self._pickups[heads % depot])
        costs[tails == depot] = self._out[heads[tails == depot]]
        costs[heads == depot] = self._home[tails[heads == depot]]
        return costs

    def price(self, head_prices: Floats, reach: int, stop: Stop) -> _Favoured:
        """Tries each tail on its next ``reach`` heads. Only with all is the dual value a bound."""
        num_jobs = self.num_jobs
        heads = np.empty((num_jobs, _ARCS_PER_JOB), np.int64)
        values = np.empty((num_jobs, _ARCS_PER_JOB))
        tails_per_call = int(_PAIRS_PER_CALL / min(reach, num_jobs)) + 1
        for first in range(0, num_jobs, tails_per_call):
            if stop():
                raise OutOfTime
            end = min(first + tails_per_call, num_jobs)
            _best_heads(
                self._tables, head_prices, self._first_head, reach, first, end, heads, values
            )
        # Measured from the depot's price, the sums stay small enough to be exact.
        depot_price = head_prices[self.depot]
        at_tails = np.minimum(values[:, 0], self._home[:-1] - depot_price) + depot_price
        at_heads = np.minimum(head_prices - depot_price, self._out)[:-1]
        arcs = self.arcs(np.arange(num_jobs)[:, None], heads)
        return _Favoured(arcs[heads >= 0], float(at_tails.sum() + at_heads.sum()))

    def routes(self, used: Ints) -> Routes:
        """The chains of the ``used`` arcs. Trips that take no time may form cycles, left out."""
        tails, heads = self.ends(used)
        is_link = (tails != self.depot) & (heads != self.depot)
        nodes = np.arange(self.num_jobs)
        # Each node points to an earlier one of its chain, `position` links back, or to itself.
        first = nodes.copy()
        first[heads[is_link]] = tails[is_link]
        is_first = first == nodes
        position = np.where(is_first, 0, 1)
        for _ in range(self.num_jobs.bit_length()):  # Each round doubles how far back that is.
            position = position + position[first]
            first = first[first]
        chained = np.flatnonzero(is_first[first])
        chained = chained[np.lexsort([position[chained], first[chained]])]
        sizes = np.bincount(first[chained])
        return Routes(self._job_of_node[chained], offsets_of(sizes[sizes > 0]))


class _SparseFlow:
    """The cheapest flow on the arcs so far: the arcs that it has ``used``, its cost and prices."""

    def __init__(self, network: _TimedNetwork, start: Routes) -> None:
        self._network = network
        # The depot's arcs keep the flow feasible, and those of the plan keep it no worse than that.
        self._permanent = np.union1d(network.depot_arcs(), network.arcs_within(start))
        self._kept = np.empty(0, np.int64)
        self._mass = np.append(np.ones(network.num_jobs, np.int64), network.num_jobs)
        self.used = np.empty(0, np.int64)
        self.cost = np.inf
        self.head_prices = np.zeros(network.num_jobs + 1)

    def solve_with(self, fresh: Ints, stop: Stop) -> None:
        """Adds the ``fresh`` arcs, solves from the last flow, and drops the dearest arcs."""
        network = self._network
        arcs = np.unique(np.concatenate([self._permanent, self._kept, fresh]))
        tails, heads = network.ends(arcs)
        costs = network.costs(tails, heads)
        flows = np.isin(arcs, self.used).astype(np.int64)
        if len(self.used):  # The last arc, from the depot to itself, alone carries more than 1.
            flows[-1] = network.num_jobs - flows[tails == network.depot][:-1].sum()
        flows, tail_prices, self.head_prices = solve_flow(
            tails, heads, costs, flows, self._mass, self._mass, self.head_prices, stop
        )
        self.used = arcs[flows > 0]
        self.cost = float(costs @ flows)
        reduced = costs - tail_prices[tails] - self.head_prices[heads]
        cheapest = np.argsort(reduced)[: _KEPT_ARCS_PER_JOB * network.num_jobs]
        self._kept = np.union1d(self.used, arcs[cheapest])


@inlined
def _are_alike(one: Record, other: Record) -> bool:
    return (
        one.pickup == other.pickup
        and one.dropoff == other.dropoff
        and one.duration == other.duration
        and one.earliest == other.earliest
        and one.latest == other.latest
    )


@kernel(
    TABLES,
    reads(types.f8),
    reads(types.i8),
    types.i8,
    types.i8,
    types.i8,
    writes(types.i8, 2),
    writes(types.f8, 2),
)
def _best_heads(
    tables: Tables,
    prices: Floats,
    first_head: Ints,
    reach: int,
    first_tail: int,
    end_tail: int,
    heads: Ints,
    values: Floats,
) -> None:
    """For some tails, finds the heads in time that have the least distance less price.

    Each tail is tried on ``reach`` heads from its ``first_head``. Its row of ``heads`` gets the
    best, by rising ``values``. Where too few are in time, the rest of the row is -1 and infinity.
    """
    tasks, worst = tables.tasks, heads.shape[1] - 1
    for tail in range(first_tail, end_tail):
        task = tasks[tail]
        ready = task.earliest + task.duration
        for column in range(worst + 1):
            heads[tail, column], values[tail, column] = -1, np.inf
        for head in range(first_head[tail], min(first_head[tail] + reach, len(tasks))):
            if -prices[head] >= values[tail, worst]:  # It loses even at no distance.
                continue
            # Jobs that are alike can be taken in order. Otherwise they would form free cycles.
            if head <= tail and _are_alike(task, tasks[head]):
                continue
            length = leg(tables.geometry, task.dropoff, tasks[head].pickup)
            value = length - prices[head]
            if value < values[tail, worst] and ready + length <= tasks[head].latest:
                keep_best(heads[tail], values[tail], head, value)
