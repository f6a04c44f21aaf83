"""The dynamic program, against a brute force that shares no code with it."""

import pytest

from mfsolver import evaluate
from mfsolver.backends.exact import Exact
from mfsolver.methods.exact import optimal_plan, prove_optimum
from mfsolver.model.features import features
from mfsolver.runtime.run import Run
from mfsolver.runtime.stopping import StopReason, never
from tests.brute_force import cheapest_plans
from tests.helpers import uniform
from tests.random_problems import random_case


def test_it_serves_the_most_jobs_and_then_costs_least():
    num_checked = 0
    for seed in range(1000, 1150):
        problem, instance, unit = random_case(seed)
        if not features(instance) <= Exact.features or not instance.fleet.count.any():
            continue
        vehicles_first = problem.objective == "vehicles"
        best = min(
            (-len(jobs), used if vehicles_first else 0, cost)
            for (jobs, used), cost in cheapest_plans(problem).items()
        )
        verdict = evaluate(instance, optimal_plan(instance, never))
        rank = verdict.rank(instance.objective)
        assert {violation.kind for violation in verdict.violations} <= {"missing"}, seed
        assert rank._replace(cost=rank.cost / unit) == pytest.approx(best), seed
        num_checked += 1
    assert num_checked > 50


def test_a_run_that_has_stopped_gets_neither_a_plan_nor_a_proof():
    run = Run(uniform(5))
    run.stop(StopReason.INTERRUPT)
    prove_optimum(run)
    assert (run.best, run.lower_bound) == (None, None)
