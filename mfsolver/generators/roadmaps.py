"""Street maps like those of the MATAC paper, whose own are not published."""

import dataclasses
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mfsolver.errors import InputError
from mfsolver.model import Instance, RoadNetwork, arrays
from mfsolver.model.arrays import Floats, Ints

if TYPE_CHECKING:
    import networkx

NUM_VEHICLES, CAPACITY = 3, 2
_BLOCK = 2.0  # The mean distance between neighbouring crossings, in steps.
_MAX_NODES, _MAX_JOBS = 100_000, 1_000_000


class Roadmap(NamedTuple):
    """Two-way ``edges`` of whole ``lengths``, and the paper's delivery problem on them."""

    points: Floats
    edges: Ints
    lengths: Ints
    warehouses: Ints
    destinations: Ints
    pickups: Ints
    dropoffs: Ints
    starts: Ints

    def network(self) -> RoadNetwork:
        both = np.vstack([self.edges, self.edges[:, ::-1]])
        nodes = np.arange(len(self.points))
        return RoadNetwork(nodes, both[:, 0], both[:, 1], np.tile(self.lengths, 2), self.points)

    def graph(self) -> "networkx.Graph":
        import networkx

        roles = dict.fromkeys(self.warehouses.tolist(), "warehouse")
        roles |= dict.fromkeys(self.destinations.tolist(), "destination")
        graph = networkx.Graph()
        for node, (x, y) in enumerate(self.points.tolist()):
            graph.add_node(node, x=x, y=y, role=roles.get(node, "crossing"))
        rows = np.column_stack([self.edges, self.lengths]).tolist()
        graph.add_weighted_edges_from(rows, weight="length")
        return graph

    def instance(self) -> Instance:
        instance = Instance.from_trips(
            self.pickups,
            self.dropoffs,
            metric=self.network(),
            depots=self.starts,
            vehicles=NUM_VEHICLES,
            capacity=CAPACITY,
            open=True,
            objective="makespan",
            pickup_service=1,
        )
        return dataclasses.replace(instance, name=f"roadmap-{len(self.points)}")


def generate_roadmap(jobs: int, *, seed: int = 0, nodes: int = 30) -> Roadmap:
    """The Gabriel graph of a jittered grid, with some streets closed.

    Each job has a destination of its own while there are enough nodes.
    """
    limits = (
        ("jobs", jobs, 0, _MAX_JOBS),
        ("nodes", nodes, 5, _MAX_NODES),
        ("seed", seed, 0, 2**32),
    )
    for name, value, low, high in limits:
        if arrays.counts(name, value, (), minimum=low) > high:
            raise InputError(f"{name} is {value:,}; the limit is {high:,}.")
    rng, side = np.random.default_rng(seed), int(np.ceil(nodes**0.5))
    cells = np.column_stack(np.divmod(rng.permutation(side**2)[:nodes], side))
    points = np.round(_BLOCK * (cells + rng.uniform(-0.35, 0.35, cells.shape)), 2)
    edges = _streets(points, rng)
    lengths = np.maximum(np.rint(np.linalg.norm(np.subtract(*points[edges.T]), axis=1)), 1)
    num_warehouses = min(round(3 + nodes / 30), nodes // 2)
    warehouses, others = np.split(rng.permutation(nodes), [num_warehouses])
    destinations = others[: max(jobs, 1)]
    return Roadmap(
        points,
        edges,
        lengths.astype(np.int64),
        warehouses,
        destinations,
        pickups=rng.choice(warehouses, jobs),
        dropoffs=np.resize(destinations, jobs),
        starts=rng.choice(nodes, NUM_VEHICLES, replace=False),
    )


def _streets(points: Floats, rng: np.random.Generator) -> Ints:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import minimum_spanning_tree
    from scipy.spatial import Delaunay, KDTree

    sides = Delaunay(points).simplices[:, [[0, 1], [1, 2], [0, 2]]].reshape(-1, 2)
    edges = np.unique(np.sort(sides, axis=1), axis=0)
    ends = points[edges]
    radius = np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1) / 2
    is_clear = KDTree(points).query(ends.mean(axis=1))[0] > radius - 1e-9
    tree = minimum_spanning_tree(coo_array((radius, edges.T.astype(np.int32)), (len(points),) * 2))
    spine = np.sort(np.column_stack(tree.nonzero()), axis=1)  # It keeps the map connected.
    return np.unique(np.vstack([spine, edges[is_clear & (rng.random(len(edges)) < 0.7)]]), axis=0)
