"""The paper's decision process and PPO, and the training loop."""

import jax
import numpy as np
import pytest

from benchmarks.exact import paper_model_optimum
from mfsolver import InputError, LearnedMeanField, generate, solve, train
from mfsolver.meanfield.paper import environment
from mfsolver.meanfield.paper.ppo import Agent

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


def test_ppo_learns_resumes_exactly_and_its_policy_plans_routes(tmp_path, cli):
    whole = train("mfvrp", tmp_path / "a.npz", recipe="paper", steps=30, **QUICK)
    assert min(entry["cost"] for entry in whole.history) < 0.8 * whole.history[0]["cost"]

    path = tmp_path / "b.npz"
    first = train("mfvrp", path, recipe="paper", steps=30, progress=lambda _, n: n == 7, **QUICK)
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
    tuned = solve(instance, "mfvrp-fd", checkpoint=path, refine="none", effort=0.005)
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
