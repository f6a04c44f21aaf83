"""Workers behind the caller's executor, or behind a Dask scheduler."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from mfsolver.batch.outcomes import Answer
from mfsolver.batch.running import run_task, without_tables
from mfsolver.batch.tasks import BatchTask
from mfsolver.batch.workers.protocol import STOPPED, Worker
from mfsolver.errors import InputError, MfsolverError, UnsupportedError

# Rules of thumb: a scheduler answers at once, and a cluster may still be starting its workers.
_SECONDS_FOR_SCHEDULER, _SECONDS_FOR_WORKER = 10, 60
_NO_CERTIFICATE = "TLS needs ca-file, client.cert and client.key under Dask's distributed.comm.tls"


@contextmanager
def remote_workers(
    executor: Any, scheduler: str | None, count: int | None, cores: int
) -> Iterator[list[Worker]]:
    """By default, one for each of a Dask cluster's threads, or else for each of our ``cores``."""
    with ExitStack() as stack:
        if scheduler is not None:
            executor = stack.enter_context(_connect(scheduler))
        if count is None:
            count = sum(executor.nthreads().values()) if hasattr(executor, "nthreads") else cores
        shared = stack.enter_context(closing(RemoteWorker(executor, num_readers=cores)))
        yield [shared for _ in range(max(count, 1))]


class RemoteWorker:
    """An executor, which several threads may wait for at once.

    It may be other people's machines, so instances are read here, ``num_readers`` at a time.
    """

    def __init__(self, executor: Any, num_readers: int) -> None:
        self._executor = executor
        self._readers = threading.Semaphore(num_readers)
        self._futures: dict[str, Any] = {}  # By the task's name.
        self._is_closed = False

    def run(self, task: BatchTask) -> Answer:
        with self._readers:
            task = without_tables(task)
        if self._is_closed:
            raise MfsolverError(STOPPED)
        self._futures[task.name] = self._executor.submit(run_task, task)
        try:
            return self._futures[task.name].result()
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


def _connect(address: str) -> Any:
    """A Dask client for a scheduler that has a worker."""
    try:
        from distributed import Client, Security
        from distributed.comm import parse_address, registry
    except ImportError:
        raise UnsupportedError("--scheduler needs Dask. Install mfsolver's [dask] extra.") from None
    try:
        # Dask would find these two faults too, but its half-made client then hangs the exit.
        scheme, _ = parse_address(address)
        registry.get_backend(scheme)
        security = Security()
        if scheme == "tls" and not security.get_connection_args("client")["ssl_context"]:
            raise OSError(_NO_CERTIFICATE)
        client = Client(
            address, timeout=_SECONDS_FOR_SCHEDULER, security=security, set_as_default=False
        )
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}.") from None
    try:
        client.wait_for_workers(1, timeout=_SECONDS_FOR_WORKER)
    except TimeoutError:
        client.close()
        raise InputError(f"The scheduler at {address} has no workers. Start some.") from None
    return client
