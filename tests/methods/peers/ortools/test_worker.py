import pytest

from mfsolver import solve
from mfsolver.methods.peers.ortools import driver
from mfsolver.runtime import clock
from tests.methods.peers.test_peers import deliveries

pytestmark = pytest.mark.usefixtures("watchdog")


def test_a_worker_finds_the_plan_that_is_found_without_one(monkeypatch):
    instance = deliveries(30, capacity=30)
    here = solve(instance, "ortools", effort=0.1)
    monkeypatch.setattr(driver, "_OWN_PROCESS_NODES", 0)
    assert solve(instance, "ortools", effort=0.1).routes == here.routes


def test_a_worker_gets_the_time_that_is_left_although_the_clock_has_stood_still(monkeypatch):
    monkeypatch.setattr(clock, "_excused", 1000.0)
    monkeypatch.setattr(driver, "_OWN_PROCESS_NODES", 0)
    result = solve(
        deliveries(30, capacity=30), "ortools", time_limit=100, progress=lambda now: now.cost
    )
    assert result.feasible
