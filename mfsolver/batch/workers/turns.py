"""Keeps workers busy: each has a thread here, which fetches the next piece of work and waits."""

import collections
import queue
import threading
import time
from collections.abc import Callable, Generator, Sequence
from typing import Any, TypeVar

from mfsolver.batch.workers.protocol import Worker

T = TypeVar("T")

_POLL = 0.1  # Seconds between looks at whether to stop.
_GRACE = 5.0  # Seconds. Supervisors usually kill ten after their SIGTERM.


def as_finished(
    workers: Sequence[Worker],
    positions: list[int],
    work: Callable[[Worker, int], T],
    stop: threading.Event,
) -> Generator[T, None, None]:
    """Yields ``work(worker, position)`` for each position as it finishes, or raises what it did.

    Once ``stop`` is set, no more is begun, and local tasks get a moment to hand in their plans.
    """
    waiting = collections.deque(positions)
    finished: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def serve(worker: Worker) -> None:
        while not stop.is_set():
            try:
                position = waiting.popleft()
            except IndexError:
                return
            try:
                finished.put(work(worker, position))
            except BaseException as error:
                finished.put(error)

    # As daemons, they cannot hold up Ctrl-C by waiting for a cluster.
    needed = workers[: len(positions)]
    threads = [threading.Thread(target=serve, args=(one,), daemon=True) for one in needed]
    for thread in threads:
        thread.start()
    try:
        num_left, deadline = len(positions), None
        while num_left:
            if stop.is_set() and deadline is None:
                deadline = _wrap_up(workers)
            # In this order: a thread may hand something in just before it ends.
            if not _may_finish_more(threads, deadline) and finished.empty():
                return
            try:
                result = finished.get(timeout=_POLL)
            except queue.Empty:
                continue
            if isinstance(result, BaseException):
                raise result
            num_left -= 1
            yield result
    finally:
        waiting.clear()


def _wrap_up(workers: Sequence[Worker]) -> float:
    """Tells every worker, and returns the moment until which to wait for them."""
    is_worth_waiting = [worker.wrap_up() for worker in workers]
    if any(is_worth_waiting):
        return time.monotonic() + _GRACE
    return time.monotonic()


def _may_finish_more(threads: list[threading.Thread], deadline: float | None) -> bool:
    if deadline is not None and time.monotonic() >= deadline:
        return False
    return any(thread.is_alive() for thread in threads)
