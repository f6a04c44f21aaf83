"""The two sides of a transport problem, and the cheapest partners across them."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mfsolver.kernels.nearest import build_tree, search
from mfsolver.kernels.space import Space
from mfsolver.model.arrays import Floats, Ints, offsets_of
from mfsolver.runtime.stopping import Stop

_SOURCES_PER_CALL = 10_000  # Between two looks at the clock. A rule of thumb.


class OutOfTime(Exception):
    """The caller's ``stop`` said so. What was finished before it still stands."""


@dataclass(frozen=True)
class Side:
    """*Tails*, where vehicles become free, or *heads*, where they are needed.

    Node ``i`` is at ``places[i]``, and one more node, the last, is the depot. There is no link
    from the depot to itself. Any other link costs its distance plus the least, over the lanes, of
    its two ends' surcharges.

    Attributes
    ----------
    places
        Rising, and so in curve order.
    mass
        (places + 1,) vehicles at each node.
    surcharges
        (lanes, places). A lane is one way to drive every link, such as in one epoch.
    depot_costs
        (places,) the cost of each place's link with the depot, or with the nearest of several.
    """

    places: Ints
    mass: Ints
    surcharges: Floats
    depot_costs: Floats
    is_heads: bool

    @classmethod
    def of(cls, space: Space, places: Ints, at_depot: int, is_heads: bool) -> "Side":
        """One vehicle at each of ``places``, and ``at_depot`` more, with no surcharges."""
        places, mass = np.unique(places, return_counts=True)
        return cls(
            places=places,
            mass=np.append(mass, at_depot),
            surcharges=np.zeros((1, len(places))),
            depot_costs=space.depot_legs(places, outbound=is_heads),
            is_heads=is_heads,
        )

    @property
    def num_places(self) -> int:
        return len(self.places)

    @property
    def num_nodes(self) -> int:
        return len(self.mass)

    @property
    def num_lanes(self) -> int:
        return len(self.surcharges)

    @property
    def depot(self) -> int:
        """The depot's node."""
        return len(self.places)

    def walk(self, space: Space) -> Floats:
        """The distance to each place along the curve, from the first."""
        return np.append(0, np.cumsum(space.distances(self.places[:-1], self.places[1:])))

    def coarsened(self, walk: Floats, stride: float) -> "Side":
        """The places in each ``stride`` of the :meth:`walk`, gathered at their weighted median.

        Going by length, not by count, makes one node of the cloud of fixes around a station.
        """
        firsts = np.flatnonzero(np.diff(np.floor(walk / stride), prepend=-1))
        ends = np.append(firsts[1:], self.depot)
        mass_before = offsets_of(self.mass)
        middle_vehicles = (mass_before[firsts] + mass_before[ends]) // 2
        medians = np.searchsorted(mass_before, middle_vehicles, "right") - 1
        return Side(
            places=self.places[medians],
            mass=np.add.reduceat(self.mass, np.append(firsts, self.depot)),
            surcharges=self.surcharges[:, medians],
            depot_costs=self.depot_costs[medians],
            is_heads=self.is_heads,
        )


class Offers(NamedTuple):
    """What the prices of one side, the targets, mean for the other.

    Attributes
    ----------
    prices
        (source nodes,) the least ``link cost − target price`` over all targets, to within the
        search's tolerance. No higher price would be valid beside those of the targets.
    sources, targets
        The two nodes of each link that is, or comes close to, its source's least.
    """

    prices: Floats
    sources: Ints
    targets: Ints


def link_costs(space: Space, tails: Side, heads: Side, tail: Ints, head: Ints) -> Floats:
    """The cost of the link from each node in ``tail`` to its node in ``head``."""
    departs, returns = tail == tails.depot, head == heads.depot
    # The depot has no place. Any other stands in, until the last lines put that right.
    tail, head = np.where(departs, 0, tail), np.where(returns, 0, head)
    surcharge = np.full(len(tail), np.inf)
    for at_tails, at_heads in zip(tails.surcharges, heads.surcharges, strict=True):
        np.minimum(surcharge, at_tails[tail] + at_heads[head], out=surcharge)
    costs = space.distances(tails.places[tail], heads.places[head]) + surcharge
    costs[departs] = heads.depot_costs[head[departs]]
    costs[returns] = tails.depot_costs[tail[returns]]
    return costs


def best_offers(
    space: Space, sources: Side, targets: Side, target_prices: Floats, count: int, stop: Stop
) -> Offers:
    """Prices every link, and names about ``count`` for each source. A ``stop`` raises."""
    per_lane = min(math.ceil(count / sources.num_lanes), targets.num_places)
    partners, values = _search_lanes(space, sources, targets, target_prices, per_lane, stop)
    owners = np.broadcast_to(np.arange(sources.num_places)[:, None], partners.shape)

    # A place's link with the depot is named if it is as good as any that was found.
    to_depot = sources.depot_costs - target_prices[targets.depot]
    homebound = np.flatnonzero(to_depot <= values[:, :, -1].max(axis=0))
    # The depot may need another partner for each of its vehicles.
    from_depot = targets.depot_costs - target_prices[: targets.depot]
    outbound = np.argsort(from_depot, kind="stable")[: per_lane + sources.mass[sources.depot]]

    at_places = np.minimum(values[:, :, 0].min(axis=0), to_depot)
    return Offers(
        prices=np.append(at_places, from_depot.min()),
        sources=np.concatenate([owners.ravel(), homebound, np.full_like(outbound, sources.depot)]),
        targets=np.concatenate(
            [partners.ravel(), np.full_like(homebound, targets.depot), outbound]
        ),
    )


def _search_lanes(
    space: Space, sources: Side, targets: Side, target_prices: Floats, count: int, stop: Stop
) -> tuple[Ints, Floats]:
    """(lanes, source places, count) the best target places, and their ``link cost − price``."""
    partners = np.empty((sources.num_lanes, sources.num_places, count), np.int64)
    values = np.empty(partners.shape)
    for lane in range(sources.num_lanes):
        tolls = targets.surcharges[lane] - target_prices[: targets.depot]
        tree = build_tree(space.points, targets.places, tolls)
        for first in range(0, sources.num_places, _SOURCES_PER_CALL):
            if stop():
                raise OutOfTime
            rows = slice(first, first + _SOURCES_PER_CALL)
            search(
                space.geometry,
                tree,
                targets.places,
                tolls,
                sources=sources.places[rows],
                inbound=sources.is_heads,
                found=partners[lane, rows],
                values=values[lane, rows],
            )
        values[lane] += sources.surcharges[lane][:, None]
    return partners, values
