"""Street maps like those of the MATAC paper, whose own are not published."""

import dataclasses
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mfsolver.generators.arguments import MAX_SEED, count_within
from mfsolver.model import Instance, RoadNetwork
from mfsolver.model.arrays import Floats, Ints

if TYPE_CHECKING:
    import networkx

# The paper's problem.
NUM_VEHICLES = 3
CAPACITY = 2
PICKUP_STEPS = 1

_MIN_NODES, _MAX_NODES = 5, 100_000
_MAX_JOBS = 1_000_000

# Rules of thumb for a map that looks like a town's. The shipped policies were trained on these.
_BLOCK = 2.0  # The mean distance between neighbouring crossings, in steps.
_JITTER = 0.35  # Blocks. Below a half, no two crossings can meet.
_OPEN_SHARE = 0.7  # Of the streets that the map does not need to stay connected.
_MIN_WAREHOUSES, _NODES_PER_EXTRA_WAREHOUSE = 3, 30
_DECIMALS = 2  # Of the positions, so that a file of them is easy to read.
_ROUNDING = 1e-9  # Steps.


class Roadmap(NamedTuple):
    """Two-way streets, and the paper's delivery problem on them.

    Attributes
    ----------
    points
        (nodes, 2) positions.
    edges, lengths
        (streets, 2) nodes, and each street's whole number of steps.
    warehouses, destinations
        The nodes at which jobs may begin, and those at which they end.
    pickups, dropoffs, starts
        The nodes of each job, and of each vehicle.
    """

    points: Floats
    edges: Ints
    lengths: Ints
    warehouses: Ints
    destinations: Ints
    pickups: Ints
    dropoffs: Ints
    starts: Ints

    def network(self) -> RoadNetwork:
        tails, heads = np.vstack([self.edges, self.edges[:, ::-1]]).T
        nodes = np.arange(len(self.points))
        return RoadNetwork(nodes, tails, heads, np.tile(self.lengths, 2), self.points)

    def graph(self) -> "networkx.Graph":
        """The map alone, with each node's role."""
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
            pickup_service=PICKUP_STEPS,
        )
        return dataclasses.replace(instance, name=f"roadmap-{len(self.points)}")


def generate_roadmap(jobs: int, *, seed: int = 0, nodes: int = 30) -> Roadmap:
    """The Gabriel graph of a jittered grid, with some streets closed.

    Each job has a destination of its own while there are enough nodes.
    """
    jobs = count_within("jobs", jobs, 0, _MAX_JOBS)
    nodes = count_within("nodes", nodes, _MIN_NODES, _MAX_NODES)
    rng = np.random.default_rng(count_within("seed", seed, 0, MAX_SEED))

    points = _crossings(nodes, rng)
    edges = _streets(points, rng)
    num_warehouses = min(round(_MIN_WAREHOUSES + nodes / _NODES_PER_EXTRA_WAREHOUSE), nodes // 2)
    warehouses, others = np.split(rng.permutation(nodes), [num_warehouses])
    destinations = others[: max(jobs, 1)]
    return Roadmap(
        points=points,
        edges=edges,
        lengths=np.maximum(np.rint(_lengths(points, edges)), 1).astype(np.int64),
        warehouses=warehouses,
        destinations=destinations,
        pickups=rng.choice(warehouses, jobs),
        dropoffs=np.resize(destinations, jobs),
        starts=rng.choice(nodes, NUM_VEHICLES, replace=False),
    )


def _crossings(count: int, rng: np.random.Generator) -> Floats:
    """Random corners of the smallest square grid that has enough, each moved a little."""
    side = int(np.ceil(count**0.5))
    corners = np.column_stack(np.divmod(rng.permutation(side**2)[:count], side))
    return np.round(_BLOCK * (corners + rng.uniform(-_JITTER, _JITTER, corners.shape)), _DECIMALS)


def _streets(points: Floats, rng: np.random.Generator) -> Ints:
    """(streets, 2) a spanning tree, which keeps the map connected, and most of the Gabriel graph.

    An edge is in that graph if the circle on it holds no other point. Both lie within the Delaunay
    triangulation.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import minimum_spanning_tree
    from scipy.spatial import Delaunay, KDTree

    sides = Delaunay(points).simplices[:, [[0, 1], [1, 2], [0, 2]]].reshape(-1, 2)
    edges = np.unique(np.sort(sides, axis=1), axis=0)
    radii = _lengths(points, edges) / 2
    clearances, _ = KDTree(points).query(points[edges].mean(axis=1))
    is_gabriel = clearances > radii - _ROUNDING
    is_open = rng.random(len(edges)) < _OPEN_SHARE

    graph = coo_array((radii, edges.T.astype(np.int32)), shape=(len(points), len(points)))
    tree = np.sort(np.column_stack(minimum_spanning_tree(graph).nonzero()), axis=1)
    return np.unique(np.vstack([tree, edges[is_gabriel & is_open]]), axis=0)


def _lengths(points: Floats, edges: Ints) -> Floats:
    return np.linalg.norm(points[edges[:, 0]] - points[edges[:, 1]], axis=1)
