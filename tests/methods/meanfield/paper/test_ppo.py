"""PPO, and the training loop around it."""

from types import SimpleNamespace

import jax
import numpy as np
import pytest

from mfsolver import InputError, LearnedMeanField, generate, solve, train
from mfsolver.learning.checkpoint import load_checkpoint
from mfsolver.methods.meanfield.paper import agent, planner
from mfsolver.methods.meanfield.paper.ppo import generalised_advantages
from tests.methods.meanfield.models import stage_names

QUICK = {"recipe": "paper", "clusters": 2, "batch": 300, "final_batch": 300, "learning_rate": 1e-2}


@pytest.fixture(scope="module", autouse=True)
def small_networks():
    """With a fraction of the paper's units and samples, PPO learns within a dozen updates."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(agent, "_HIDDEN_UNITS", 32)
        patch.setattr(planner, "_MINIBATCH", 150)
        yield


@pytest.fixture
def trained(tmp_path):
    """Once the first test has compiled it, training takes half a second."""
    train("mfvrp", tmp_path / "trained.npz", steps=12, **QUICK)
    return load_checkpoint(tmp_path / "trained.npz", ["mfvrp-paper"])


def test_advantages_are_discounted_sums_of_surprises():
    rewards, values = np.random.default_rng(0).normal(size=(2, 6)).astype(np.float32)
    is_live = np.arange(6) < 4
    steps = SimpleNamespace(reward=rewards * is_live, value=values, is_live=is_live)
    surprises = rewards[:4] + 0.99 * np.append(values[1:4], 0) - values[:4]
    expected = [surprises[t:] @ (0.99 * 0.95) ** np.arange(4 - t) for t in range(4)]
    assert np.asarray(generalised_advantages(steps))[:4] == pytest.approx(expected, abs=1e-5)


def test_ppo_learns(trained):
    assert trained.history[-1]["cost"] < 0.7 * trained.history[0]["cost"]


def test_training_resumes_exactly(trained, tmp_path):
    path = tmp_path / "resumed.npz"
    first = train("mfvrp", path, steps=12, progress=lambda _, step: step == 7, **QUICK)
    with jax.enable_x64(True):
        resumed = train("mfvrp", path, recipe="paper")
    assert (first.step, resumed.step) == (7, 12)
    assert all(map(np.array_equal, trained.state, resumed.state))
    with pytest.raises(InputError, match="holds a run with clusters 2"):
        train("mfvrp", path, recipe="paper", clusters=3)


def test_a_trained_policy_plans_routes(trained):
    instance, path = generate("finite", 1000, clusters=2), trained.path
    sampled = solve(instance, "mfvrp-g", checkpoint=path, refine="none")
    assert {"ppo-policy", "realise:paper"} <= set(stage_names(sampled))
    backend = LearnedMeanField(checkpoint=path, realisation="rounded")
    assert solve(instance, backend, refine="none").cost < sampled.cost
    tuned = solve(instance, "mfvrp-fd", checkpoint=path, refine="none", effort=0.01)
    assert "fine-tune:finite" in stage_names(tuned)
    assert tuned.cost <= sampled.cost
    with pytest.raises(InputError, match="trained for 2 clusters"):
        solve(generate("finite", 300), "mfvrp-g", checkpoint=path, clusters=4)


def test_training_stops_early_without_gains(tmp_path):
    settings = {**QUICK, "learning_rate": 1e-30}
    assert train("mfvrp", tmp_path / "a", steps=30, patience=3, **settings).step == 3
