"""Runs OR-Tools in a process of its own, which can be ended at any moment.

The parent sends the instance and the start. The worker says when it is ready, and only then gets
its budget, so the two need no common clock. It sends better plans now and then, and the best last.
"""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, NamedTuple

from mfsolver.errors import MfsolverError
from mfsolver.model import Solution
from mfsolver.runtime.budget import Budget
from mfsolver.runtime.progress import PROGRESS_INTERVAL
from mfsolver.runtime.run import Run

if TYPE_CHECKING:
    from mfsolver.methods.peers.ortools.search import PlanReader

# Rules of thumb.
_SECONDS_TO_SEND = 0.05  # The worker ends this much before the deadline, for its plan to arrive.
_PAUSE_PER_REPORT = 20  # Times what the last one took, so reports cost a twentieth of the search.


class _Signal(Enum):
    """What the worker sends, beside plans and errors."""

    READY = auto()
    DONE = auto()


class _Allowance(NamedTuple):
    """A budget on its way to the worker."""

    seconds: float
    steps: float


def search_in_worker(start: Solution | None, steps: float, run: Run) -> None:
    """Offers the run the worker's last plan. ``steps`` are the work at effort 1."""
    from loky import wrap_non_picklable_objects

    # A metric of the user's own may be defined where the worker cannot import it.
    instance = wrap_non_picklable_objects(run.instance, keep_wrapper=False)
    with _worker() as pipe:
        try:
            pipe.send((instance, start))
            _listen(pipe, steps, run)
        except (EOFError, ConnectionError):
            if not run.stopped:  # A signal to the whole group may have ended it first.
                raise MfsolverError("OR-Tools crashed or was killed, perhaps for memory.") from None


@contextmanager
def _worker() -> Iterator[Any]:
    """A pipe to a new process, which does not outlive the block."""
    # Unlike the standard library's, loky's processes do not run the user's script again.
    from loky.backend import get_context

    context = get_context("loky")
    ours, theirs = context.Pipe()
    process = context.Process(target=_work, args=(theirs, os.getpid()), daemon=True)
    with ours:
        with theirs:
            process.start()
        try:
            yield ours
        finally:
            # It may have inherited deafness to SIGTERM. Windows has no SIGKILL, and needs none.
            if process.is_alive():
                os.kill(process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
            process.join()


def _listen(pipe: Any, steps: float, run: Run) -> None:
    """Offers only the last plan that arrives, or the clock would choose among equal ones."""
    latest: Solution | None = None

    def plans() -> list[Solution]:
        return [] if latest is None else [latest]

    try:
        while not run.should_stop():
            if not pipe.poll(PROGRESS_INTERVAL):
                continue
            message = pipe.recv()
            if message is _Signal.READY:
                budget = run.budget(steps)
                pipe.send(_Allowance(budget.seconds - _SECONDS_TO_SEND, budget.steps))
            elif message is _Signal.DONE:
                return
            elif isinstance(message, Exception):
                raise message
            else:
                latest = message
                run.show(plans)
    finally:
        if latest is not None:
            run.offer(latest)


def _work(pipe: Any, parent: int) -> None:
    """All that the worker does. ``parent`` is a process id."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    try:
        _search_for_parent(pipe, parent)
        pipe.send(_Signal.DONE)
    except (EOFError, ConnectionError):
        pass  # The parent is gone.
    except Exception as error:
        pipe.send(error)


def _search_for_parent(pipe: Any, parent: int) -> None:
    from mfsolver.methods.peers.ortools.search import Supervision, guided_local_search

    instance, start = pipe.recv()
    pipe.send(_Signal.READY)
    allowance = pipe.recv()
    budget = Budget(allowance.seconds, allowance.steps)
    next_report = 0.0

    def stop() -> bool:
        return budget.used >= 1 or os.getppid() != parent

    def report(read: "PlanReader") -> None:
        nonlocal next_report
        before = budget.elapsed
        if before >= next_report:
            pipe.send(read())
            after = budget.elapsed
            next_report = after + PROGRESS_INTERVAL + _PAUSE_PER_REPORT * (after - before)

    # Under a time limit, the parent ends a search that stalls.
    supervision = Supervision(stop, report, is_close=not budget.is_timed)
    plan = guided_local_search(instance, start, budget, supervision)
    if plan is not None:
        pipe.send(plan)
