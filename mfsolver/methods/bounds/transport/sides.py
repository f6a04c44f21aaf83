"""The two sides of a transport problem, and the cheapest partners across them."""

from dataclasses import dataclass

import numpy as np

from mfsolver.kernels.nearest import build_tree, search
from mfsolver.kernels.space import Space
from mfsolver.model.arrays import Floats, Ints, offsets_of
from mfsolver.runtime.stopping import Stop

_SOURCES_PER_CALL = 10_000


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
        (lanes, places).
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
        surcharges, legs = np.zeros((1, len(places))), space.depot_legs(places, is_heads)
        return cls(places, np.append(mass, at_depot), surcharges, legs, is_heads)

    @property
    def depot(self) -> int:
        return len(self.places)

    def walk(self, space: Space) -> Floats:
        """The distance to each place along the curve, from the first."""
        return np.append(0, np.cumsum(space.distances(self.places[:-1], self.places[1:])))

    def coarsened(self, walk: Floats, stride: float) -> "Side":
        """The places in each ``stride`` of the :meth:`walk`, gathered at their weighted median.

        Going by length, not by count, makes one node of the cloud of fixes around a station.
        """
        firsts = np.flatnonzero(np.diff(np.floor(walk / stride), prepend=-1))
        bounds = np.append(firsts, self.depot)
        before = offsets_of(self.mass)
        middles = np.searchsorted(before, (before[firsts] + before[bounds[1:]]) // 2, "right") - 1
        return Side(
            self.places[middles],
            np.add.reduceat(self.mass, bounds),
            self.surcharges[:, middles],
            self.depot_costs[middles],
            self.is_heads,
        )


def link_costs(space: Space, tails: Side, heads: Side, tail: Ints, head: Ints) -> Floats:
    """The cost of the link from each node in ``tail`` to its node in ``head``."""
    departs, returns = tail == tails.depot, head == heads.depot
    tail, head = np.where(departs, 0, tail), np.where(returns, 0, head)
    surcharge = np.full(len(tail), np.inf)
    for at_tails, at_heads in zip(tails.surcharges, heads.surcharges, strict=True):
        np.minimum(surcharge, at_tails[tail] + at_heads[head], out=surcharge)
    costs = space.distances(tails.places[tail], heads.places[head]) + surcharge
    costs[departs] = heads.depot_costs[head[departs]]
    costs[returns] = tails.depot_costs[tail[returns]]
    return costs


def cheapest(
    space: Space, sources: Side, targets: Side, target_prices: Floats, count: int, stop: Stop
) -> tuple[Floats, Ints, Ints]:
    """Each source's least ``link cost − target price`` over all targets, and the links that vie.

    Returns those minima, then the sources and the targets of about ``count`` links per source.
    """
    num_lanes = len(sources.surcharges)
    count = min(-(-count // num_lanes), targets.depot)
    least = np.full(sources.depot, np.inf)
    partners = np.empty((num_lanes, sources.depot, count), np.int64)
    values = np.empty(partners.shape)
    for lane in range(num_lanes):
        tolls = targets.surcharges[lane] - target_prices[:-1]
        tree = build_tree(space.geometry[0], targets.places, tolls)
        for first in range(0, sources.depot, _SOURCES_PER_CALL):
            if stop():
                raise OutOfTime
            rows = slice(first, first + _SOURCES_PER_CALL)
            query = (sources.places[rows], sources.is_heads)
            out = (partners[lane, rows], values[lane, rows])
            search(space.geometry, tree, targets.places, tolls, *query, *out)
        values[lane] += sources.surcharges[lane][:, None]
        np.minimum(least, values[lane, :, 0], out=least)

    to_depot = sources.depot_costs - target_prices[-1]
    homebound = np.flatnonzero(to_depot <= values[:, :, -1].max(axis=0))
    from_depot = targets.depot_costs - target_prices[:-1]
    outbound = np.argsort(from_depot, kind="stable")[: count + sources.mass[-1]]
    every_source = np.broadcast_to(np.arange(sources.depot)[:, None], partners.shape).ravel()
    return (
        np.append(np.minimum(least, to_depot), from_depot.min()),
        np.concatenate([every_source, homebound, np.full(len(outbound), sources.depot)]),
        np.concatenate([partners.ravel(), np.full(len(homebound), targets.depot), outbound]),
    )
