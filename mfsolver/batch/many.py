"""``solve_many``."""

import dataclasses
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from mfsolver.backends import Backend
from mfsolver.batch.attachments import with_attached
from mfsolver.batch.coordinator import Coordinator
from mfsolver.batch.outcomes import Outcome
from mfsolver.batch.results import ResultsFolder
from mfsolver.batch.sources import list_sources
from mfsolver.batch.tasks import BatchSettings, look_up_names
from mfsolver.batch.workers import local_workers, remote_workers
from mfsolver.io.database import suffix_of
from mfsolver.io.options import ReadOptions
from mfsolver.io.plans.formats import PLAN_SUFFIXES
from mfsolver.model import Instance, arrays
from mfsolver.model.options import takes
from mfsolver.pipeline.options import SearchOptions, num_cores
from mfsolver.registry import Registry, default_registry

_MAX_WORKERS = 1024  # Each takes a thread here. More is likely a slip of the hand.


@takes(SearchOptions)
def solve_many(
    sources: str | os.PathLike[str] | Iterable[str | os.PathLike[str] | Instance],
    backend: str | Backend = "auto",
    *,
    output: str | os.PathLike[str] | None = None,
    solution_format: str = "json",
    workers: int | None = None,
    executor: Any = None,
    scheduler: str | None = None,
    keep_results: bool = True,
    options: ReadOptions | None = None,
    format: str | None = None,
    progress: Callable[[Outcome, int, int], object] | None = None,
    registry: Registry | None = None,
    **keywords: Any,
) -> list[Outcome]:
    """Solves each source as :func:`solve` would. One that fails costs only its own outcome.

    Each instance's warnings are given again here, under its name. ``time_limit`` covers reading,
    solving and writing one instance.

    Parameters
    ----------
    sources
        A folder, or paths and instances. The outcomes are in the same order.
    output, solution_format
        A folder for one solution each and ``summary.csv``. What an earlier run finished there, from
        the same input and options, is skipped. No plan there is ever deleted.
    workers
        How many run at once. By default one process for each core. The cores are shared out.
    executor, scheduler
        Instead of local processes: anything with ``submit``, or a Dask scheduler's address.
    keep_results
        Whether each outcome that was not skipped holds its :class:`Result`.
    options, format
        How to read the files: ``ReadOptions(max_jobs=10)``.
    progress
        Called with each outcome, how many are done, and how many there are.
    """
    reading, search = options or ReadOptions(), SearchOptions(**keywords)
    named = list_sources(sources, output, [reading.roads, reading.fleet, search.checkpoint])

    # Share out the cores. Those of another machine are not known, so a task takes one there.
    workers, cores = _checked_count(workers), num_cores()
    if executor is None and scheduler is None:
        workers = max(min(workers or cores, len(named)), 1)
        threads = max(cores // workers, 1)
        pool = local_workers(workers, threads)
    else:
        threads = 1
        pool = remote_workers(executor, scheduler, workers, cores)
    if search.threads is None:
        search = dataclasses.replace(search, threads=threads)

    settings = BatchSettings(
        registered=look_up_names(format, backend, search, registry or default_registry()),
        suffix=None if output is None else suffix_of(f"plans.{solution_format}", PLAN_SUFFIXES),
        format=format,
        reading=with_attached(reading, "roads", "fleet"),
        backend=backend,
        search=with_attached(search, "checkpoint"),
        keeps_result=keep_results,
    )
    folder = None if output is None else ResultsFolder(Path(output))
    coordinator = Coordinator(named, settings, folder, progress)
    with pool as ready:
        return coordinator.run(ready)


def _checked_count(workers: int | None) -> int | None:
    if workers is None:
        return None
    count = arrays.counts("workers", workers, shape=(), minimum=1)
    arrays.require(count <= _MAX_WORKERS, "workers", count, f"the limit is {_MAX_WORKERS:,}")
    return int(count)
