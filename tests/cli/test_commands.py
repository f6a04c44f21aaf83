import json
import signal
import subprocess
import sys

import numpy as np
import pytest

import mfsolver
from mfsolver.cli import solve as solve_command
from tests.conftest import ROOT

SMALL = [ROOT / "instances" / "cities-300.csv", "--depot", "0,0"]
KEYS = (
    "status backend objective cost loaded_distance empty_distance makespan lower_bound gap "
    "empty_gap unit num_vehicles num_jobs unserved assumptions stages seconds"
)


def test_check_agrees_with_solve(cli, tmp_path):
    run = cli("solve", *SMALL, "--effort", 0.1, "--output", tmp_path / "plan.csv", "--json")
    solved = json.loads(run.out)
    checked = json.loads(cli("check", *SMALL, tmp_path / "plan.csv", "--json").out)
    assert run.status == 0
    assert set(KEYS.split()) <= set(solved)
    assert (checked["cost"], checked["violations"]) == (pytest.approx(solved["cost"]), [])

    run = cli("check", *SMALL, tmp_path / "plan.csv", "--max-jobs", 14)
    assert run.status == 1
    assert "has a job count of 15; max_jobs is 14" in run.out


def test_the_summary_shows_the_bound_and_the_assumptions(cli):
    out = cli("solve", *SMALL, "--effort", 0.1).out
    assert "300 jobs on 20 vehicles, by mfvrp" in out
    assert "lower bound" in out
    assert "at most 15 jobs" in out


def test_an_infeasible_instance_exits_with_1(cli, tmp_path):
    run = cli("solve", *SMALL, "--vehicles", 2, "--max-jobs", 15, "--output", tmp_path / "a.csv")
    assert (run.status, list(tmp_path.iterdir())) == (1, [])
    assert "room for 30" in run.out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--output", "no/such/folder.csv"], "there is no folder"),
        (["--output", "plan.xlsx"], "extension must be"),
        (["--output", SMALL[0]], "would overwrite the input"),
    ],
)
def test_an_unwritable_output_is_refused_before_solving(cli, monkeypatch, words, message):
    monkeypatch.setattr(solve_command, "solve", None)
    run = cli("solve", *SMALL, *words)
    assert run.status == 2
    assert message in run.err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--backend", "mfvpr"], "Did you mean 'mfvrp'"),
        (["--time-limit", "-1"], "time_limit is -1"),
        (["--clusters", "0"], "clusters is 0"),
        (["--refine", "greedy"], "cannot refine"),
        (["--backend", "greedy", "--clusters", "3"], "has no"),
    ],
)
def test_bad_options_exit_with_2(cli, words, message):
    run = cli("solve", *SMALL, *words)
    assert run.status == 2
    assert message in run.err


def test_a_negative_depot_is_no_option(cli):
    assert cli("solve", SMALL[0], "--depot", "-0.5,0", "--backend", "greedy").status == 0


def test_ctrl_c_writes_the_best_plan(cli, monkeypatch, tmp_path):
    def solve_until_interrupted(*arguments, **options):
        def press(progress):
            if progress.cost and signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
                signal.raise_signal(signal.SIGINT)

        return mfsolver.solve(*arguments, **{**options, "progress": press})

    monkeypatch.setattr(solve_command, "solve", solve_until_interrupted)
    assert cli("solve", *SMALL, "--time-limit", 3600, "--output", tmp_path / "a.csv").status == 130
    assert cli("check", *SMALL, tmp_path / "a.csv").status == 0


def test_generate_writes_the_papers_uniform_set(cli, tmp_path):
    cli("generate", "uniform", "--jobs", 50, "--seed", 3, "--output", tmp_path / "a.csv")
    expected = np.hstack(list(np.random.default_rng(3).uniform(-1, 1, (2, 50, 2))))
    assert np.array_equal(np.loadtxt(tmp_path / "a.csv", delimiter=",", skiprows=1), expected)


def test_finite_and_cities_have_their_clusters():
    finite, cities = (mfsolver.generate(kind, 2000, clusters=4) for kind in ("finite", "cities"))
    assert len(np.unique(finite.metric.points[1:], axis=0)) == 4
    assert len(np.unique(cities.metric.points[1:].round(1), axis=0)) < 40


def test_importing_the_package_loads_nothing_heavy():
    heavy = "{'jax', 'numba', 'ortools', 'pyvrp', 'sklearn', 'dask', 'pandas', 'duckdb', 'scipy'}"
    imports = "import sys, mfsolver.cli.solve, mfsolver.cli.train; from mfsolver import *"
    code = f"{imports}; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_quiet_runs_and_notebooks_still_show_the_assumptions(cli):
    run = cli("solve", *SMALL, "--backend", "greedy", "--quiet")
    assert (run.out, "assumed: A route has at most 15 jobs" in run.err) == ("", True)
    result = mfsolver.solve(mfsolver.read(SMALL[0]), "greedy")
    assert "A route has at most 15 jobs" in result._repr_html_()


@pytest.mark.parametrize(("name", "start"), [("plan.png", b"\x89PNG"), ("plan.html", b"<!DOC")])
def test_solve_draws_the_plan(cli, tmp_path, name, start):
    assert cli("solve", *SMALL, "--backend", "greedy", "--plot", tmp_path / name).status == 0
    assert (tmp_path / name).read_bytes().startswith(start)
    assert cli("solve", *SMALL, "--plot", tmp_path / "plan.bmp").status == 2
