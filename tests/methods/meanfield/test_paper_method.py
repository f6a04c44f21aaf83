"""The paper's decision process and PPO, and the training loop."""

import jax
import numpy as np
import pytest

from benchmarks.exact import paper_model_optimum
from mfsolver import InputError, Instance, LearnedMeanField, Run, generate, solve, train
from mfsolver.kernels.space import Space
from mfsolver.learning.checkpoint import Checkpoint
from mfsolver.methods.meanfield.cells import cluster
from mfsolver.methods.meanfield.clustering import kd_cells
from mfsolver.methods.meanfield.control import Policy
from mfsolver.methods.meanfield.model import FlowPlan, Moves
from mfsolver.methods.meanfield.paper import environment
from mfsolver.methods.meanfield.paper.ppo import Agent
from mfsolver.methods.meanfield.sampling import sample_routes
from tests.gpu import pretend_gpu

KEY = jax.random.key(0)
QUICK = {"clusters": 2, "batch": 450, "final_batch": 450, "learning_rate": 1e-3}


def episode(seed, vehicles=None, agent=Agent(3)):  # noqa: B008
    key = jax.random.key(seed)
    start = environment.random_start(key, 3)
    return agent.episode(agent.initial_weights(KEY), start, key, True, vehicles)


def test_one_step_matches_the_equations_by_hand():
    distances = np.array([[0, 3, 1], [3, 0, 2], [1, 2, 0]], np.float32)
    state = environment.reset(distances, np.array([[0, 0.95], [0.05, 0]]))
    state = state._replace(vehicles=np.array([0.5, 0.5, 0]))
    state, reward = environment.step(state, np.array([[0, 1, 0], [1, 0, 0], [0, 0, 1.0]]))
    assert np.asarray(state.waiting[:2, :2]) == pytest.approx(np.array([[0, 0.85], [0, 0]]))
    assert reward == pytest.approx(50 * 0.15 - 3)


@pytest.mark.parametrize("vehicles", [None, 40])
def test_vehicles_are_conserved_and_jobs_only_shrink(vehicles):
    states = episode(1, vehicles)[1].state
    assert np.asarray(states.vehicles.sum(axis=1)) == pytest.approx(1, abs=1e-5)
    assert (np.diff(states.waiting, axis=0) <= 0).all()
    assert states.waiting.min() >= 0


def test_the_finite_system_converges_like_one_over_root_n():
    def error(vehicles):
        pairs = [(episode(seed)[1].state, episode(seed, vehicles)[1].state) for seed in range(8)]
        return np.mean([np.abs(a.vehicles - b.vehicles)[:6].mean() for a, b in pairs])

    assert 6 < error(100) / error(10_000) < 16


def test_the_rank_one_action_has_equal_rows():
    moves = episode(0, agent=Agent(3, rank_one=True))[1].moves
    assert (moves == moves[:, :1]).all()


def test_no_episode_beats_the_linear_program():
    distances = np.array([[0, 1, 1], [1, 0, 1], [1, 1, 0]], np.float32)
    demand = np.array([[0, 0.5, 0], [0.5, 0, 0], [0, 0, 0]])
    assert paper_model_optimum(distances, demand, 5, 15) == pytest.approx(5 + 2 * 5 / 14)
    for seed in range(5):
        last, steps = jax.device_get(episode(seed))
        best = paper_model_optimum(last.distances, steps.state.waiting[0], 5, 15)
        assert environment.total_distance(last) >= best


def scripted(moves):
    """A policy that always plays the matrix ``moves``."""
    size = len(moves) - 1
    blank = jax.eval_shape(Agent(size).initial_weights, KEY)
    weights = {name: np.zeros(array.shape, np.float32) for name, array in blank.items()}
    weights["params/Dense_2/bias"] = np.log(np.ravel(moves) + 1e-12).astype(np.float32)
    return Checkpoint("mfvrp-paper", {"clusters": size, "rank_one": False}, weights, step=1)


def shuttles(num_jobs, max_jobs=15):
    """Trips from one place to another, and their two cells."""
    ends = np.full((2, num_jobs, 2), [[[1, 0]], [[2, 0]]])
    instance = Instance.from_trips(*ends, depots=[(0, 0)], max_jobs=max_jobs)
    return instance, cluster(instance, kd_cells, 2, 0)


def test_with_a_spare_cluster_vehicles_still_leave_by_the_depots_row(monkeypatch):
    spare_row, depot_row = [0, 1, 0, 0], [0.75, 0, 0.25, 0]
    checkpoint = scripted([[0, 1, 0, 0], [1, 0, 0, 0], spare_row, depot_row])
    model = shuttles(60)[1].model
    chances = Policy(checkpoint).plan(model, None).moves.chances
    # Those that went to the spare cluster are at the depot, and then follow that cluster's row.
    assert chances[:2, -1] == pytest.approx(np.array([[0.75, 0, 0.25], [0, 1, 0]]), abs=1e-6)
    platforms = pretend_gpu(monkeypatch)
    assert Policy(checkpoint, "gpu").plan(model, None).moves.chances == pytest.approx(chances)
    assert set(platforms) == {"gpu"}


@pytest.mark.parametrize("max_jobs", [4, 40])
def test_an_episode_lasts_as_many_epochs_as_a_route_may_have_jobs(max_jobs):
    idle = Policy(scripted(np.eye(3)))
    assert len(idle.plan(shuttles(60, max_jobs)[1].model, None).moves.chances) == max_jobs


def test_fine_tuning_has_the_papers_settings(monkeypatch):
    updates = []

    def update(agent, learner, key, rate, minibatch, *_):
        updates.append((rate, minibatch))
        return learner

    monkeypatch.setattr(Agent, "update", update)
    instance, cells = shuttles(60, max_jobs=4)
    Policy(scripted(np.eye(3))).fine_tuned(cells.model, Run(instance, effort=0.2), "limit")
    rates, minibatches = np.transpose(updates)
    assert set(minibatches) == {10_000}
    assert rates[0] == 3e-5 and rates[-1] < 3e-6 and (np.diff(rates) <= 0).all()


def test_every_vehicle_has_the_same_chance_at_a_job_that_all_want():
    instance, cells = shuttles(1)
    chances = np.eye(3)[[[cells.model.origins[0]] * 3, [cells.model.destinations[0]] * 3]]
    plan = FlowPlan(np.ones((1, 1)), moves=Moves(chances, np.ones(2, bool), num_vehicles=4))
    space, rng = Space.of(instance), np.random.default_rng(0)
    winners = [np.diff(sample_routes(space, cells, plan, rng).offsets).argmax() for _ in range(400)]
    assert np.bincount(winners, minlength=4) == pytest.approx([100] * 4, abs=30)


def test_ppo_learns_resumes_exactly_and_its_policy_plans_routes(tmp_path, cli):
    whole = train("mfvrp", tmp_path / "a.npz", recipe="paper", steps=30, **QUICK)
    assert min(entry["cost"] for entry in whole.history) < 0.8 * whole.history[0]["cost"]

    path = tmp_path / "b.npz"
    first = train("mfvrp", path, recipe="paper", steps=30, progress=lambda _, n: n == 7, **QUICK)
    with jax.enable_x64(True):
        resumed = train("mfvrp", path, recipe="paper")
    assert (first.step, resumed.step) == (7, 30)
    assert all(map(np.array_equal, whole.state, resumed.state))
    with pytest.raises(InputError, match="holds a run with clusters 2"):
        train("mfvrp", path, recipe="paper", clusters=3)

    instance = generate("finite", 1000, clusters=2)
    sampled = solve(instance, "mfvrp-g", checkpoint=path, refine="none")
    assert {"ppo-policy", "realise:paper"} <= {stage.name for stage in sampled.stages}
    rounded = solve(
        instance, LearnedMeanField(checkpoint=path, realisation="rounded"), refine="none"
    )
    assert rounded.cost < sampled.cost
    tuned = solve(instance, "mfvrp-fd", checkpoint=path, refine="none", effort=0.01)
    assert tuned.cost <= sampled.cost
    with pytest.raises(InputError, match="trained for 2 clusters"):
        solve(generate("finite", 300), "mfvrp-g", checkpoint=path, clusters=4)


def test_training_stops_early_without_gains(tmp_path):
    settings = {**QUICK, "learning_rate": 1e-30}
    assert (
        train("mfvrp", tmp_path / "a", recipe="paper", steps=30, patience=3, **settings).step == 3
    )


def test_untrained_weights_are_called_untrained(tmp_path, cli):
    run = cli(
        "train", "mfvrp", "--steps", 0, "--output", tmp_path / "a", "--plot", tmp_path / "a.svg"
    )
    assert (run.status, "on cpu" in run.out or "on gpu" in run.out) == (0, True)
    result = solve(generate("finite", 300), "mfvrp-g", checkpoint=tmp_path / "a", refine="none")
    assert "policy:untrained" in [stage.name for stage in result.stages]


def test_training_never_overwrites_another_file(write):
    with pytest.raises(InputError, match="is no mfvrp checkpoint"):
        train("mfvrp", write("notes"))
