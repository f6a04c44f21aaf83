"""Greedy routes in several calls. `tests/kernels/test_nearest.py` checks each of their steps."""

import pytest

from mfsolver.methods.construct import greedy
from mfsolver.runtime.stopping import never
from tests.helpers import uniform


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
