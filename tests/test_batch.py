import contextlib
import csv
import json
import os
import signal
import subprocess
import sys
import time

import pytest

import mfsolver
from mfsolver import solve_many
from tests.test_formats import SOLOMON, VRP


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "in").mkdir()
    files = {"a.vrp": VRP, "a.txt": SOLOMON, "a.sol": "Route #1: 1\nRoute #2: 2\nRoute #3: 3\n"}
    for name, text in (files | {"=bad.vrp": VRP[:120], "README.md": "Notes"}).items():
        (folder / name).write_text(text)
    return folder


def summary(output):
    with (output / "summary.csv").open() as rows:
        return {row["instance"]: row for row in csv.DictReader(rows)}


def many(tmp_path, count):
    (folder := tmp_path / "many").mkdir()
    for index in range(count):
        (folder / f"{index}.vrp").write_text(VRP)
    return folder


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_each_file_gets_a_row_and_a_bad_one_costs_only_itself(cli, folder, tmp_path):
    run = cli("batch", folder, "--output", output := tmp_path / "out", "--workers", 2)
    rows = summary(output)
    assert run.status == 1
    assert {name: row["status"] for name, row in rows.items()} == {
        "'=bad.vrp": "failed",
        "a.txt": "feasible",
        "a.vrp": "feasible",
    }
    assert f"{folder / '=bad.vrp'}, line" in rows["'=bad.vrp"]["message"]
    assert float(rows["a.vrp"]["best_known_gap"]) == pytest.approx(22 / 32 - 1)
    for name in ("a.txt", "a.vrp"):
        assert cli("check", folder / name, output / rows[name]["solution"]).status == 0


def test_a_rerun_skips_only_what_has_not_changed(folder, tmp_path):
    def solved(**options):
        outcomes = solve_many(folder, output=tmp_path / "out", workers=1, **options)
        return [outcome.instance for outcome in outcomes if outcome.result]

    assert solved() == ["a.txt", "a.vrp"]
    assert solved() == []
    (folder / "a.vrp").write_text(VRP.replace("3 6 8", "3 7 8"))
    assert solved() == ["a.vrp"]
    (tmp_path / "out" / "a.txt.json").unlink()
    assert solved() == ["a.txt"]
    assert solved(seed=1) == ["a.txt", "a.vrp"]


def test_a_worker_that_dies_costs_only_its_instance(folder):
    def crash_on_solomon(instance, solution, run):
        return os._exit(1) if instance.num_jobs == 2 else solution

    paths = [folder / "a.txt", folder / "a.vrp", folder / "a.vrp", folder / "missing.csv"]
    outcomes = solve_many(paths, workers=1, postprocess=crash_on_solomon)
    assert [outcome.cost for outcome in outcomes] == [None, 22, 22, None]
    assert "crashed" in outcomes[0].message
    assert len({outcome.instance for outcome in outcomes}) == 4


def test_a_killed_batch_resumes_with_every_instance_once(cli, tmp_path):
    words = [
        "batch",
        many(tmp_path, 12),
        "--output",
        output := tmp_path / "out",
        "--time-limit",
        0.2,
    ]
    with subprocess.Popen([sys.executable, "-m", "mfsolver", *map(str, words)]) as process:
        wait_for(lambda: len(list(output.glob(".mfsolver-batch/*.json"))) >= 3)
        process.send_signal(signal.SIGKILL)
    finished = {path: path.stat().st_mtime_ns for path in output.glob(".mfsolver-batch/*.json")}
    assert cli(*words).status == 0
    assert all(path.stat().st_mtime_ns == stamp for path, stamp in finished.items())
    assert [json.loads(path.read_text())["cost"] for path in output.glob("*.json")] == [22] * 12
    assert len(summary(output)) == len(list(output.iterdir())) - 2 == 12


def test_a_dask_cluster_finishes_although_a_worker_is_killed(tmp_path):
    pytest.importorskip("distributed")
    with contextlib.ExitStack() as stack:

        def start(*words):
            command = [sys.executable, "-m", *words, "--no-dashboard", "--host", "127.0.0.1"]
            command += ["--scheduler-file", "cluster.json", "--dashboard-address", "127.0.0.1:0"]
            process = stack.enter_context(
                subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL)
            )
            stack.callback(process.kill)
            return process

        start("distributed.cli.dask_scheduler", "--port", "0")
        workers = [
            start("distributed.cli.dask_worker", "--no-nanny", "--nthreads", "1") for _ in "ab"
        ]
        wait_for(
            lambda: (path := tmp_path / "cluster.json").exists() and path.read_text().endswith("}")
        )
        outcomes = solve_many(
            many(tmp_path, 10),
            output=tmp_path / "out",
            scheduler=json.loads((tmp_path / "cluster.json").read_text())["address"],
            workers=2,
            time_limit=0.2,
            progress=lambda outcome, done, total: done == 4 and workers[0].kill(),
        )
    assert [outcome.cost for outcome in outcomes] == [22] * 10


def test_results_never_land_among_the_instances_or_on_a_strangers_summary(folder, tmp_path):
    with pytest.raises(mfsolver.InputError, match="holds the instances"):
        solve_many(folder, output=folder)
    (tmp_path / "summary.csv").write_text("mine")
    with pytest.raises(mfsolver.InputError, match="not from a batch"):
        solve_many(folder, output=tmp_path)
