import itertools
import json

import jax.numpy as jnp
import networkx
import numpy as np
import pandas
import pytest

import mfsolver
from mfsolver import InputError, Instance, UnsupportedError, evaluate, read, read_roads, solve
from mfsolver.generators import generate_roadmap
from mfsolver.roadgraph import game
from mfsolver.roadgraph.stops import DONE, WAITING
from mfsolver.testing import best_plan
from tests.conftest import ROOT

MAP = ROOT / "instances" / "map30.graphml"
PAPER = {"vehicles": 3, "capacity": 2, "open": True, "objective": "makespan", "pickup_service": 1}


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
    with pytest.raises(UnsupportedError, match="takes up to 512"):
        game.Map.of(generate_roadmap(1, nodes=600).network())


def test_the_game_takes_whole_steps_and_gives_a_package_to_one_vehicle():
    roads = game.Map(jnp.array([[0, 2], [2, 0]]), jnp.zeros((2, 2)))
    packages, state = (
        game.Packages(jnp.array([0]), jnp.array([1])),
        game.start(jnp.array([0, 0]), 1),
    )
    assert game.allowed(roads, packages, state, 1)[0].tolist() == [True, False, True, False, True]
    story = []
    for actions in ([4, 4], [2, 0], [0, 0]):
        state, rewards = game.step(roads, packages, state, jnp.array(actions), horizon=4)
        story.append(
            (
                int(state.holder[0]),
                rewards.tolist(),
                int(game.allowed(roads, packages, state, 1)[0].sum()),
            )
        )
    assert story == [(0, [0.25, -0.25], 2), (0, [-0.25, -0.25], 1), (DONE, [0.25, -0.25], 2)]
    assert WAITING != DONE


@pytest.mark.parametrize("seed", range(6))
def test_exact_agrees_with_brute_force(seed):
    instance = (
        generate_roadmap(3, seed=seed).instance().under(mfsolver.Rules(vehicles=1 + seed % 3))
    )
    result = solve(instance, "exact")
    assert (result.status, result.cost) == ("optimal", evaluate(instance, best_plan(instance)).cost)


def test_the_shipped_policies_beat_the_rules_on_unseen_maps():
    instances = [generate_roadmap(8, seed=seed).instance() for seed in range(2000, 2030)]

    def mean(backend):
        return np.mean([solve(instance, backend).cost for instance in instances])

    best, rules = mean("exact"), min(mean("glf"), mean("guf"))
    assert mean(mfsolver.Matac(samples=0)) <= min(1.2 * best, 0.83 * rules)
    assert mean(mfsolver.Madqn(samples=0)) <= 0.9 * rules
    assert best <= mean(mfsolver.Matac(samples=64)) <= 1.1 * best


def test_the_policy_takes_other_sizes_and_shared_destinations():
    instance = generate_roadmap(60, seed=1, nodes=40).instance().under(mfsolver.Rules(vehicles=7))
    assert solve(instance, mfsolver.Matac(samples=0)).cost < solve(instance, "glf").cost


def test_single_decisions_add_up_to_the_greedy_rollout():
    instance = generate_roadmap(8, seed=5).instance()
    decisions = list(iter(mfsolver.Dispatcher(instance).decide, None))
    assert len(decisions) == 16
    assert max(d.time for d in decisions) == pytest.approx(
        solve(instance, mfsolver.Matac(samples=0)).cost
    )
    loaded = iter(mfsolver.Dispatcher(instance, on_board={3: 1}).decide, None)
    assert [(d.vehicle, d.action) for d in loaded if d.job == 3] == [(1, "dropoff")]


def test_a_short_run_learns_and_its_checkpoint_is_used(tmp_path):
    checkpoint = mfsolver.train("matac", tmp_path / "a.npz", roads=MAP, steps=50, batch=4)
    costs = [entry["cost"] for entry in checkpoint.history]
    assert min(costs) < 0.8 * costs[0]
    instance = read(MAP.with_suffix(".csv"), roads=MAP, depots=[4, 17, 22], **PAPER)
    assert solve(instance, "matac", checkpoint=tmp_path / "a.npz").feasible
    with pytest.raises(InputError, match="holds a matac policy"):
        solve(instance, "madqn", checkpoint=tmp_path / "a.npz")


def test_the_papers_recipe_trains_and_is_tied_to_its_map(tmp_path):
    graph = networkx.cycle_graph(4)
    networkx.set_edge_attributes(graph, 1, "length")
    networkx.write_graphml(graph, path := tmp_path / "map.graphml")
    mfsolver.train("matac", tmp_path / "a.npz", recipe="paper", roads=path, steps=2, batch=2)
    result = solve(
        read(trips((0, 2), (1, 3)), roads=path, depots=[0], **PAPER),
        "matac",
        checkpoint=tmp_path / "a.npz",
    )
    assert (result.feasible, result.stages[0].name) == (True, "matac-paper")
    with pytest.raises(InputError, match="another map"):
        solve(generate_roadmap(3).instance(), "matac", checkpoint=tmp_path / "a.npz")
