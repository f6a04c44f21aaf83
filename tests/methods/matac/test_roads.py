import itertools
import json

import jax
import jax.numpy as jnp
import networkx
import numpy as np
import pandas
import pytest

import mfsolver
from mfsolver import (
    InputError,
    InputWarning,
    Instance,
    UnsupportedError,
    evaluate,
    read,
    read_roads,
    solve,
)
from mfsolver.generators import generate_roadmap
from mfsolver.methods.matac import arenas, game
from mfsolver.methods.matac.stops import DONE
from mfsolver.model import RoadNetwork
from mfsolver.testing import best_plan
from tests.conftest import ROOT
from tests.gpu import pretend_gpu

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


def cycle_map(folder, length):
    graph = networkx.cycle_graph(4)
    networkx.set_edge_attributes(graph, length, "length")
    networkx.write_graphml(graph, folder / "map.graphml")
    return folder / "map.graphml"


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


def test_a_package_that_was_delivered_cannot_be_loaded_again():
    roads = game.Map(jnp.array([[0, 1], [1, 0]]), jnp.zeros((2, 2)))
    packages, state = game.Packages(jnp.array([0]), jnp.array([1])), game.start(jnp.array([0]), 1)
    may_load = []
    for action in (4, 2, 1, 0):  # Load it, take it to node 1, drive back, and wait.
        may_load.append(bool(game.allowed(roads, packages, state, 1)[0, 4]))
        state = game.step(roads, packages, state, jnp.array([action]), horizon=4)[0]
    assert (may_load, int(state.source[0])) == ([True, False, False, False], 0)


@pytest.mark.parametrize(
    ("lengths", "step_length", "steps"),
    [([0.2, 0.3, 0.9], 1, [1, 1, 1]), ([5, 6.1, 12], 1, [5, 7, 12]), ([5, 6.1, 12], 3, [2, 3, 4])],
)
def test_an_edge_takes_its_weight_rounded_up(lengths, step_length, steps):
    network = RoadNetwork(range(3), [0, 1, 2], [1, 2, 0], lengths)
    assert np.asarray(game.Map.of(network, step_length).steps).max(axis=1).tolist() == steps


def test_edges_too_long_for_the_papers_steps_are_reported(tmp_path):
    options = {"vehicles": 1, "capacity": 1, "map": None}
    path = cycle_map(tmp_path, length=300)
    with pytest.warns(InputWarning, match="A step is 150 long"):
        trainer = arenas.trainer("matac-paper", path, None, 2, 0.1, step_length=None, **options)
    assert trainer.arena.map.steps.max() == 2
    with pytest.raises(InputError, match="such as 150"):
        arenas.trainer("matac-paper", path, None, 2, 0.1, step_length=2, **options)
    # A checkpoint need not state its step length.
    assert arenas.tied_step_length(read_roads(path), {"map": trainer.settings["map"]}) == 150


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


def test_a_reported_delay_moves_the_work_to_another_vehicle():
    """Both vehicles and all pickups are at 0, so the times can be added up by hand."""
    dropoffs = [(3, 0), (0, 3), (-3, 0)]
    rules = {"vehicles": 2, "open": True, "objective": "makespan"}
    instance = Instance.from_trips([(0, 0)] * 3, dropoffs, depots=[(0, 0)], **rules)
    dispatcher = mfsolver.Dispatcher(instance)
    first = dispatcher.decide()
    dispatcher.report(first.vehicle, 100)
    rest = list(iter(dispatcher.decide, None))
    late = [(d.job, d.action, d.time) for d in rest if d.vehicle == first.vehicle]
    assert late == [(first.job, "dropoff", pytest.approx(103))]
    assert [d.time for d in rest if d.vehicle != first.vehicle] == pytest.approx([0, 3, 6, 9])
    for vehicle, time, message in ((2, 1, "no vehicle 2"), (0, -1, "is -1"), (0, np.nan, "is nan")):
        with pytest.raises(InputError, match=message):
            dispatcher.report(vehicle, time)


def test_the_dispatcher_never_sends_a_vehicle_where_no_road_leads():
    rules = {"open": True, "objective": "makespan"}
    instance = read(
        trips(("a", "b"), ("c", "d")), roads=ring(), depots=["e", "a"], vehicles=2, **rules
    )
    assert {d.vehicle for d in iter(mfsolver.Dispatcher(instance).decide, None)} == {1}
    stuck = read(trips(("a", "e"), ("c", "e")), roads=ring(), depots=["a"], vehicles=1, **rules)
    with pytest.raises(UnsupportedError, match="no road"):
        list(iter(mfsolver.Dispatcher(stuck).decide, None))


def test_a_short_run_learns_and_its_checkpoint_is_used(tmp_path):
    with jax.enable_x64(True):
        checkpoint = mfsolver.train("matac", tmp_path / "a.npz", roads=MAP, steps=50, batch=4)
    costs = [entry["cost"] for entry in checkpoint.history]
    assert min(costs) < 0.8 * costs[0]
    instance = read(MAP.with_suffix(".csv"), roads=MAP, depots=[4, 17, 22], **PAPER)
    assert solve(instance, "matac", checkpoint=tmp_path / "a.npz").feasible
    with pytest.raises(InputError, match="holds a matac policy"):
        solve(instance, "madqn", checkpoint=tmp_path / "a.npz")


def test_the_papers_recipe_trains_and_is_tied_to_its_map(tmp_path, monkeypatch):
    path, policy = cycle_map(tmp_path, length=1), tmp_path / "a.npz"
    instance = read(trips((0, 2), (1, 3), (2, 2)), roads=path, depots=[0], **PAPER)
    with jax.enable_x64(True):
        mfsolver.train("matac", policy, recipe="paper", roads=path, steps=2, batch=2)
        result = solve(instance, "matac", checkpoint=policy)
    assert (result.feasible, [stage.name for stage in result.stages]) == (True, ["matac-paper"])
    platforms = pretend_gpu(monkeypatch)
    assert solve(instance, "matac", checkpoint=policy, device="gpu").cost == result.cost
    assert set(platforms) == {"gpu"}
    with pytest.raises(InputError, match="another map"):
        solve(generate_roadmap(3).instance(), "matac", checkpoint=policy)
    cycle_map(tmp_path, length=3)
    with pytest.raises(InputError, match="has changed"):
        mfsolver.train("matac", policy, recipe="paper", steps=3)
