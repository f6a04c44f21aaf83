"""Every run ends, keeps its plan whatever ends it, and leaves nothing behind."""

import gc
import json
import multiprocessing
import os
import signal
import subprocess
import sys
import weakref
from pathlib import Path

import numpy as np
import pytest

import mfsolver
from mfsolver import Anneal, Fleet, Instance, InternalError, solve
from mfsolver.backends import BUILT_IN
from mfsolver.cli import solve as solve_command
from tests.conftest import ROOT
from tests.helpers import uniform

pytestmark = [
    pytest.mark.filterwarnings("ignore::mfsolver.InputWarning"),
    pytest.mark.usefixtures("watchdog"),
]
SMALL = [ROOT / "instances" / "cities-300.csv", "--depot", "0,0"]


def timed(jobs, **options):
    times = np.random.default_rng(0).uniform(0, jobs / 10, jobs)
    return uniform(jobs, earliest=times, latest=times + 1, max_jobs=None, **options)


def fail(*_):
    raise IndexError("off by one")


@pytest.mark.parametrize("vehicles", [1, 3])
def test_ortools_ends_on_a_makespan_with_shifts_and_a_limit_on_duration(vehicles):
    fleet = Fleet(count=vehicles, earliest=0, max_duration=60)
    ends = [(1, 0), (-1, 0)], [(3, 0), (-3, 0)]
    instance = Instance.from_trips(*ends, depots=[(0, 0)], fleet=fleet, objective="makespan")
    assert solve(instance, "ortools").cost == (12 if vehicles == 1 else 6)


def test_ortools_ends_where_it_has_no_move():
    ends, times = ([(1, 0), (2, 0)], [(2, 0), (3, 0)]), {"earliest": [1, 2], "latest": [1, 2]}
    instance = Instance.from_trips(*ends, depots=[(0, 0)], vehicles=1, **times)
    assert solve(instance, "ortools").routes == [[0, 1]]


def test_ortools_frees_its_models():
    def models():
        gc.collect()
        return sum(type(thing).__name__ == "RoutingModel" for thing in gc.get_objects())

    before = models()
    assert solve(timed(10), "ortools", effort=0.1).feasible
    assert models() == before


def test_ortools_plans_many_windows_in_a_process_that_ctrl_c_ends():
    def press(progress):
        if progress.cost and not pressed:
            pressed.append(signal.raise_signal(signal.SIGINT))

    pressed = []
    result = solve(timed(600), "ortools", time_limit=3600, progress=press)
    assert (result.interrupted, result.num_jobs) == (True, 600)
    assert not [child for child in multiprocessing.active_children() if child.daemon]


def test_ortools_can_be_stopped_before_its_first_plan():
    result = solve(timed(4000), "ortools", progress=lambda now: now.seconds > 1)
    assert result.status == "no_solution"


def test_any_number_of_trips_is_split_for_the_makespan_in_no_time():
    instance = uniform(20_000, max_jobs=None, vehicles=500, objective="makespan")
    assert solve(instance, time_limit=0.001).num_vehicles == 500


def test_thousands_of_different_vehicles_get_work_in_no_time():
    rng = np.random.default_rng(0)
    fleet = Fleet(np.arange(2000), count=1, capacity=4, earliest=rng.uniform(-9, -5, 2000))
    instance = timed(5000, fleet=fleet, depots=rng.uniform(-1, 1, (2000, 2)))
    assert solve(instance, time_limit=0.001, allow_unserved=True).num_jobs == 5000


def test_exact_falls_back_on_a_construction_and_says_so():
    result = solve(uniform(12), "exact", time_limit=1e-6)
    stages = [stage.name for stage in result.stages]
    assert (result.status, stages) == ("feasible", ["exact", "savings"])


def test_a_failure_in_a_refinement_carries_the_plan(monkeypatch):
    monkeypatch.setattr(Anneal, "improve", fail)
    with pytest.raises(InternalError, match=r"'anneal' raised IndexError.*a bug") as caught:
        solve(instance := uniform(50))
    assert mfsolver.evaluate(instance, caught.value.result.solution).feasible


def test_a_bug_writes_the_plan_and_is_not_taken_for_bad_input(cli, monkeypatch, tmp_path):
    monkeypatch.setattr(Anneal, "improve", fail)
    run = cli("solve", *SMALL, "--output", tmp_path / "plan.csv")
    assert (run.status, "a bug in mfsolver" in run.err) == (70, True)
    assert cli("check", *SMALL, tmp_path / "plan.csv").status == 0
    monkeypatch.setattr(solve_command, "read_instance", fail)
    assert cli("solve", *SMALL).status == 70


@pytest.mark.parametrize("signals", [["SIGTERM"], ["SIGTERM", "SIGTERM"], ["SIGINT", "SIGINT"]])
def test_a_signal_writes_the_best_plan(cli, monkeypatch, tmp_path, signals):
    def signalled(self, instance, solution, run):
        for name in signals:
            signal.raise_signal(signal.Signals[name])
        assert run.should_stop()

    monkeypatch.setattr(Anneal, "improve", signalled)
    run = cli("solve", *SMALL, "--output", tmp_path / "plan.csv")
    assert run.status == 128 + signal.Signals[signals[0]]
    assert cli("check", *SMALL, tmp_path / "plan.csv").status == 0


def test_the_library_leaves_sigterm_to_its_caller():
    handlers = []
    solve(uniform(5), progress=lambda _: handlers.append(signal.getsignal(signal.SIGTERM)))
    assert set(handlers) == {signal.getsignal(signal.SIGTERM)}


def test_ctrl_c_during_the_import_gives_no_traceback():
    code = """
import runpy, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(
    lambda event, details: event == "import" and details[0] == "numpy" and signal.raise_signal(2)
)
runpy.run_module("mfsolver", run_name="__main__")
"""
    run = subprocess.run([sys.executable, "-c", code, "backends"], capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (130, "Interrupted. Nothing was written.\n")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_a_full_standard_output_is_named_and_costs_no_plan(tmp_path):
    words = ["solve", *SMALL, "--backend", "greedy", "--json", "--output", tmp_path / "plan.json"]
    with Path("/dev/full").open("w") as full:
        run = subprocess.run(
            [sys.executable, "-m", "mfsolver", *words], stdout=full, stderr=subprocess.PIPE
        )
    message = f"error: Cannot write to standard output: {os.strerror(28)}."
    assert (run.returncode, run.stderr.decode().splitlines()[-1]) == (2, message)
    assert json.loads((tmp_path / "plan.json").read_text())["num_jobs"] == 300


@pytest.mark.parametrize(
    "backend", [one.name for one in BUILT_IN if not getattr(one, "tuning", None)]
)
def test_no_backend_keeps_its_run_alive(backend):
    is_makespan = backend in ("matac", "madqn", "glf", "guf")
    options = {"objective": "makespan", "max_jobs": None, "vehicles": 2} if is_makespan else {}
    instance = uniform(8, **options)
    runs = []

    def watch(instance, solution, run):
        runs.append(weakref.ref(run))
        return solution

    solve(instance, backend, effort=0.05, postprocess=watch)
    (run,) = runs
    if run() is not None:  # It may only be in a cycle.
        gc.collect()
    assert run() is None
