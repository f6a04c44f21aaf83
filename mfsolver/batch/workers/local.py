"""Workers that are processes on this machine."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

from mfsolver.batch.outcomes import Answer
from mfsolver.batch.running import run_task
from mfsolver.batch.tasks import BatchTask
from mfsolver.batch.workers.protocol import STOPPED, Worker
from mfsolver.errors import MfsolverError

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_PARENT_POLL = 0.2  # Seconds between a worker's looks at whether its parent is still there.

_from_parent: Any = None  # In a worker's process, the pipe on which it is told to wrap up.


@contextmanager
def local_workers(count: int, threads: int) -> Iterator[list[Worker]]:
    """``threads`` is how many each one's numerical libraries may use."""
    with ExitStack() as stack:
        yield [stack.enter_context(closing(LocalWorker(threads))) for _ in range(count)]


class LocalWorker:
    """One process, started when needed. If it dies, it takes only its own task with it."""

    def __init__(self, threads: int) -> None:
        self._environment = dict.fromkeys(_THREAD_VARIABLES, str(threads))
        self._lock = threading.Lock()
        self._is_closed = False
        self._pool: Any = None  # Of the one process.
        self._to_process: Any = None

    def run(self, task: BatchTask) -> Answer:
        from loky.process_executor import BrokenProcessPool, TerminatedWorkerError

        with self._lock:  # Or a process could start just after the others were ended.
            if self._is_closed:
                raise MfsolverError(STOPPED)
            if self._pool is None:
                self._start_process()
            future = self._pool.submit(_run_until_told, task)
        try:
            return future.result()
        except TerminatedWorkerError:
            self._end_process()
            raise MfsolverError("The worker crashed or was killed, perhaps for memory.") from None
        except BrokenProcessPool:
            self._end_process()
            raise

    def wrap_up(self) -> bool:
        with self._lock, suppress(OSError):
            if self._pool is not None:
                self._to_process.send(None)
        return True

    def close(self) -> None:
        self._is_closed = True
        self._end_process()

    def _start_process(self) -> None:
        # Unlike the standard library's, loky's processes do not run the user's script again.
        from loky import ProcessPoolExecutor
        from loky.backend import get_context

        from_parent, self._to_process = get_context("loky").Pipe(duplex=False)
        self._pool = ProcessPoolExecutor(
            max_workers=1,
            initializer=_follow_parent,
            initargs=(os.getpid(), from_parent),
            env=self._environment,
        )

    def _end_process(self) -> None:
        with self._lock:
            pool = self._pool
            self._pool = None
        if pool is not None:
            pool.shutdown(kill_workers=True)


def _run_until_told(task: BatchTask) -> Answer:
    return run_task(task, stop=_from_parent.poll)


def _follow_parent(parent: int, from_parent: Any) -> None:
    """Leaves Ctrl-C and SIGTERM to the parent, and ends with it however that ends."""
    global _from_parent
    _from_parent = from_parent

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_PARENT_POLL)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
