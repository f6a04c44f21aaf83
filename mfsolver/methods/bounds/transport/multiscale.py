"""Solves transport coarse to fine, on the few links that the current prices favour.

A *link* is one number here: its tail times the number of heads, plus its head.
"""

import contextlib
from typing import NamedTuple

import numpy as np

from mfsolver.kernels.nearest import TOLERANCE
from mfsolver.kernels.space import Space
from mfsolver.methods.bounds.transport.flow import solve_flow
from mfsolver.methods.bounds.transport.sides import OutOfTime, Side, best_offers, link_costs
from mfsolver.model.arrays import Floats, Ints, offsets_of, segment_of
from mfsolver.runtime.stopping import Stop, never

# Rules of thumb. They bear on the time that a gap takes to close, and on no certificate's validity.
_COARSEST = 48  # Nodes a side, solved with every link.
_GROWTH = 2  # In nodes, from one scale to the next. Coarse prices are then a good guess.
_LINKS_PER_NODE = 8  # That one round of pricing adds, from each side.
_KEPT_PER_NODE = 2 * _LINKS_PER_NODE  # From one round to the next, beside those with flow.
_COARSE_ROUNDS, _COARSE_GAP = 10, 0.01  # A coarse scale only has to start the next one.

_ROUNDING = 1e-9  # In a sum of two prices.
_SLACK = 2 * TOLERANCE  # For each vehicle: twice what the search may have missed.


class Certificate(NamedTuple):
    """Prices that were checked against every link, as a line over the number of departures.

    ``rate`` is not negative, so a bound for some departures holds for any more as well.
    """

    base: float
    rate: float

    def bound(self, departures: int) -> float:
        """No flow with that many departures costs less."""
        return self.base + self.rate * departures


class _Scale(NamedTuple):
    """The two sides at one coarseness."""

    tails: Side
    heads: Side

    def link(self, tail: Ints, head: Ints) -> Ints:
        return tail * self.heads.num_nodes + head

    def ends(self, links: Ints) -> tuple[Ints, Ints]:
        return np.divmod(links, self.heads.num_nodes)

    @property
    def num_places(self) -> int:
        return self.tails.num_places + self.heads.num_places


class _ScaleSolution(NamedTuple):
    """The cheapest ``flows`` on some rising ``links`` of a scale, and their prices."""

    scale: _Scale
    links: Ints
    flows: Ints
    tail_prices: Floats
    head_prices: Floats
    cost: float


class _Pricing(NamedTuple):
    """The ``links`` that some prices favour, and what no flow at their scale costs less than."""

    links: Ints
    bound: float


class Transport:
    """The cheapest way to send the vehicles at ``tails`` to ``heads``.

    There is a feasible flow from the start, and :meth:`improve` can be cut short at any time.
    """

    def __init__(self, space: Space, tails: Side, heads: Side) -> None:
        self._space = space
        self._finest = _Scale(tails, heads)
        self._tail_walk, self._head_walk = tails.walk(space), heads.walk(space)
        self._certificate: Certificate | None = None  # The best so far.
        self._stride = max(self._tail_walk[-1], self._head_walk[-1]) / _COARSEST or 1.0
        scale = self._finest
        if max(tails.num_places, heads.num_places) > _COARSEST:
            scale = self._coarsened(self._stride)
        # All links but the last, which would lead from the depot to itself.
        links = np.arange(scale.tails.num_nodes * scale.heads.num_nodes - 1)
        self._solved = _solve(space, scale, links, np.zeros(scale.heads.num_nodes), never)

    @property
    def cost(self) -> float:
        """That of the flow at the current scale. It is no bound."""
        return self._solved.cost

    @property
    def wants_departures(self) -> bool:
        """Whether, by the current prices, one more vehicle from the depot would lower the cost."""
        return bool(self._solved.tail_prices[-1] + self._solved.head_prices[-1] < -_ROUNDING)

    def improve(self, stop: Stop, gap: float, max_rounds: int, max_nodes: float = np.inf) -> None:
        """Works down to single places, then until ``cost`` is proven to within ``gap``.

        It goes no finer than about ``max_nodes`` nodes a side.
        """
        with contextlib.suppress(OutOfTime):
            while self._can_descend(max_nodes):
                self._close_gap(stop, max(gap, _COARSE_GAP), min(max_rounds, _COARSE_ROUNDS))
                self._descend(stop)
            self._close_gap(stop, gap, max_rounds)

    def matching(self) -> Ints:
        """For each vehicle at the tails, in node order, its position among those at the heads.

        A coarse node is a run of places, so the positions mean the same at every scale.
        """
        solved = self._solved
        is_used = solved.flows > 0
        flows = solved.flows[is_used]
        _, heads = solved.scale.ends(solved.links[is_used])
        # Each link's vehicles are consecutive on both sides. These are the first one's positions.
        at_tails = offsets_of(flows)[:-1]
        by_head = np.argsort(heads, kind="stable")
        at_heads = np.empty_like(by_head)
        at_heads[by_head] = offsets_of(flows[by_head])[:-1]
        return np.arange(flows.sum()) + np.repeat(at_heads - at_tails, flows)

    def certificate(self, stop: Stop) -> Certificate:
        """A bound by weak duality, for a transport with as many returns as departures, and some.

        It holds wherever :meth:`improve` stopped. If that was before any prices were checked on
        single places, it checks some, and raises :class:`OutOfTime` on a ``stop``.
        """
        if self._certificate is None:
            self._price(self._finest, self._prices_for(self._finest.heads, stop), 1, stop)
        assert self._certificate is not None
        return self._certificate

    def _coarsened(self, stride: float) -> _Scale:
        return _Scale(
            self._finest.tails.coarsened(self._tail_walk, stride),
            self._finest.heads.coarsened(self._head_walk, stride),
        )

    def _can_descend(self, max_nodes: float) -> bool:
        scale = self._solved.scale
        return scale is not self._finest and scale.tails.num_places < max_nodes

    def _descend(self, stop: Stop) -> None:
        """Solves the next finer scale, from the prices of this one."""
        stride = self._stride / _GROWTH
        scale = self._coarsened(stride)
        if _GROWTH * scale.num_places > self._finest.num_places or stride < TOLERANCE:
            scale = self._finest
        prices = self._prices_for(scale.heads, stop)
        # The coarse flow, split among the finer nodes, keeps the sparse problem feasible.
        tail_of_vehicle = segment_of(offsets_of(scale.tails.mass))
        head_of_vehicle = segment_of(offsets_of(scale.heads.mass))
        inherited = scale.link(tail_of_vehicle, head_of_vehicle[self.matching()])
        favoured = self._price(scale, prices, _LINKS_PER_NODE, stop).links
        self._solved = _solve(self._space, scale, np.append(inherited, favoured), prices, stop)
        self._stride = stride

    def _close_gap(self, stop: Stop, gap: float, max_rounds: int) -> None:
        """Adds the links that the prices favour and solves again, until they prove the cost."""
        scale = self._solved.scale
        unprovable = (
            2 * _SLACK * scale.tails.mass.sum()
        )  # The bound's own slack, and as much again.
        for _ in range(max_rounds):
            last = self._solved
            pricing = self._price(scale, last.head_prices, _LINKS_PER_NODE, stop)
            if last.cost - pricing.bound <= gap * abs(last.cost) + unprovable:
                return
            links = np.append(last.links, pricing.links)
            self._solved = _solve(self._space, scale, links, last.head_prices, stop, start=last)

    def _prices_for(self, heads: Side, stop: Stop) -> Floats:
        """Carries the current prices over to other heads."""
        solved = self._solved
        offers = best_offers(self._space, heads, solved.scale.tails, solved.tail_prices, 1, stop)
        return offers.prices

    def _price(self, scale: _Scale, head_prices: Floats, count: int, stop: Stop) -> _Pricing:
        """Makes any head prices valid: the best tail prices for them, then the best for those.

        On single places, that also gives a certificate.
        """
        tails, heads = scale
        departures, returns = tails.mass[tails.depot], heads.mass[heads.depot]
        if departures > 0:  # One more departure and return must never pay.
            floor = (head_prices[:-1] - heads.depot_costs).max()
            head_prices = np.append(head_prices[:-1], max(head_prices[-1], floor))
        of_tails = best_offers(self._space, tails, heads, head_prices, count, stop)
        of_heads = best_offers(self._space, heads, tails, of_tails.prices, count, stop)

        at_tails = (tails.mass[:-1] * of_tails.prices[:-1]).sum()
        at_heads = (heads.mass[:-1] * of_heads.prices[:-1]).sum()
        base = at_tails + at_heads - _SLACK * heads.mass.sum()
        departure_price, return_price = of_tails.prices[-1], of_heads.prices[-1]
        bound = base + departures * departure_price + returns * return_price
        best = self._certificate
        if scale is self._finest and (best is None or bound > best.bound(departures)):
            rate = max(departure_price + return_price, 0.0)
            self._certificate = Certificate(float(base), float(rate))

        links = np.append(
            scale.link(of_tails.sources, of_tails.targets),
            scale.link(of_heads.targets, of_heads.sources),
        )
        return _Pricing(links, bound)


def _solve(
    space: Space,
    scale: _Scale,
    links: Ints,
    head_prices: Floats,
    stop: Stop,
    start: _ScaleSolution | None = None,
) -> _ScaleSolution:
    """The cheapest flow on ``links``, which may repeat. They include those of a ``start``."""
    tails, heads = scale
    links = np.sort(links)
    links = links[np.diff(links, prepend=-1) > 0]
    tail, head = scale.ends(links)
    costs = link_costs(space, tails, heads, tail, head)
    guess = np.zeros(len(links), np.int64)
    if start is not None:
        guess[np.searchsorted(links, start.links)] = start.flows
    best = solve_flow(tail, head, costs, guess, tails.mass, heads.mass, head_prices, stop)

    # Keeping the near misses stops the next prices from swinging back.
    reduced_costs = costs - best.tail_prices[tail] - best.head_prices[head]
    is_kept = best.flows > 0
    is_kept[np.argsort(reduced_costs)[: _KEPT_PER_NODE * tails.num_nodes]] = True
    return _ScaleSolution(
        scale=scale,
        links=links[is_kept],
        flows=best.flows[is_kept],
        tail_prices=best.tail_prices,
        head_prices=best.head_prices,
        cost=float((costs * best.flows).sum()),
    )
