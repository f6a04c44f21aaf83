import contextlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from mfsolver import solve_many
from tests.batch.helpers import LIGHT, many, plans_in, summary, wait_for
from tests.io.standard.test_formats import VRP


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
    folder, output = many(tmp_path, 30), tmp_path / "out"
    words = ["batch", folder, "--output", output, "--backend", LIGHT, "--workers", 1]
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


def test_a_stopped_batch_keeps_the_plan_in_progress_and_solves_it_again(tmp_path):
    def ring_the_parent(instance, solution, run):
        os.kill(os.getppid(), signal.SIGINT)
        while not run.should_stop():
            time.sleep(0.01)
        return solution

    folder, output = many(tmp_path, 2), tmp_path / "out"
    with pytest.raises(KeyboardInterrupt):
        solve_many(folder, LIGHT, output=output, workers=1, postprocess=ring_the_parent)
    rows = [(row["status"], row["solution"]) for row in summary(output).values()]
    assert rows == [("pending", "0.vrp.unfinished.json"), ("pending", "")]
    assert solve_many(folder, LIGHT, output=output, workers=1)[0].solution == "0.vrp.json"
