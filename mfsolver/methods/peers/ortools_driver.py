"""Spends a run on OR-Tools: here for a small instance, and in a process of its own for a large one.

OR-Tools cannot be interrupted while it builds a model or a first plan, but a process can be ended.
"""

import math
import multiprocessing
import os
import signal
import time
from collections.abc import Callable
from typing import Any

from mfsolver.errors import MfsolverError
from mfsolver.methods.peers.nodes import num_nodes
from mfsolver.model import Instance, Solution
from mfsolver.runtime.progress import PROGRESS_INTERVAL
from mfsolver.runtime.run import Run

_OWN_PROCESS_NODES = 500  # From here on, the set-up takes about as long as starting a process.
_SECONDS_TO_SEND = 0.05  # The worker ends this much before the deadline.


def search(start: Solution | None, run: Run) -> None:
    """Offers the run what OR-Tools makes of ``start``, which may lack jobs."""
    # Python forbids a daemon, such as a Dask worker, to have children.
    if (
        num_nodes(run.instance) > _OWN_PROCESS_NODES
        and not multiprocessing.current_process().daemon
    ):
        _search_elsewhere(start, run)
        return
    from mfsolver.methods.peers.ortools_search import best_plan

    if plan := best_plan(start, run, lambda read: run.show(lambda: [read()]), is_watched=True):
        run.offer(plan)


def _search_elsewhere(start: Solution | None, run: Run) -> None:
    # Unlike the standard library's, loky's processes do not run the user's script again.
    from loky import wrap_non_picklable_objects
    from loky.backend import get_context

    # A metric of the user's own may be defined where the worker cannot import it.
    instance = wrap_non_picklable_objects(run.instance, keep_wrapper=False)
    context = get_context("loky")
    ours, theirs = context.Pipe()
    worker = context.Process(target=_work, args=(theirs, os.getpid()), daemon=True)
    with ours:
        with theirs:
            worker.start()
        try:
            deadline = time.monotonic() + run.remaining - _SECONDS_TO_SEND
            ours.send((instance, start, deadline, run.effort))
            _listen(ours, run)
        except (EOFError, ConnectionError):
            if not run.stopped:  # A signal to the whole group may have ended it first.
                raise MfsolverError("OR-Tools crashed or was killed, perhaps for memory.") from None
        finally:
            # It may have inherited deafness to SIGTERM. Windows has no SIGKILL, and needs none.
            if worker.is_alive():
                os.kill(worker.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
            worker.join()


def _listen(pipe: Any, run: Run) -> None:
    """Offers only the last plan that arrives, or the clock would choose among equal ones."""
    plans: list[Solution] = []
    try:
        while not run.should_stop():
            if not pipe.poll(PROGRESS_INTERVAL):
                continue
            message = pipe.recv()
            if isinstance(message, Exception):
                raise message
            if message is None:
                return
            plans[:] = [message]
            run.show(lambda: plans)
    finally:
        for plan in plans:
            run.offer(plan)


def _work(pipe: Any, parent: int) -> None:
    """Sends each better plan now and then, the best at the end, and then ``None``."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    from mfsolver.methods.peers.ortools_search import best_plan

    instance: Instance
    instance, start, deadline, effort = pipe.recv()
    seconds = deadline - time.monotonic()
    limit = seconds if math.isfinite(seconds) else None
    run = Run(instance, limit, effort, progress=lambda _: os.getppid() != parent)
    next_report = 0.0

    def report(read: Callable[[], Solution]) -> None:
        nonlocal next_report
        if (before := time.monotonic()) >= next_report:
            pipe.send(read())
            next_report = time.monotonic() + PROGRESS_INTERVAL + 20 * (time.monotonic() - before)

    try:
        if plan := best_plan(start, run, report, is_watched=not run.is_timed):
            pipe.send(plan)
        pipe.send(None)
    except ConnectionError:
        pass  # The parent is gone.
    except Exception as error:
        pipe.send(error)
