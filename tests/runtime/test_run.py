"""Budgets and stop reasons, on a clock that the test moves."""

from types import SimpleNamespace

import pytest

from mfsolver import Run, StopReason, solve
from mfsolver.runtime import clock
from tests.helpers import uniform


@pytest.fixture
def time(monkeypatch):
    time = SimpleNamespace(now=100.0)
    monkeypatch.setattr(clock, "now", lambda: time.now)
    return time


def test_without_a_limit_a_budget_counts_steps_and_ignores_the_clock(time):
    run = Run(uniform(5), effort=0.5, threads=7)
    budget = run.budget(80, share=0.1, seconds_per_step=1)
    part = budget.part(0.25)
    time.now += 1e6
    budget.spend(4)
    part.spend(5)
    assert (budget.used, part.used) == (4 / 40, 5 / 10)
    assert run.lanes == Run(uniform(5), threads=1).lanes


def test_under_a_limit_a_budget_counts_seconds_from_its_own_start(time):
    run = Run(uniform(5), time_limit=10, effort=0.5, threads=7)
    time.now += 2
    budget = run.budget(80, share=0.5, seconds_per_step=0.125)
    time.now += 1
    part = budget.part(0.5)
    part.spend(1e6)
    time.now += 1
    assert (budget.steps, budget.used, part.used, run.lanes) == (32, 2 / 4, 1 / 2, 7)


def test_a_budget_of_no_time_is_used_up_at_once(time):
    run = Run(uniform(5), time_limit=1)
    time.now += 2
    budget = run.budget(80)
    time.now += 1e-6
    assert budget.used > 1


def test_a_shared_deadline_holds_only_in_its_block(time):
    run = Run(uniform(5), time_limit=8)
    with run.sharing_time(0.25):
        time.now += 2
        assert run.stop_reason is StopReason.TIME_LIMIT
    assert (run.stop_reason, run.remaining) == (None, 6)


def test_a_plan_that_meets_its_bound_is_the_reason_to_stop():
    instance = uniform(5)
    best, run = solve(instance, "exact"), Run(instance)
    run.prove(best.cost)
    assert not run.should_stop()
    run.offer(best.solution)
    assert (run.stop_reason, run.stopped) == (StopReason.OPTIMAL, False)


def test_the_first_reason_stands_but_for_an_interrupt():
    run = Run(uniform(5), progress=lambda _: True)
    assert run.should_stop()
    run.refute("No.")
    assert run.stop_reason is StopReason.CALLBACK
    run.stop(StopReason.INTERRUPT)
    run.stop(StopReason.FAILURE)
    assert run.stop_reason is StopReason.INTERRUPT


@pytest.mark.parametrize(("allows", "reason"), [(False, StopReason.INFEASIBLE), (True, None)])
def test_a_refutation_ends_only_a_run_that_needs_all_jobs(allows, reason):
    run = Run(uniform(5), allows_unserved=allows)
    run.refute("No.")
    assert run.stop_reason is reason
