"""Where tasks run: local processes, or anything with ``submit``, such as a Dask client."""

import os
import queue
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from mfsolver.batch.tasks import Task, run_task
from mfsolver.errors import InputError, MfsolverError, UnsupportedError

T = TypeVar("T")
_THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


class LocalWorker:
    """One process, started when needed. If it dies, it takes only its own task with it."""

    def __init__(self, threads: int) -> None:
        self._settings = dict.fromkeys(_THREAD_SETTINGS, str(threads))
        self._pool: Any = None

    def run(self, task: Task) -> Any:
        # Unlike the standard library's, loky's processes do not run the user's script again.
        import loky

        self._pool = self._pool or loky.ProcessPoolExecutor(
            1, initializer=_follow_parent, initargs=(os.getpid(),), env=self._settings
        )
        try:
            return self._pool.submit(run_task, task).result()
        except loky.BrokenProcessPool as error:
            self.close()
            if "TerminatedWorker" not in type(error).__name__:
                raise
            raise MfsolverError("The worker crashed or was killed, perhaps for memory.") from None

    def close(self) -> None:
        pool, self._pool = self._pool, None
        if pool is not None:
            pool.shutdown(kill_workers=True)


@contextmanager
def runners(
    count: int | None, cores: int, executor: Any, scheduler: str | None
) -> Iterator[list[Callable[[Task], Any]]]:
    """One function for each task that can run at the same time."""
    if scheduler is not None:
        with _connect(scheduler) as client, runners(count, cores, client, None) as remote:
            yield remote
    elif executor is not None:
        slots = sum(executor.nthreads().values()) if hasattr(executor, "nthreads") else cores
        yield [lambda task: executor.submit(run_task, task).result()] * (count or max(slots, 1))
    else:
        workers = [LocalWorker(max(cores // (count or cores), 1)) for _ in range(count or cores)]
        try:
            yield [worker.run for worker in workers]
        finally:
            for worker in workers:
                worker.close()


def spread(
    lanes: Sequence[Any], count: int, work: Callable[[Any, int], T]
) -> Generator[T, None, None]:
    """Yields ``work(lane, index)`` for each index as it finishes. A lane does one at a time."""
    indices, lock = iter(range(count)), threading.Lock()
    finished: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def serve(lane: Any) -> None:
        while True:
            with lock:
                index = next(indices, None)
            if index is None:
                return
            try:
                finished.put(work(lane, index))
            except BaseException as error:
                finished.put(error)

    for lane in lanes[:count]:  # As daemons, they cannot hold up Ctrl-C by waiting for a cluster.
        threading.Thread(target=serve, args=(lane,), daemon=True).start()
    try:
        for _ in range(count):
            if isinstance(result := finished.get(), BaseException):
                raise result
            yield result
    finally:
        with lock:
            indices = iter(())


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise UnsupportedError("--scheduler needs Dask. Install mfsolver's [dask] extra.") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}.") from None
    try:
        client.wait_for_workers(1, timeout=60)
    except TimeoutError:
        client.close()
        raise InputError(f"The scheduler at {address} has no workers. Start some.") from None
    return client


def _follow_parent(parent: int) -> None:
    """Leaves Ctrl-C to the parent, and ends with it however that ends."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
