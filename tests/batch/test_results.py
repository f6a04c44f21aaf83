import hashlib
import json
import signal
import subprocess
import sys

import pytest

import mfsolver
from mfsolver import solve_many
from tests.batch.helpers import LIGHT, TRIPS, many, plans_in, summary, wait_for
from tests.io.standard.test_formats import VRP


def test_results_never_land_among_the_instances_or_on_a_strangers_summary(folder, tmp_path):
    with pytest.raises(mfsolver.InputError, match="holds the instances"):
        solve_many(folder, output=folder)
    (tmp_path / "summary.csv").write_text("mine")
    with pytest.raises(mfsolver.InputError, match="not from a batch"):
        solve_many(folder, output=tmp_path)


@pytest.mark.filterwarnings("ignore::mfsolver.InputWarning")
def test_a_rerun_skips_only_what_has_not_changed(folder, tmp_path, threads):
    def solved(**options):
        outcomes = solve_many(folder, output=tmp_path / "out", executor=threads, **options)
        return [outcome.instance for outcome in outcomes if outcome.result]

    assert solved() == ["a.txt", "a.vrp"]
    assert solved() == []
    (folder / "a.vrp").write_text(VRP.replace("3 6 8", "3 7 8"))
    assert solved() == ["a.vrp"]
    (tmp_path / "out" / "a.txt.json").unlink()
    assert solved() == ["a.txt"]
    assert solved(seed=1) == ["a.txt", "a.vrp"]


@pytest.mark.parametrize(
    ("spoiler", "status"), [({"max_wait": 1}, "failed"), ({"capacity": 1}, "infeasible")]
)
def test_a_rerun_without_a_plan_keeps_the_earlier_one_as_stale(tmp_path, threads, spoiler, status):
    folder, output = many(tmp_path, 1), tmp_path / "out"

    def run(**options):
        options = mfsolver.ReadOptions(**options)
        (outcome,) = solve_many(folder, "savings", output=output, executor=threads, options=options)
        return outcome, summary(output)["0.vrp"]

    run()
    plans = plans_in(output)
    for _ in range(2):
        outcome, row = run(**spoiler)
        assert (row["status"], row["solution"], row["stale"]) == (status, "", "0.vrp.json")
        assert plans_in(output) == plans
    outcome, row = run()
    assert (outcome.result, row["solution"], row["stale"]) == (None, "0.vrp.json", "")


def test_each_solution_format_is_written_and_leaves_the_others(cli, tmp_path):
    folder, output = many(tmp_path, 1), tmp_path / "out"
    for kind in ("sol", "parquet"):
        words = ["--output", output, "--backend", LIGHT, "--solution-format", kind]
        assert cli("batch", folder, *words).status == 0
    assert sorted(plans_in(output)) == ["0.vrp.parquet", "0.vrp.sol"]
    assert summary(output)["0.vrp"]["stale"] == "0.vrp.sol"
    assert (output / "0.vrp.parquet").read_bytes().startswith(b"PAR1")
    for name in plans_in(output):
        assert json.loads(cli("check", folder / "0.vrp", output / name, "--json").out)["cost"] == 22


def test_a_folder_of_version_1_is_skipped_where_it_is_finished(tmp_path, threads):
    (records := tmp_path / "out" / ".mfsolver-batch").mkdir(parents=True)
    (records.parent / "0.csv.json").write_bytes(b"the plan")
    record = {
        "format": "mfsolver-batch",
        "version": 1,
        # A new option must leave this as it is for as long as it is unset.
        "fingerprint": "f06822702a42fca90262ae14e904fabb53f62d5ad4fe11c4d626fa3306491ee4",
        "digest": hashlib.sha256(b"the plan").hexdigest(),
        "row": {"instance": "0.csv", "status": "feasible", "cost": 99, "solution": "0.csv.json"},
    }
    (records / "0.csv.json").write_text(json.dumps(record))
    folder = many(tmp_path, 1, TRIPS, ".csv")
    (outcome,) = solve_many(folder, "greedy", output=records.parent, executor=threads)
    assert (outcome.cost, outcome.solution) == (99, "0.csv.json")


def test_a_killed_batch_resumes_with_every_instance_once(cli, tmp_path):
    folder, output = many(tmp_path, 12), tmp_path / "out"
    words = ["batch", folder, "--output", output, "--backend", LIGHT, "--time-limit", 0.1]
    with subprocess.Popen([sys.executable, "-m", "mfsolver", *map(str, words)]) as process:
        wait_for(lambda: len(list(output.glob(".mfsolver-batch/*.json"))) >= 3)
        process.send_signal(signal.SIGKILL)
    finished = {path: path.stat().st_mtime_ns for path in output.glob(".mfsolver-batch/*.json")}
    assert cli(*words).status == 0
    assert all(path.stat().st_mtime_ns == stamp for path, stamp in finished.items())
    assert [json.loads(path.read_text())["cost"] for path in output.glob("*.json")] == [22] * 12
    assert len(summary(output)) == len(list(output.iterdir())) - 2 == 12
