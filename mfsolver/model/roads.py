"""Street networks, and the metric of shortest paths among some of their nodes."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mfsolver.errors import InputError, UnsupportedError
from mfsolver.model import arrays
from mfsolver.model.arrays import Floats, Ints
from mfsolver.model.metric import MAX_BLOCK_BYTES, GreatCircle, Metric, Plane, on_globe

MAX_NODES = 2_000_000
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
    unit, weight
        The unit of ``lengths``, if it is known, and what the map calls them.
    projected
        (nodes, 2) (x, y), where a geographic map has those as well.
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
        weight: str = "length",
        projected: ArrayLike | None = None,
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
        self.projected = None if projected is None else arrays.points("projected", projected)
        self.unit, self.weight, self.roles = unit, weight, tuple(roles)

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

    @cached_property
    def projection(self) -> "RoadNetwork | None":
        """The same network on its ``projected`` points, if it has any."""
        if self.projected is None:
            return None
        return self.changed(points=self.projected, is_geographic=False, projected=None)

    def changed(self, **changes: Any) -> "RoadNetwork":
        """This network with other values for some of its parameters."""
        return RoadNetwork(**self.arguments() | changes)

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
        names = ("nodes", "tails", "heads", "lengths", "points", "unit", "roles", "weight")
        return {name: getattr(self, name) for name in names} | {
            "is_geographic": self.kind is GreatCircle,
            "projected": self.projected,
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
