import contextlib
import csv
import hashlib
import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import mfsolver
from mfsolver import InputWarning, Registry, hookimpl, solve_many
from mfsolver.errors import alert
from tests.io.standard.test_formats import SOLOMON, VRP

TRIPS = "pickup_x,pickup_y,dropoff_x,dropoff_y\n3,4,6,8\n"


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "in").mkdir()
    files = {"a.vrp": VRP, "a.txt": SOLOMON, "a.sol": "Route #1: 1\nRoute #2: 2\nRoute #3: 3\n"}
    for name, text in (files | {"=bad.vrp": VRP[:120], "README.md": "Notes"}).items():
        (folder / name).write_text(text)
    return folder


@pytest.fixture
def threads():
    with ThreadPoolExecutor(3) as executor:
        yield executor


def summary(output):
    with (output / "summary.csv").open() as rows:
        return {row["instance"]: row for row in csv.DictReader(rows)}


def many(tmp_path, count, text=VRP, suffix=".vrp"):
    (folder := tmp_path / "many").mkdir()
    for index in range(count):
        (folder / f"{index}{suffix}").write_text(text)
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


@pytest.mark.filterwarnings("ignore::mfsolver.InputWarning")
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


def plans_in(output):
    return {path.name: path.read_bytes() for path in output.glob("*.vrp.*")}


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
        words = ["--output", output, "--backend", "savings", "--solution-format", kind]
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


def test_a_plan_from_before_a_failure_is_kept_beside_the_finished_one(
    tmp_path, threads, monkeypatch
):
    def fail_late(instance, **settings):
        error = mfsolver.MfsolverError("The refinement broke.")
        error.result = mfsolver.solve(instance, "savings")
        raise error

    folder, output = many(tmp_path, 1), tmp_path / "out"
    solve_many(folder, "savings", output=output, executor=threads)
    finished = plans_in(output)["0.vrp.json"]
    monkeypatch.setattr("mfsolver.batch.tasks.solve", fail_late)
    (outcome,) = solve_many(folder, "savings", output=output, executor=threads, seed=1)
    assert (outcome.status, outcome.message) == ("failed", "The refinement broke.")
    assert json.loads(plans_in(output)[outcome.solution])["cost"] == outcome.cost == 22
    assert plans_in(output)["0.vrp.json"] == finished


def has_processes(group):
    try:
        os.killpg(group, 0)
    except ProcessLookupError:
        return False
    stats = (
        path.read_text().rpartition(")")[2].split() for path in Path("/proc").glob("[0-9]*/stat")
    )
    with contextlib.suppress(OSError):  # A process has ended meanwhile, so look again.
        return any(int(pgid) == group and state != "Z" for state, _, pgid, *_ in stats)
    return True


@pytest.mark.parametrize(
    ("number", "send"),
    [(signal.SIGINT, os.killpg), (signal.SIGTERM, os.kill), (signal.SIGTERM, os.killpg)],
)
def test_a_signal_keeps_what_is_finished_and_leaves_no_worker(tmp_path, number, send):
    words = ["batch", many(tmp_path, 30), "--output", output := tmp_path / "out", "--workers", 1]
    command = [sys.executable, "-m", "mfsolver", *map(str, words), "--time-limit", "0.3"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as process:
        wait_for(lambda: list(output.glob(".mfsolver-batch/*.json")))
        send(process.pid, number)
        errors = process.communicate(timeout=30)[1].decode()
    assert (process.returncode, "Traceback" in errors) == (128 + number, False)
    rows = summary(output).values()
    assert {row["status"] for row in rows} == {"feasible", "pending"}
    assert {row["solution"] for row in rows} - {""} == set(plans_in(output))
    wait_for(lambda: not has_processes(process.pid))


def test_a_stopped_rerun_still_lists_what_was_finished(tmp_path, threads):
    def interrupt(*_):
        raise KeyboardInterrupt

    folder, output = many(tmp_path, 3), tmp_path / "out"
    solve_many(folder, "savings", output=output, executor=threads)
    (folder / "1.vrp").write_text(VRP.replace("3 6 8", "3 7 8"))
    with pytest.raises(KeyboardInterrupt):
        solve_many(folder, "savings", output=output, executor=threads, progress=interrupt)
    rows = [(row["status"], row["stale"]) for row in summary(output).values()]
    assert rows == [("feasible", ""), ("pending", "1.vrp.json"), ("feasible", "")]


def test_threads_get_their_own_warnings_and_the_caller_gets_all(tmp_path, threads):
    def remark(instance, solution, run):
        if together.wait(timeout=60) == 0:
            warnings.simplefilter("ignore")  # As a library may, for all threads.
        together.wait(timeout=60)
        alert(f"Solved {instance.name}.")  # As mfsolver warns, and below as a plugin does.
        if together.wait(timeout=60) == 0:
            warnings.simplefilter("always")
        together.wait(timeout=60)
        warnings.warn("The same for all.", InputWarning, stacklevel=1)
        return solution

    together, folder = threading.Barrier(3), many(tmp_path, 3, TRIPS + ",1,2,3\n", ".csv")
    with pytest.warns(InputWarning) as caught:
        outcomes = solve_many(folder, "greedy", executor=threads, workers=3, postprocess=remark)
    for outcome in outcomes:
        assert outcome.message.startswith(f"{folder / outcome.instance}: 1 of 2 rows")
        assert outcome.message.endswith(f"Solved {outcome.instance}. The same for all.")
        assert f"{outcome.instance}: {outcome.message}" in [str(one.message) for one in caught]


def test_a_quiet_batch_tells_its_warnings_and_assumptions_also_when_it_skips(cli, tmp_path):
    folder, output = many(tmp_path, 2, TRIPS + ",1,2,3\n", ".csv"), tmp_path / "out"
    for _ in range(2):
        run = cli(
            "batch", folder, "--output", output, "--quiet", "--backend", "greedy", "--workers", 1
        )
        assert (run.out, run.err.count("1 of 2 rows cannot be routed")) == ("", 2)
        assert "assumed for 0.csv and 1 more: The depot is the median pickup, 3,4" in run.err
        assert "The fleet is unlimited" in summary(output)["1.csv"]["assumptions"]


def test_an_executor_gets_no_unused_column(tmp_path, write):
    class Recording(ThreadPoolExecutor):
        def submit(self, function, task):
            sent.append(pickle.dumps(task))
            return super().submit(function, task)

    sent, folder = [], many(tmp_path, 1, "rider," + TRIPS.replace("\n3", "\nAda Byron,3"), ".csv")
    options = mfsolver.ReadOptions(fleet=write("x,y,phone\n0,0,555-0100\n", "fleet.csv"))
    with Recording(1) as executor:
        (outcome,) = solve_many(folder, executor=executor, options=options)
    assert outcome.cost == 20
    assert b"Ada Byron" not in sent[0]
    assert b"555-0100" not in sent[0]


def test_the_time_limit_covers_reading(tmp_path, threads, monkeypatch):
    class Slow:
        @hookimpl
        def mfsolver_readers(self):
            return {"slow": lambda path, options: time.sleep(0.3) or mfsolver.read(path)}

    def solve(instance, time_limit, **_):
        limits.append(time_limit)
        return mfsolver.solve(instance, "savings")

    limits, registry = [], Registry()
    registry.register(Slow())
    monkeypatch.setattr("mfsolver.batch.tasks.solve", solve)
    options = {"format": "slow", "registry": registry, "time_limit": 60, "executor": threads}
    (outcome,) = solve_many(many(tmp_path, 1), **options)
    assert 30 < limits[0] <= 59.7
    assert outcome.seconds >= 0.3


def test_a_full_disk_is_named(tmp_path, threads, monkeypatch):
    def fill_the_disk(*_):
        raise OSError(28, "No space left on device")

    folder = many(tmp_path, 1)
    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    (outcome,) = solve_many(folder, executor=threads)
    assert outcome.message.startswith(
        f"Cannot write a temporary copy of {folder / '0.vrp'}: No space left on device."
    )


def test_a_cluster_is_reached_over_tls_with_dasks_own_settings(tmp_path):
    dask, distributed = pytest.importorskip("dask"), pytest.importorskip("distributed")
    if not shutil.which("openssl"):
        pytest.skip("openssl is not on the PATH")
    key, cert = str(tmp_path / "key.pem"), str(tmp_path / "cert.pem")
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"]
    subprocess.run([*request, "-keyout", key, "-out", cert], check=True, capture_output=True)
    files = {"cert": cert, "key": key}
    security = distributed.Security(
        tls_ca_file=cert,
        **{f"tls_{role}_{k}": v for role in ("scheduler", "worker") for k, v in files.items()},
    )
    security.tls_client_cert, security.tls_client_key = cert, key
    client = {"ca-file": cert, "client.cert": cert, "client.key": key}
    place = {"protocol": "tls", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    folder = many(tmp_path, 1, TRIPS + ",1,2,3\n", ".csv")
    with distributed.LocalCluster(
        n_workers=1, processes=False, security=security, **place
    ) as cluster:
        with pytest.raises(mfsolver.InputError, match="TLS needs ca-file"):
            solve_many(folder, scheduler=cluster.scheduler_address)
        with (
            dask.config.set({f"distributed.comm.tls.{key}": file for key, file in client.items()}),
            pytest.warns(InputWarning, match="1 of 2 rows"),
        ):
            (outcome,) = solve_many(folder, "greedy", scheduler=cluster.scheduler_address)
    assert outcome.cost == 10


def test_a_stopped_batch_keeps_the_plan_in_progress_and_solves_it_again(tmp_path):
    def ring_the_parent(instance, solution, run):
        os.kill(os.getppid(), signal.SIGINT)
        while not run.should_stop():
            time.sleep(0.01)
        return solution

    folder, output = many(tmp_path, 2), tmp_path / "out"
    with pytest.raises(KeyboardInterrupt):
        solve_many(folder, "savings", output=output, workers=1, postprocess=ring_the_parent)
    rows = [(row["status"], row["solution"]) for row in summary(output).values()]
    assert rows == [("pending", "0.vrp.unfinished.json"), ("pending", "")]
    assert solve_many(folder, "savings", output=output, workers=1)[0].solution == "0.vrp.json"
