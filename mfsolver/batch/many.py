"""``solve_many``."""

import dataclasses
import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from mfsolver.backends import Backend
from mfsolver.batch import folders
from mfsolver.batch import workers as pools
from mfsolver.batch.tasks import PENDING, Attached, Outcome, Task
from mfsolver.errors import InputError, alert
from mfsolver.io import ReadOptions
from mfsolver.io.database import suffix_of
from mfsolver.io.options import is_path
from mfsolver.io.plans.formats import PLAN_SUFFIXES
from mfsolver.model import Instance, arrays
from mfsolver.model.options import takes
from mfsolver.pipeline.options import SearchOptions, num_cores
from mfsolver.pipeline.selection import listed
from mfsolver.registry import Registry, default_registry
from mfsolver.runtime.interrupts import on_interrupt

_SUMMARY_INTERVAL = 2.0  # Seconds.
_ROWS_A_SECOND = 10_000  # A long summary is written less often: a second more for this many rows.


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
    search, options, cores = SearchOptions(**keywords), options or ReadOptions(), num_cores()
    settings = {"backend": backend, **vars(search)}
    items = _items(sources, output, [options.roads, options.fleet, search.checkpoint])
    if workers is not None:
        arrays.require(
            arrays.counts("workers", workers, (), 1) <= 1024,
            "workers",
            workers,
            "the limit is 1,024",
        )
    if executor is None and scheduler is None:
        workers = max(min(workers or cores, len(items)), 1)
        settings["threads"] = search.threads or max(cores // workers, 1)
    settings["threads"] = settings["threads"] or 1
    things = _things(settings, format, registry or default_registry())
    suffix = output and suffix_of(f"plans.{solution_format}", PLAN_SUFFIXES)
    options = dataclasses.replace(
        options, roads=_attach(options.roads), fleet=_attach(options.fleet)
    )
    settings["checkpoint"] = _attach(search.checkpoint)

    def task_for(name: str, item: Any) -> Task:
        known = folders.best_known_beside(Path(item)) if is_path(item) else None
        ends = (things, suffix or None, keep_results)
        return Task(name, _attach(item), _attach(known), format, options, settings, *ends)

    results = None if output is None else folders.Results(Path(output))
    batch = _Batch(items, task_for, results, progress)
    with pools.runners(workers, cores, executor, scheduler) as lanes:
        return batch.run(lanes)


class _Batch:
    """The outcomes as they come in. Only the calling thread writes to the folder of results."""

    def __init__(
        self,
        items: list[Any],
        task_for: Callable[[str, Any], Task],
        results: folders.Results | None,
        progress: Callable[[Outcome, int, int], object] | None,
    ) -> None:
        self._items, self._names, self._task_for = items, _names(items), task_for
        self._results, self._progress = results, progress
        self._outcomes = [self._so_far(index) for index in range(len(items))]
        self._done, self._written = 0, time.monotonic()

    def run(self, lanes: list[pools.Lane]) -> list[Outcome]:
        """Raises ``KeyboardInterrupt`` after Ctrl-C or SIGTERM, once what is finished is stored."""
        stop, outcomes = threading.Event(), self._outcomes
        todo = [index for index, outcome in enumerate(outcomes) if outcome.status == PENDING]
        with on_interrupt(stop.set):
            try:
                for outcome in outcomes:
                    if outcome.status != PENDING:
                        self._report(outcome)
                with closing(pools.spread(lanes, todo, self._work, stop)) as finished:
                    for done in finished:
                        # A signal to the whole process group may have ended the worker too.
                        if not (stop.is_set() and done.outcome.is_cut_short) or done.content:
                            self._keep(done)
            finally:
                if self._results:
                    self._results.summarise(outcomes)
        if stop.is_set():
            raise KeyboardInterrupt
        return outcomes

    def _so_far(self, index: int) -> Outcome:
        """Known before anything runs, so that a rerun which is stopped unlists nothing."""
        name, results = self._names[index], self._results
        if results is None or not results.knows(name):
            return Outcome(name, PENDING)
        try:
            fingerprint = self._task_for(name, self._items[index]).fingerprint()
        except Exception:  # The task will fail in the same way, and its row will say why.
            return results.pending(name)
        return results.finished(name, fingerprint) or results.pending(name)

    def _work(self, lane: pools.Lane, index: int) -> "_Done":
        try:
            task = self._task_for(self._names[index], self._items[index])
            fingerprint = task.fingerprint() if self._results else ""
            outcome, content = lane.run(task)
        except Exception as error:
            return _Done(index, Outcome.of_error(self._names[index], error))
        return _Done(index, outcome, fingerprint, task.suffix, content)

    def _keep(self, done: "_Done") -> None:
        outcome, results = done.outcome, self._results
        if results:
            outcome = results.store(outcome, done.fingerprint, done.suffix, done.content)
        self._outcomes[done.position] = outcome
        interval = _SUMMARY_INTERVAL + len(self._items) / _ROWS_A_SECOND
        if results and time.monotonic() > self._written + interval:
            results.summarise(self._outcomes)
            self._written = time.monotonic()
        self._report(outcome)

    def _report(self, outcome: Outcome) -> None:
        if outcome.succeeded and outcome.message:
            alert(f"{outcome.instance}: {outcome.message}")
        self._done += 1
        if self._progress:
            self._progress(outcome, self._done, len(self._items))


class _Done(NamedTuple):
    position: int
    outcome: Outcome
    fingerprint: str = ""
    suffix: str | None = None
    content: bytes | None = None


def _items(sources: Any, output: Any, others: list[object]) -> list[Any]:
    items = folders.instances_in(Path(sources), others) if is_path(sources) else list(sources)
    for item in items:
        if not is_path(item) and not isinstance(item, Instance):
            raise InputError(f"A source is a {type(item).__name__}; give paths, or read it first.")
        if (
            output is not None
            and is_path(item)
            and Path(item).resolve().parent == Path(output).resolve()
        ):
            raise InputError(
                f"{output} holds the instances. Choose another folder for the results."
            )
    return items


def _names(items: list[Any]) -> list[str]:
    """File names, numbered where two would be one on some file system."""
    names, seen = [], Counter({"summary": 1})
    for item in items:
        name = Path(item if is_path(item) else item.name).name or "instance"
        while seen[name.casefold()]:
            seen[name.casefold()] += 1
            name = f"{name}~{seen[name.casefold()]}"
        seen[name.casefold()] = 1
        names.append(name)
    return names


def _attach(thing: Any) -> Any:
    try:
        return Attached.of(thing) if is_path(thing) else thing
    except OSError as error:
        raise InputError(f"Cannot read {thing}: {error.strerror}.") from None


def _things(settings: dict[str, Any], format: str | None, registry: Registry) -> dict:
    """Looks every name up now, so that a misspelt one fails once, and plugins reach the workers."""
    wanted: dict[Any, list[Any]] = {
        "backend": [settings["backend"], *listed(settings["refine"])],
        "clusterer": [settings["clusterer"]],
        "postprocessor": listed(settings["postprocess"]),
        "reader": [format],
    }
    return {
        (kind, name): registry.get(kind, name)
        for kind, names in wanted.items()
        for name in names
        if isinstance(name, str) and (kind, name) not in (("backend", "auto"), ("backend", "none"))
    }
