"""Street networks, and the metric of shortest paths among some of their nodes."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mfsolver.errors import InputError, UnsupportedError
from mfsolver.model import arrays
from mfsolver.model.arrays import Floats, Ints
from mfsolver.model.metric import (
    DOUBLE_BYTES,
    MAX_BLOCK_BYTES,
    GreatCircle,
    Metric,
    Plane,
    on_globe,
)

MAX_NODES = 2_000_000
_STRIP_BYTES = 2**25  # Of Dijkstra's rows over the whole network, at one time. It bounds memory.
_INT64_DIGITS = 18  # Every whole number with so many digits fits.
_NO_PATH_FACTOR = 1000  # A missing path counts as this many of the longest. A rule of thumb.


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
        self.nodes = np.array(names, np.int64 if all(map(_is_integer, names)) else object)
        lengths = arrays.floats("lengths", lengths, minimum=0)
        tails = arrays.indices("tails", tails)
        heads = arrays.indices("heads", heads, lengths.shape)
        ends = [tails, heads]
        arrays.require(np.less(ends, len(names)), "edges", ends, "there is no such node")
        kept = _shortest_edges(tails, heads, lengths, len(names))
        self.tails, self.heads, self.lengths = tails[kept], heads[kept], lengths[kept]
        self.kind = GreatCircle if is_geographic else Plane
        self.points = None if points is None else self.kind.checked("points", points)
        self.projected = None if projected is None else arrays.points("projected", projected)
        self.unit, self.weight, self.roles = unit, weight, tuple(roles)

    def __len__(self) -> int:
        return len(self.nodes)

    @cached_property
    def adjacency(self) -> Any:
        """The (nodes, nodes) sparse array of the edges' lengths."""
        from scipy.sparse import csr_array

        ends = (self.tails.astype(np.int32), self.heads.astype(np.int32))
        return csr_array((self.lengths, ends), shape=(len(self), len(self)))

    @cached_property
    def core(self) -> Ints:
        """The largest set of nodes that can all reach each other."""
        from scipy.sparse.csgraph import connected_components

        _, labels = connected_components(self.adjacency, connection="strong")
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
        found = [self._position_of(name) for name in distinct.tolist()]
        return np.array(found, np.int64)[inverse]

    def _position_of(self, name: str) -> int:
        if name in self._index:
            return self._index[name]
        return self._index.get(name.strip().removesuffix(".0"), -1)

    def in_space(self, points: Floats) -> Floats:
        """The map's kind of points, where straight lines measure them: in km on the globe."""
        return on_globe(points) if self.kind is GreatCircle else points

    def snap(self, points: Floats) -> tuple[Ints, Floats]:
        """The nearest node of the :attr:`core` to each point, and how far away it is."""
        from scipy.spatial import KDTree

        if self.points is None:
            raise InputError("The map's nodes have no x and y, so give stops and depots as nodes.")
        tree = KDTree(self.in_space(self.points[self.core]))
        away, nearest = tree.query(self.in_space(points), workers=-1)
        return self.core[nearest], away

    def distances_from(self, sources: Ints) -> Iterator[tuple[slice, Floats]]:
        """Each strip of ``sources``, with its (strip, nodes) lengths of shortest paths."""
        from scipy.sparse.csgraph import dijkstra

        for strip in self._strips(len(sources)):
            yield strip, dijkstra(self.adjacency, indices=sources[strip])

    def predecessors_from(self, sources: Ints) -> Iterator[tuple[slice, Ints]]:
        """Likewise the last node but one of each path. It is negative where there is none."""
        from scipy.sparse.csgraph import dijkstra

        for strip in self._strips(len(sources)):
            _, before = dijkstra(self.adjacency, indices=sources[strip], return_predecessors=True)
            yield strip, before

    def _strips(self, num_sources: int) -> list[slice]:
        height = max(_STRIP_BYTES // (DOUBLE_BYTES * len(self)), 1)
        return [slice(first, first + height) for first in range(0, num_sources, height)]

    def arguments(self) -> dict[str, Any]:
        """What the constructor needs to build this network again."""
        return {
            "nodes": self.nodes,
            "tails": self.tails,
            "heads": self.heads,
            "lengths": self.lengths,
            "points": self.points,
            "unit": self.unit,
            "roles": self.roles,
            "weight": self.weight,
            "is_geographic": self.kind is GreatCircle,
            "projected": self.projected,
        }


class RoadGraph(Metric):
    """Shortest paths. Place ``p`` is the network's node ``used[p]``. No path means infinity."""

    def __init__(self, network: RoadNetwork | dict[str, Any], used: ArrayLike) -> None:
        self.network = network if isinstance(network, RoadNetwork) else RoadNetwork(**network)
        self.unit = self.network.unit
        self.used = arrays.indices("used", used)
        arrays.require(self.used < len(self.network), "used", self.used, "there is no such node")
        size = DOUBLE_BYTES * len(self.used) ** 2
        if size > MAX_BLOCK_BYTES:
            raise UnsupportedError(
                f"The paths among {len(self.used):,} nodes in use need {size / 2**30:.1f} GB; the "
                f"limit is {MAX_BLOCK_BYTES / 2**30:g} GB. Split the area, or leave --roads out."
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
        for strip, rows in self.network.distances_from(self.used):
            table[strip] = rows[:, self.used]
        return table

    def pairs(self, origins: Ints, destinations: Ints) -> Floats:
        return self._distances[origins, destinations]

    def block(self, origins: Ints, destinations: Ints) -> Floats:
        """Searches need numbers, so here a missing path is merely far longer than any other."""
        table = super().block(origins, destinations)
        is_missing = np.isinf(table)
        if is_missing.any():
            table[is_missing] = _NO_PATH_FACTOR * table.max(where=~is_missing, initial=1)
        return table

    def paths(self, origins: Ints, destinations: Ints) -> tuple[Ints, Ints]:
        """The network's nodes on each way, without its first, and each way's offset into them."""
        sources, source_of = np.unique(self.used[origins], return_inverse=True)
        # Each step back yields some nodes, and the ways that they are on.
        ways, nodes = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
        for strip, before in self.network.predecessors_from(sources):
            way = np.flatnonzero((source_of >= strip.start) & (source_of < strip.stop))
            node = self.used[destinations[way]]
            while len(way):  # All ways walk back together, and each drops out at its origin.
                previous = before[source_of[way] - strip.start, node]
                goes_on = previous >= 0
                way = way[goes_on]
                ways.append(way)
                nodes.append(node[goes_on])
                node = previous[goes_on]
        # Reversed, each way's nodes are in driving order, and a stable sort keeps them so.
        way, node = np.concatenate(ways)[::-1], np.concatenate(nodes)[::-1]
        offsets = arrays.offsets_of(np.bincount(way, minlength=len(origins)))
        return node[np.argsort(way, kind="stable")], offsets

    def describe(self, places: Ints) -> dict[str, np.ndarray]:
        return {"node": self.network.nodes[self.used[places]]}

    def positions(self, places: Ints) -> Floats | None:
        if self.network.points is None:
            return None
        return self.network.kind(self.network.points).positions(self.used[places])

    def arguments(self) -> dict[str, Any]:
        return {"network": self.network.arguments(), "used": self.used}


def _is_integer(name: str) -> bool:
    """Whether a node's name would come back unchanged from a 64-bit integer."""
    return name.isdecimal() and len(name) <= _INT64_DIGITS and name == str(int(name))


def _shortest_edges(tails: Ints, heads: Ints, lengths: Floats, num_nodes: int) -> Ints:
    """The shortest edge from each node to each other one, by tail and then by head."""
    by_length = np.argsort(lengths, kind="stable")
    _, first_of_pair = np.unique((tails * num_nodes + heads)[by_length], return_index=True)
    shortest = by_length[first_of_pair]
    return shortest[tails[shortest] != heads[shortest]]
