"""Greedy routes against a plain loop, and in several calls."""

import numpy as np
import pytest

from mfsolver import solve
from mfsolver.methods.construct import greedy
from mfsolver.runtime.stopping import never
from tests.helpers import uniform


def test_greedy_takes_the_nearest_free_job():
    instance = uniform(200, max_jobs=7)
    free, routes = set(range(200)), []
    pickups, dropoffs = instance.metric.points[instance.jobs.places.T]
    for done in range(200):
        if done % 7 == 0:
            routes.append([])
        here = dropoffs[routes[-1][-1]] if routes[-1] else np.zeros(2)
        routes[-1].append(min(free, key=lambda job, here=here: np.hypot(*(pickups[job] - here))))
        free.remove(routes[-1][-1])
    assert solve(instance, "greedy").routes == routes


@pytest.fixture
def in_one_call(monkeypatch):
    """The jobs in order. Afterwards, a call does only 40 of them."""
    jobs = greedy.nearest_job_routes(uniform(100), never).jobs.tolist()
    monkeypatch.setattr(greedy, "_JOBS_PER_CALL", 40)
    return jobs


def test_looking_at_the_clock_changes_nothing(in_one_call):
    assert greedy.nearest_job_routes(uniform(100), never).jobs.tolist() == in_one_call


def test_a_stop_keeps_what_is_done_and_loses_no_job(in_one_call):
    jobs = greedy.nearest_job_routes(uniform(100), lambda: True).jobs.tolist()
    assert jobs[:40] == in_one_call[:40]
    assert jobs != in_one_call
    assert sorted(jobs) == list(range(100))
