"""Street maps: one-way edges, paths, snapping, and the errors that name what is wrong."""

import itertools
import json

import networkx
import numpy as np
import pandas
import pytest

import mfsolver
from mfsolver import InputError, Instance, read, read_roads, solve


def ring():
    """A one-way ring with a parallel edge, a self-loop, and a dead end."""
    graph = networkx.MultiDiGraph(crs="epsg:4326")
    for index, name in enumerate("abcde"):
        graph.add_node(name, x=10 + index / 1000, y=50)
    edges = [
        ("a", "b", 9),
        ("a", "b", 1),
        ("b", "c", 2),
        ("c", "d", 0),
        ("d", "a", 4),
        ("c", "c", 1),
    ]
    graph.add_weighted_edges_from([*edges, ("d", "e", 5)], weight="length")
    return graph


def trips(*pairs):
    return pandas.DataFrame(pairs, columns=["pickup_node", "dropoff_node"])


@pytest.mark.parametrize("backend", ["mfvrp", "pyvrp", "ortools"])
def test_one_way_streets_are_respected(backend, tmp_path):
    result = solve(read(trips(("c", "b")), roads=ring(), depots=["a"]), backend)
    assert (result.cost, result.driven_nodes()) == (14, [list("abcdabcda")])
    result.write(tmp_path / "plan.geojson")
    (line,) = json.loads((tmp_path / "plan.geojson").read_text())["features"]
    assert line["geometry"]["coordinates"][:2] == [[10, 50], [10.001, 50]]
    result.write(tmp_path / "plan.csv")
    assert mfsolver.read_solution(tmp_path / "plan.csv", result.instance).stops.tolist() == [0, 1]


def test_distances_and_paths_agree_with_networkx(data):
    path = data / "roads" / "small_manhattan.graphml"
    network, graph = read_roads(path), networkx.read_graphml(path, force_multigraph=True)
    ends = np.random.default_rng(0).choice(network.nodes[network.core], (2, 20))
    result = solve(Instance.from_trips(*ends, metric=network), "greedy")

    def shortest(tail, head, edges):
        return min(float(edge["length"]) for edge in edges.values())

    loaded = sum(networkx.dijkstra_path_length(graph, str(a), str(b), shortest) for a, b in ends.T)
    steps = [
        map(str, pair) for nodes in result.driven_nodes() for pair in itertools.pairwise(nodes)
    ]
    assert result.loaded_distance == pytest.approx(loaded)
    assert result.cost == pytest.approx(sum(shortest(a, b, graph[a][b]) for a, b in steps))


def test_points_snap_to_nodes_that_can_be_reached_and_left():
    columns = ["pickup_lat", "pickup_lon", "dropoff_lat", "dropoff_lon"]
    instance = read(pandas.DataFrame([(50, 10.001, 50, 10.004)], columns=columns), roads=ring())
    assert instance.metric.describe(instance.jobs.places[0])["node"].tolist() == ["b", "d"]
    assert any("71 m at most" in note for note in instance.assumptions)


def test_a_dead_end_is_named_unless_the_route_may_stay_there():
    table = trips(("a", "b"), ("b", "e"))
    assert (
        "Job 2 cannot be served: it is unreachable"
        in solve(read(table, roads=ring(), depots=["a"])).message
    )
    assert solve(read(table, roads=ring(), depots=["a"], open=True)).cost == 8


def test_bad_maps_and_nodes_are_named():
    with pytest.raises(InputError, match="row 2, column 'dropoff_node': 'z' is no node"):
        read(trips(("a", "b"), ("a", "z")), roads=ring())
    with pytest.raises(InputError, match="--roads"):
        read(trips(("a", "b")))
    for weights, message in (
        ({"length": -1}, "from a to c has the length -1"),
        ({}, "has no 'length'"),
    ):
        graph = ring()
        graph.add_edge("a", "c", **weights)
        with pytest.raises(InputError, match=message):
            read_roads(graph)
