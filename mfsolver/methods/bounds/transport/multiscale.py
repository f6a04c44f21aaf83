"""Solves transport coarse to fine, on the few links that the current prices favour."""

import contextlib

import numpy as np

from mfsolver.kernels.nearest import TOLERANCE
from mfsolver.kernels.space import Space
from mfsolver.methods.bounds.transport.flow import solve_flow
from mfsolver.methods.bounds.transport.sides import OutOfTime, Side, cheapest, link_costs
from mfsolver.model.arrays import Floats, Ints, offsets_of, segment_of
from mfsolver.runtime.stopping import Stop

_COARSEST = 48  # Nodes a side, solved with every link.
_GROWTH = 2  # In nodes, from one scale to the next.
_LINKS_PER_NODE = 8
_COARSE_ROUNDS, _COARSE_GAP = 10, 0.01


class Transport:
    """The cheapest way to send the vehicles at ``tails`` to ``heads``.

    There is a feasible flow from the start, and :meth:`improve` can be cut short at any time.

    Attributes
    ----------
    cost
        The cost of the flow at the current scale. It is no bound.
    """

    _links: Ints
    _flows: Ints

    def __init__(self, space: Space, tails: Side, heads: Side) -> None:
        self._space, self._finest = space, (tails, heads)
        self._walks = tails.walk(space), heads.walk(space)
        self._dual = (-np.inf, 0.0)  # The best certificate so far.
        self._stride = max(walk[-1] for walk in self._walks) / _COARSEST or 1.0
        if max(tails.depot, heads.depot) > _COARSEST:
            tails, heads = self._gathered(self._stride)
        every_link = np.arange(len(tails.mass) * len(heads.mass) - 1)
        self._solve(tails, heads, every_link, np.zeros(len(heads.mass)), lambda: False)

    def improve(self, stop: Stop, gap: float, max_rounds: int, max_nodes: float = np.inf) -> None:
        """Works down to single places, then until ``cost`` is proven to within ``gap``.

        It goes no finer than about ``max_nodes`` nodes a side.
        """
        with contextlib.suppress(OutOfTime):
            while not self._is_finest(self._tails, self._heads) and self._tails.depot < max_nodes:
                self._reprice(stop, max(gap, _COARSE_GAP), min(max_rounds, _COARSE_ROUNDS))
                self._descend(stop)
            self._reprice(stop, gap, max_rounds)

    @property
    def wants_departures(self) -> bool:
        """Whether one more vehicle from the depot would lower the cost."""
        return bool(self._tail_prices[-1] + self._prices[-1] < -1e-9)

    def matching(self) -> Ints:
        """For each vehicle at the tails, in node order, its position among those at the heads."""
        carries = self._flows > 0
        flows = self._flows[carries]
        by_head = np.argsort(self._links[carries] % len(self._heads.mass), kind="stable")
        arrival = np.empty_like(by_head)
        arrival[by_head] = offsets_of(flows[by_head])[:-1]
        departure = offsets_of(flows)
        return np.repeat(arrival - departure[:-1], flows) + np.arange(departure[-1])

    def certificate(self, stop: Stop) -> tuple[float, float]:
        """``(base, rate)``: no flow with ``n`` departures costs less than ``base + rate n``.

        This is weak duality, with prices that were checked against every link. It holds wherever
        :meth:`improve` stopped, and ``rate`` is not negative.
        """
        if self._dual[0] == -np.inf:
            self._price(*self._finest, self._prices_for(self._finest[1], stop), 1, stop)
        return self._dual

    def _gathered(self, stride: float) -> tuple[Side, Side]:
        (tails, heads), (tail_walk, head_walk) = self._finest, self._walks
        return tails.coarsened(tail_walk, stride), heads.coarsened(head_walk, stride)

    def _is_finest(self, tails: Side, heads: Side) -> bool:
        return tails is self._finest[0] and heads is self._finest[1]

    def _descend(self, stop: Stop) -> None:
        stride = self._stride / _GROWTH
        tails, heads = self._gathered(stride)
        nodes, places = tails.depot + heads.depot, sum(side.depot for side in self._finest)
        if nodes > places / 2 or stride < TOLERANCE:
            tails, heads = self._finest
        prices = self._prices_for(heads, stop)
        # The coarse flow, split among the finer nodes, keeps the sparse problem feasible.
        tail, head = (segment_of(offsets_of(side.mass)) for side in (tails, heads))
        inherited = tail * len(heads.mass) + head[self.matching()]
        links = self._price(tails, heads, prices, _LINKS_PER_NODE, stop)[0]
        self._solve(tails, heads, np.append(inherited, links), prices, stop)
        self._stride = stride

    def _reprice(self, stop: Stop, gap: float, max_rounds: int) -> None:
        """Adds the links that the prices favour and solves again, until the gap is closed."""
        tails, heads = self._tails, self._heads
        for _ in range(max_rounds):
            links, value = self._price(tails, heads, self._prices, _LINKS_PER_NODE, stop)
            if self.cost - value <= gap * abs(self.cost) + 4 * TOLERANCE * tails.mass.sum():
                return
            self._solve(tails, heads, np.append(self._links, links), self._prices, stop, warm=True)

    def _prices_for(self, heads: Side, stop: Stop) -> Floats:
        """Carries the current prices over to other heads."""
        return cheapest(self._space, heads, self._tails, self._tail_prices, 1, stop)[0]

    def _price(
        self, tails: Side, heads: Side, prices: Floats, count: int, stop: Stop
    ) -> tuple[Ints, float]:
        """The links that head prices favour, and the dual value once they are made feasible."""
        if tails.mass[-1]:  # One more departure and return must never pay.
            floor = (prices[:-1] - heads.depot_costs).max()
            prices = np.append(prices[:-1], max(prices[-1], floor))
        tail_prices, tail, head = cheapest(self._space, tails, heads, prices, count, stop)
        prices, more_head, more_tail = cheapest(self._space, heads, tails, tail_prices, count, stop)
        base = (tails.mass[:-1] * tail_prices[:-1]).sum() + (heads.mass[:-1] * prices[:-1]).sum()
        base -= 2 * TOLERANCE * heads.mass.sum()
        value = base + tails.mass[-1] * tail_prices[-1] + heads.mass[-1] * prices[-1]
        if self._is_finest(tails, heads) and value > self._dual[0] + self._dual[1] * tails.mass[-1]:
            self._dual = (float(base), float(max(tail_prices[-1] + prices[-1], 0.0)))
        return np.append(tail, more_tail) * len(heads.mass) + np.append(head, more_head), value

    def _solve(
        self, tails: Side, heads: Side, links: Ints, prices: Floats, stop: Stop, warm: bool = False
    ) -> None:
        """Solves on ``links``, each tail × heads + head, from the current flow if ``warm``."""
        links = np.sort(links)
        links = links[np.diff(links, prepend=-1) > 0]
        tail, head = np.divmod(links, len(heads.mass))
        costs = link_costs(self._space, tails, heads, tail, head)
        flows: Ints = np.zeros(len(links), np.int64)
        if warm:
            flows[np.searchsorted(links, self._links)] = self._flows
        flows, tail_prices, prices = solve_flow(
            tail, head, costs, flows, tails.mass, heads.mass, prices, stop
        )
        self._tails, self._heads = tails, heads
        self._tail_prices, self._prices = tail_prices, prices
        self.cost = float((costs * flows).sum())
        # Keeping the near misses stops the next prices from swinging back.
        reduced = costs - tail_prices[tail] - prices[head]
        kept = flows > 0
        kept[np.argsort(reduced)[: 2 * _LINKS_PER_NODE * len(tails.mass)]] = True
        self._links, self._flows = links[kept], flows[kept]
