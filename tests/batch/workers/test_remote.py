import contextlib
import json
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import mfsolver
from mfsolver import InputWarning, solve_many
from tests.batch.helpers import LIGHT, TRIPS, many, wait_for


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
            LIGHT,
            output=tmp_path / "out",
            scheduler=json.loads((tmp_path / "cluster.json").read_text())["address"],
            workers=2,
            time_limit=0.1,
            progress=lambda outcome, done, total: done == 4 and workers[0].kill(),
        )
    assert [outcome.cost for outcome in outcomes] == [22] * 10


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
