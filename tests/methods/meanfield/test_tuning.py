"""Fine-tuning: what it gains, and how it spends its time or effort."""

from types import SimpleNamespace

import jax
import numpy as np
import pytest

from mfsolver import InputWarning, Run, generate, solve
from mfsolver.learning.checkpoint import shipped
from mfsolver.methods.meanfield import tuning
from mfsolver.methods.meanfield.control import Policy
from mfsolver.methods.meanfield.policy import tuner
from mfsolver.methods.meanfield.tuning import fine_tune
from mfsolver.runtime import clock
from tests.helpers import uniform
from tests.methods.meanfield.models import finite_model, gap, stage_names


def test_fine_tuning_halves_the_gap():
    model, policy = finite_model(5, seed=2), Policy(shipped("mfvrp"))
    tuned = fine_tune(policy, model, Run(uniform(1), effort=0.1), "limit")
    assert gap(model, tuned) < gap(model, policy.plan(model, None)) / 2


def test_fine_tuning_never_loses():
    instance = generate("finite", 600, seed=1)  # It has the shape that the test above compiled.
    start, tuned = (
        solve(instance, name, refine="none", effort=0.03) for name in ("mfvrp-g", "mfvrp-f")
    )
    assert "fine-tune:limit" in stage_names(tuned)
    assert tuned.cost <= start.cost


def test_a_step_on_the_finite_system_rounds_to_whole_jobs(monkeypatch):
    """The step is traced, which runs all of our code, but not compiled, which would take 8 s."""
    update, to_whole_jobs, roundings = tuner._update, tuner._to_whole_jobs, []

    def trace_only(learner, *arguments):
        jax.eval_shape(update, learner, *arguments)
        return learner, 1.0

    def spy(*arguments):
        roundings.append(arguments)
        return to_whole_jobs(*arguments)

    monkeypatch.setattr(tuner, "_update", trace_only)
    monkeypatch.setattr(tuner, "_to_whole_jobs", spy)
    result = solve(uniform(60), "mfvrp-fd", clusters=3, refine="none", effort=0.001)
    assert "fine-tune:finite" in stage_names(result)
    assert roundings


def test_whole_jobs_stay_within_one_of_the_action_and_pass_its_gradients():
    served = np.random.default_rng(0).dirichlet(np.ones(9)).reshape(3, 3).astype(np.float32)

    def total(served):
        jobs = 50 * tuner._to_whole_jobs(jax.random.key(0), 50, 0, served)
        return jobs.sum(), jobs

    gradients, jobs = jax.device_get(jax.jit(jax.grad(total, has_aux=True))(served))
    assert jobs == pytest.approx(np.round(jobs), abs=1e-4)
    assert np.abs(jobs - 50 * served).max() < 1
    assert jobs.sum() == pytest.approx(50)
    assert gradients == pytest.approx(50)


def test_too_little_time_to_fine_tune_is_reported():
    with pytest.warns(InputWarning, match="used as it is"):
        result = solve(uniform(300), "mfvrp-f", time_limit=1, refine="none")
    assert not any("tune" in stage.name for stage in result.stages)


@pytest.fixture
def progresses(monkeypatch):
    """The progress at each step of a tuner that does nothing, and takes 3 s of the run's clock."""
    seen = []

    def step(key, progress):
        seen.append(progress)

    idle = SimpleNamespace(step=step, plan=lambda: None)
    monkeypatch.setattr(tuning, "_tuner_for", lambda *_, **__: idle)
    monkeypatch.setattr(clock, "now", lambda: 3.0 * len(seen))
    return seen


def test_the_effort_sets_the_number_of_steps(progresses):
    fine_tune(Policy(shipped("mfvrp")), finite_model(3), Run(uniform(1), effort=0.005), "limit")
    assert progresses == pytest.approx([0, 0, 0.4, 0.6, 0.8])


def test_no_step_begins_that_would_overrun_the_time_limit(progresses):
    # Of the 19 s that tuning gets, 16 are left after the step that compiles.
    fine_tune(Policy(shipped("mfvrp")), finite_model(3), Run(uniform(1), time_limit=20), "limit")
    assert progresses == pytest.approx(np.array([0, 0, 3, 6, 9, 12]) / 16)
