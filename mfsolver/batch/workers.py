"""Where tasks run: local processes, or anything with ``submit``, such as a Dask client."""

import collections
import math
import os
import queue
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any, TypeAlias, TypeVar

from mfsolver.batch.tasks import Task, run_task, without_tables
from mfsolver.errors import InputError, MfsolverError, UnsupportedError

T = TypeVar("T")
_THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_POLL = 0.1  # Seconds between looks at whether to stop.
_GRACE = 5.0  # Seconds. Supervisors usually kill ten after their SIGTERM.
_STOPPED = "The batch has been stopped."
_NO_CERTIFICATE = "TLS needs ca-file, client.cert and client.key under Dask's distributed.comm.tls"
_ear: Any = None  # In a local worker, the end of the pipe on which its parent says to wrap up.


class LocalWorker:
    """One process, started when needed. If it dies, it takes only its own task with it."""

    def __init__(self, threads: int) -> None:
        self._settings = dict.fromkeys(_THREAD_SETTINGS, str(threads))
        self._pool: Any = None
        self._lock, self._is_closed = threading.Lock(), False
        self._bell: Any = None  # A pipe to the process.

    def run(self, task: Task) -> Any:
        # Unlike the standard library's, loky's processes do not run the user's script again.
        import loky
        from loky.backend import get_context

        with self._lock:  # Or a process could start just after the others were ended.
            if self._is_closed:
                raise MfsolverError(_STOPPED)
            if self._pool is None:
                ear, self._bell = get_context("loky").Pipe(duplex=False)
                self._pool = loky.ProcessPoolExecutor(
                    1, initializer=_follow_parent, initargs=(os.getpid(), ear), env=self._settings
                )
            future = self._pool.submit(_run_until_rung, task)
        try:
            return future.result()
        except loky.BrokenProcessPool as error:
            self._end_process()
            if "TerminatedWorker" not in type(error).__name__:
                raise
            raise MfsolverError("The worker crashed or was killed, perhaps for memory.") from None

    def wrap_up(self) -> bool:
        """Asks the running task for its best plan now. Returns whether that is worth a wait."""
        with self._lock, suppress(OSError):
            if self._pool is not None:
                self._bell.send(None)
        return True

    def close(self) -> None:
        self._is_closed = True
        self._end_process()

    def _end_process(self) -> None:
        with self._lock:
            pool, self._pool = self._pool, None
        if pool is not None:
            pool.shutdown(kill_workers=True)


class Elsewhere:
    """The caller's executor. It may be other people's machines, so instances are read here."""

    def __init__(self, executor: Any, cores: int) -> None:
        self._executor, self._readers = executor, threading.Semaphore(cores)
        self._futures: dict[str, Any] = {}
        self._is_closed = False

    def run(self, task: Task) -> Any:
        with self._readers:
            task = without_tables(task)
        if self._is_closed:
            raise MfsolverError(_STOPPED)
        self._futures[task.name] = future = self._executor.submit(run_task, task)
        try:
            return future.result()
        finally:
            del self._futures[task.name]

    def wrap_up(self) -> bool:
        return False  # A task that runs elsewhere cannot be reached.

    def close(self) -> None:
        """Withdraws the tasks that wait. The executor itself is the caller's to shut down."""
        self._is_closed = True
        for future in self._futures.copy().values():
            if hasattr(future, "cancel"):
                future.cancel()


Lane: TypeAlias = LocalWorker | Elsewhere


@contextmanager
def runners(
    count: int | None, cores: int, executor: Any, scheduler: str | None
) -> Iterator[list[Lane]]:
    """One lane for each task that can run at the same time."""
    with ExitStack() as stack:
        if scheduler is not None:
            executor = stack.enter_context(_connect(scheduler))
        if executor is not None:
            slots = sum(executor.nthreads().values()) if hasattr(executor, "nthreads") else cores
            remote = stack.enter_context(closing(Elsewhere(executor, cores)))
            yield [remote] * (count or max(slots, 1))
        else:
            count = count or cores
            workers = [LocalWorker(max(cores // count, 1)) for _ in range(count)]
            yield [stack.enter_context(closing(worker)) for worker in workers]


def spread(
    lanes: Sequence[Lane], indices: list[int], work: Callable[[Lane, int], T], stop: threading.Event
) -> Generator[T, None, None]:
    """Yields ``work(lane, index)`` for each index as it finishes. A lane does one at a time.

    Once ``stop`` is set, no more is begun, and local tasks get a moment to hand in their plans.
    """
    waiting = collections.deque(indices)
    finished: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def serve(lane: Lane) -> None:
        while not stop.is_set():
            try:
                index = waiting.popleft()
            except IndexError:
                return
            try:
                finished.put(work(lane, index))
            except BaseException as error:
                finished.put(error)

    # As daemons, they cannot hold up Ctrl-C by waiting for a cluster.
    threads = [
        threading.Thread(target=serve, args=(lane,), daemon=True) for lane in lanes[: len(indices)]
    ]
    for thread in threads:
        thread.start()
    try:
        left, deadline = len(indices), math.inf
        while left:
            if stop.is_set() and deadline == math.inf:
                answers = [lane.wrap_up() for lane in lanes]
                deadline = time.monotonic() + (_GRACE if any(answers) else 0)
            is_over = time.monotonic() >= deadline or not any(one.is_alive() for one in threads)
            if is_over and finished.empty():
                return
            try:
                result = finished.get(timeout=_POLL)
            except queue.Empty:
                continue
            if isinstance(result, BaseException):
                raise result
            left -= 1
            yield result
    finally:
        waiting.clear()


def _connect(address: str) -> Any:
    try:
        from distributed import Client, Security
        from distributed.comm import parse_address, registry
    except ImportError:
        raise UnsupportedError("--scheduler needs Dask. Install mfsolver's [dask] extra.") from None
    try:
        # Dask would find these two faults too, but its half-made client then hangs the exit.
        scheme, security = parse_address(address)[0], Security()
        registry.get_backend(scheme)
        if scheme == "tls" and not security.get_connection_args("client")["ssl_context"]:
            raise OSError(_NO_CERTIFICATE)
        client = Client(address, timeout=10, security=security, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}.") from None
    try:
        client.wait_for_workers(1, timeout=60)
    except TimeoutError:
        client.close()
        raise InputError(f"The scheduler at {address} has no workers. Start some.") from None
    return client


def _run_until_rung(task: Task) -> Any:
    return run_task(task, _ear.poll)


def _follow_parent(parent: int, ear: Any) -> None:
    """Leaves Ctrl-C and SIGTERM to the parent, and ends with it however that ends."""
    global _ear
    _ear = ear

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
