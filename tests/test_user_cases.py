"""Situations in which routing tools are known to let their users down."""

import os
import signal
import subprocess
import sys

import numpy as np
import pytest

from mfsolver import InputError, Instance, PluginError, Solution, solve
from mfsolver.runtime import clock
from tests.helpers import uniform

pytestmark = pytest.mark.filterwarnings("ignore::mfsolver.InputWarning")
BACKENDS = ["mfvrp", "anneal", "greedy"]


def test_a_fleet_that_is_too_small_is_proven_so():
    result = solve(uniform(31, vehicles=2))
    assert (result.status, result.stages) == ("infeasible", ())
    assert "room for 30" in result.message
    assert "--vehicles to 3, or --max-jobs to 16" in result.message


def test_idle_vehicles_cost_nothing():
    assert solve(uniform(10, vehicles=5000)).cost == pytest.approx(solve(uniform(10)).cost)


def test_70_000_jobs_between_the_same_two_points():
    ends = np.repeat([[(1, 0)], [(2, 0)]], 70_000, axis=1)
    result = solve(Instance.from_trips(*ends, depots=[(0, 0)], max_jobs=10))
    assert (result.status, result.cost) == ("optimal", 7000 * 22)


def test_one_vehicle_with_one_shared_dropoff():
    pickups = np.random.default_rng(0).uniform(-1, 1, (2000, 2))
    instance = Instance.from_trips(pickups, np.zeros((2000, 2)), depots=[(0, 0)], vehicles=1)
    assert solve(instance, time_limit=2).cost == pytest.approx(2 * np.hypot(*pickups.T).sum())


def test_one_vehicle_for_3000_jobs_is_near_the_bound():
    assert solve(uniform(3000, vehicles=1, max_jobs=None), effort=0.05).empty_gap < 0.1


def test_a_far_district_gets_full_routes_and_counts_in_the_bound():
    points = np.random.default_rng(0).uniform(-1, 1, (2, 450, 2))
    points[:, :150] = points[:, :150] / 10 + (30, 0)
    result = solve(Instance.from_trips(*points, depots=[(0, 0)], max_jobs=15))
    assert sum(min(route) < 150 for route in result.routes) == 10
    assert result.empty_bound > 10 * 2 * 29


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("pickups", "dropoffs", "cost"),
    [
        ([], [], 0),
        ([(3, 4)], [(3, 0)], 12),
        ([(0, 0)], [(3, 4)], 10),
        ([(3, 4)] * 2, [(3, 4)] * 2, 10),
        ([(0, 0)] * 50, [(0, 0)] * 50, 0),
    ],
)
def test_degenerate_jobs_get_the_right_plan(backend, pickups, dropoffs, cost):
    result = solve(Instance.from_trips(pickups, dropoffs, depots=[(0, 0)]), backend)
    assert (result.cost, result.num_jobs) == (pytest.approx(cost), len(pickups))


@pytest.mark.parametrize("backend", BACKENDS)
def test_units_and_origin_do_not_matter(backend):
    lengths = [
        solve(uniform(200, scale=scale, shift=shift), backend, effort=0.2).empty_distance / scale
        for scale, shift in [(1, 0), (1e-4, 0), (1e6, 0), (1, 1e7)]
    ]
    assert max(lengths) < 1.03 * min(lengths)


def test_a_warm_start_is_never_made_worse():
    instance = uniform(300)
    start = solve(instance, effort=0.2)
    assert solve(instance, initial=start, time_limit=0.001).cost <= start.cost


def test_a_warm_start_is_used_or_refused():
    instance = uniform(30)
    with pytest.raises(InputError, match="Job 1 is served more than once"):
        solve(instance, initial=Solution.from_routes(instance, [[0], [0]]))
    with pytest.raises(InputError, match="cannot start from a plan"):
        solve(instance, "greedy", initial=solve(instance, "greedy"))


@pytest.mark.parametrize("option", ["clusterer", "postprocess"])
@pytest.mark.parametrize("answer", [lambda: 1 / 0, lambda: "nonsense", lambda: Solution([], [0])])
def test_a_faulty_plugin_is_named(option, answer):
    def culprit(*_):
        return answer()

    with pytest.raises(PluginError, match="'culprit'"):
        solve(uniform(60), effort=0.01, **{option: culprit})


def test_a_seed_gives_one_plan_whatever_the_threads_and_the_hash_seed():
    code = (
        "import sys, mfsolver as m; print([m.solve(m.generate(kind, 3200), effort=0.05, "
        "threads=int(sys.argv[1])).routes for kind in ('uniform', 'finite')])"
    )
    one, other = (
        subprocess.check_output(
            [sys.executable, "-c", code, number], env={**os.environ, "PYTHONHASHSEED": number}
        )
        for number in "13"
    )
    assert hash(one) == hash(other)


def test_every_stage_looks_at_the_deadline(monkeypatch):
    """On a clock that ticks once a look, the limit is kept however slow the machine is."""
    ticks = iter(range(10**9))
    monkeypatch.setattr(clock, "now", lambda: next(ticks) / 1000)
    result = solve(uniform(20_000), time_limit=1, threads=1)
    assert result.feasible
    assert 0.9 < result.seconds < 1.1


def test_a_progress_callback_sees_the_cost_and_stops_the_run():
    seen = []

    def watch(progress):
        if progress.stage == "anneal":
            seen.append(progress.cost)
        assert len(seen) < 10, "The run went on."
        return bool(seen)

    result = solve(uniform(2000), time_limit=600, progress=watch)
    assert result.cost <= seen[0]


def test_an_error_in_the_callback_is_the_callers_own():
    with pytest.raises(ZeroDivisionError):
        solve(uniform(100), progress=lambda _: 1 / 0)


@pytest.mark.parametrize("stage", ["set-up", "policy", "realise", "anneal"])
def test_ctrl_c_in_any_stage_returns_a_plan(stage):
    pressed = []

    def press(progress):
        if progress.stage == stage and not pressed:
            signal.raise_signal(signal.SIGINT)
        if progress.stage == stage or pressed:
            pressed.append(progress.stage)
        assert pressed.count("anneal") < 10, "The run went on."

    result = solve(uniform(3000), time_limit=600, progress=press)
    assert result.interrupted
    assert result.num_jobs == 3000
