"""Street networks, and the metric of shortest paths among some of their nodes."""

import itertools
import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mfsolver.errors import InputError, InputWarning, UnsupportedError
from mfsolver.model import arrays
from mfsolver.model.arrays import Floats, Ints
from mfsolver.model.metric import MAX_BLOCK_BYTES, GreatCircle, Metric, Plane, on_globe

MAX_NODES = 2_000_000
_FAR_SNAP_KM, _OFF_MAP_KM = 1.0, 10.0
_STRIP_BYTES = 2**25  # Of Dijkstra's rows over the whole network, at one time.


class RoadNetwork:
    """A directed graph. Of parallel edges only the shortest counts.

    Parameters
    ----------
    nodes
        Their names.
    tails, heads, lengths
        The edges, by position in ``nodes``.
    points
        (nodes, 2) (lat, lon) if ``is_geographic``, or else (x, y).
    roles
        For each node, ``"warehouse"``, ``"destination"`` or anything else. Only training looks.
    """

    def __init__(
        self,
        nodes: ArrayLike,
        tails: ArrayLike,
        heads: ArrayLike,
        lengths: ArrayLike,
        points: ArrayLike | None = None,
        is_geographic: bool = False,
        unit: str | None = None,
        roles: Sequence[str] = (),
    ) -> None:
        names = [str(node) for node in np.asarray(nodes, object)]
        if not 0 < len(names) <= MAX_NODES:
            raise InputError(f"The map has {len(names):,} nodes; give 1 to {MAX_NODES:,}.")
        self._index = {name: position for position, name in enumerate(names)}
        is_whole = all(n.isdecimal() and len(n) < 19 and n == str(int(n)) for n in names)
        self.nodes = np.array(names, np.int64 if is_whole else object)
        lengths = arrays.floats("lengths", lengths, minimum=0)
        ends = [arrays.indices("tails", tails), arrays.indices("heads", heads, lengths.shape)]
        arrays.require(np.less(ends, len(names)), "edges", ends, "there is no such node")
        order = np.argsort(lengths, kind="stable")
        kept = order[np.unique((ends[0] * len(names) + ends[1])[order], return_index=True)[1]]
        kept = kept[ends[0][kept] != ends[1][kept]]
        self.tails, self.heads, self.lengths = ends[0][kept], ends[1][kept], lengths[kept]
        self.kind = GreatCircle if is_geographic else Plane
        self.points = None if points is None else self.kind.checked("points", points)
        self.unit, self.roles = unit, tuple(roles)

    def __len__(self) -> int:
        return len(self.nodes)

    @cached_property
    def adjacency(self) -> Any:
        from scipy.sparse import csr_array

        ends = (self.tails.astype(np.int32), self.heads.astype(np.int32))
        return csr_array((self.lengths, ends), shape=(len(self), len(self)))

    @cached_property
    def core(self) -> Ints:
        """The largest set of nodes that can all reach each other."""
        from scipy.sparse.csgraph import connected_components

        labels = connected_components(self.adjacency, connection="strong")[1]
        return np.flatnonzero(labels == np.bincount(labels).argmax())

    def find(self, names: ArrayLike) -> Ints:
        """Each node's position, or -1. Tables often spell node 4 as 4.0."""
        distinct, inverse = np.unique(np.asarray(names, object).astype(str), return_inverse=True)
        index = self._index
        found = [
            index.get(n, index.get(n.strip().removesuffix(".0"), -1)) for n in distinct.tolist()
        ]
        return np.array(found, np.int64)[inverse]

    def snap(self, points: Floats) -> tuple[Ints, Floats]:
        """The nearest node of the :attr:`core` to each point, and how far away it is."""
        from scipy.spatial import KDTree

        if self.points is None:
            raise InputError("The map's nodes have no x and y, so give stops and depots as nodes.")
        lift = on_globe if self.kind is GreatCircle else np.asarray
        away, nearest = KDTree(lift(self.points[self.core])).query(lift(points), workers=-1)
        return self.core[nearest], away

    def search(self, sources: Ints, with_paths: bool = False) -> Any:
        """Yields each strip of ``sources`` with Dijkstra's distances, or else its predecessors."""
        from scipy.sparse.csgraph import dijkstra

        height = max(_STRIP_BYTES // (8 * len(self)), 1)
        for first in range(0, len(sources), height):
            strip = slice(first, first + height)
            rows = dijkstra(self.adjacency, indices=sources[strip], return_predecessors=with_paths)
            yield strip, rows[1] if with_paths else rows

    def arguments(self) -> dict[str, Any]:
        names = ("nodes", "tails", "heads", "lengths", "points", "unit", "roles")
        return {name: getattr(self, name) for name in names} | {
            "is_geographic": self.kind is GreatCircle
        }


class RoadGraph(Metric):
    """Shortest paths. Place ``p`` is the network's node ``used[p]``. No path means infinity."""

    def __init__(self, network: RoadNetwork | dict[str, Any], used: ArrayLike) -> None:
        self.network = network if isinstance(network, RoadNetwork) else RoadNetwork(**network)
        self.used, self.unit = arrays.indices("used", used), self.network.unit
        arrays.require(self.used < len(self.network), "used", self.used, "there is no such node")
        if (size := 8 * len(self.used) ** 2) > MAX_BLOCK_BYTES:
            raise UnsupportedError(
                f"The paths among {len(self.used):,} nodes in use need {size / 2**30:.1f} GB; the "
                f"limit is {MAX_BLOCK_BYTES >> 30} GB. Split the area, or leave --roads out."
            )

    @property
    def num_places(self) -> int:
        return len(self.used)

    @property
    def has_no_shortcuts(self) -> bool:
        return True

    @cached_property
    def _distances(self) -> Floats:
        table = np.empty((self.num_places, self.num_places))
        for strip, rows in self.network.search(self.used):
            table[strip] = rows[:, self.used]
        return table

    def pairs(self, origins: Ints, destinations: Ints) -> Floats:
        return self._distances[origins, destinations]

    def block(self, origins: Ints, destinations: Ints) -> Floats:
        """Searches need numbers, so here a missing path is merely far longer than any other."""
        table = super().block(origins, destinations)
        if (missing := np.isinf(table)).any():
            table[missing] = 1000 * table.max(where=~missing, initial=1)
        return table

    def paths(self, origins: Ints, destinations: Ints) -> tuple[Ints, Ints]:
        """The network's nodes on each way, without its first, and each way's offset into them."""
        sources, row = np.unique(self.used[origins], return_inverse=True)
        ways, nodes = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
        for strip, before in self.network.search(sources, with_paths=True):
            way = np.flatnonzero((row >= strip.start) & (row < strip.stop))
            node = self.used[destinations[way]]
            while len(way):  # All ways walk back together, one node at a time.
                previous = before[row[way] - strip.start, node]
                ways.append(way := way[previous >= 0])
                nodes.append(node[previous >= 0])
                node = previous[previous >= 0]
        way = np.concatenate(ways)[::-1]
        offsets = arrays.offsets_of(np.bincount(way, minlength=len(origins)))
        return np.concatenate(nodes)[::-1][np.argsort(way, kind="stable")], offsets

    def describe(self, places: Ints) -> dict[str, np.ndarray]:
        return {"node": self.network.nodes[self.used[places]]}

    def positions(self, places: Ints) -> Floats | None:
        network = self.network
        return (
            None
            if network.points is None
            else network.kind(network.points).positions(self.used[places])
        )

    def arguments(self) -> dict[str, Any]:
        return {"network": self.network.arguments(), "used": self.used}


def lay_out_on(
    network: RoadNetwork,
    pickups: ArrayLike,
    dropoffs: ArrayLike,
    depots: Any,
    assumptions: list[str],
) -> tuple[RoadGraph, Ints, Ints]:
    """A metric over trips given as nodes or points, with the (jobs, 2) places and the depots."""
    snaps: list[Floats] = []

    def locate(name: str, places: Any) -> Ints:
        if np.ndim(places) == 2:
            nodes, away = network.snap(network.kind.checked(name, places))
            snaps.append(away)
            if network.kind is GreatCircle and len(away) and np.median(away) > _OFF_MAP_KM:
                raise InputError(
                    f"The {name}, such as {tuple(np.asarray(places)[away.argmax()].tolist())}, lie "
                    f"{np.median(away):,.0f} km from any road. Check the map, and that the order "
                    "is latitude, longitude."
                )
            return nodes
        nodes = network.find(places)
        for at in np.flatnonzero(nodes < 0)[:1]:
            raise InputError(f"{name} names {list(places)[at]!r}, which is no node of the map.")
        return nodes

    ends = [locate("pickups", pickups), locate("dropoffs", dropoffs)]
    if len(ends[0]) != len(ends[1]):
        raise InputError("pickups and dropoffs differ in length; give one of each for every job.")
    if depots is None:
        bases = np.bincount(ends[0], minlength=1).argmax(axis=0, keepdims=True)
        rule = "the busiest pickup"
        if network.points is not None and len(ends[0]):
            bases = network.snap(np.median(network.points[ends[0]], axis=0)[None])[0]
            rule = "the nearest to the median pickup"
        assumptions.append(f"The depot is node {network.nodes[bases[0]]}, {rule} (set --depot).")
    else:
        depots = [depots] if np.isscalar(depots) else depots
        bases = np.array(list(itertools.chain(*(locate("depots", [one]) for one in depots))))
    if sum(map(len, snaps)):
        assumptions.append(_snap_report(network, np.concatenate(snaps)))
    used, places = np.unique(
        np.concatenate([np.column_stack(ends).ravel(), bases]), return_inverse=True
    )
    stops = places[: 2 * len(ends[0])]
    return RoadGraph(network, used), stops.reshape(-1, 2), places[len(stops) :]


def _snap_report(network: RoadNetwork, away: Floats) -> str:
    is_globe = network.kind is GreatCircle
    usual, most = (
        f"{value * 1000:,.0f} m" if is_globe else f"{value:.4g}"
        for value in (np.median(away), away.max())
    )
    if is_globe and (far := np.count_nonzero(away > _FAR_SNAP_KM)):
        message = f"{far:,} points lie up to {most} from any road. Does the map cover the trips?"
        warnings.warn(message, InputWarning, stacklevel=4)
    return (
        "Points are snapped to the nearest node that vehicles can reach and leave: "
        f"by {usual} in the median, and {most} at most."
    )
