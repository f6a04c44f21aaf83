"""PPO, and the training loop around it."""

from types import SimpleNamespace

import jax
import numpy as np
import pytest

from mfsolver import InputError, LearnedMeanField, generate, solve, train
from mfsolver.methods.meanfield.paper.ppo import generalised_advantages
from tests.methods.meanfield.models import stage_names

QUICK = {"clusters": 2, "batch": 450, "final_batch": 450, "learning_rate": 1e-3}


def test_advantages_are_discounted_sums_of_surprises():
    rewards, values = np.random.default_rng(0).normal(size=(2, 6)).astype(np.float32)
    is_live = np.arange(6) < 4
    steps = SimpleNamespace(reward=rewards * is_live, value=values, is_live=is_live)
    surprises = rewards[:4] + 0.99 * np.append(values[1:4], 0) - values[:4]
    expected = [surprises[t:] @ (0.99 * 0.95) ** np.arange(4 - t) for t in range(4)]
    assert np.asarray(generalised_advantages(steps))[:4] == pytest.approx(expected, abs=1e-5)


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
    assert "policy:untrained" in stage_names(result)


def test_training_never_overwrites_another_file(write):
    with pytest.raises(InputError, match="is no mfvrp checkpoint"):
        train("mfvrp", write("notes"))
