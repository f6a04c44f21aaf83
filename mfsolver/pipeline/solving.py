"""``solve``: one deadline, and every stage's plan through the evaluator."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from mfsolver.backends import Backend
from mfsolver.errors import InputError
from mfsolver.io.options import Source
from mfsolver.methods.meanfield.clustering import Named
from mfsolver.model import Instance, Solution
from mfsolver.model.options import takes
from mfsolver.pipeline.options import SearchOptions, num_cores
from mfsolver.pipeline.partial import Servable
from mfsolver.pipeline.reading import read
from mfsolver.pipeline.reporting import result_of
from mfsolver.pipeline.request import Request
from mfsolver.pipeline.result import Result
from mfsolver.pipeline.selection import choose_chain, listed, name_and_callable
from mfsolver.pipeline.stages import postprocess, run_chain
from mfsolver.pipeline.warm_start import Lock, WarmStart
from mfsolver.registry import Registry, default_registry
from mfsolver.runtime import clock
from mfsolver.runtime.interrupts import on_interrupt
from mfsolver.runtime.progress import ProgressCallback
from mfsolver.runtime.run import Run
from mfsolver.runtime.stopping import StopReason


@takes(SearchOptions)
def solve(
    instance: Instance | Source,
    backend: str | Backend = "auto",
    *,
    initial: Result | Solution | str | os.PathLike[str] | None = None,
    lock: Lock = 0,
    progress: ProgressCallback | None = None,
    registry: Registry | None = None,
    **keywords: Any,
) -> Result:
    """Plans routes. Ctrl-C returns the best plan so far.

    If a later stage fails, the error that is raised has the best plan until then as its ``result``.

    Parameters
    ----------
    instance
        An instance, or a path or frame to :func:`read` with its defaults.
    backend
        A name, or a configured backend such as ``MeanField(num_clusters=64)``.
    initial
        A plan to start from: a result, a solution or a solution file. Jobs are matched by id:
        cancelled ones are dropped, and new ones inserted.
    lock
        How many jobs at the start of each of its routes stay as they are, or that by vehicle.
    progress
        Called about ten times a second. If it returns true, the run stops with its best plan.
    registry
        Where names are looked up.
    """
    started, registry = clock.now(), registry or default_registry()
    options = SearchOptions(**keywords)
    _check_arguments(initial, lock, progress)

    # Settle what is to be planned, and by which methods.
    servable = Servable(_instance_of(instance, initial, registry), options.allow_unserved)
    request = _request(options, servable, initial, lock, registry)
    chain = choose_chain(backend, options.refine, servable.instance, registry, request)
    finishers = [
        name_and_callable("postprocessor", one, registry) for one in listed(options.postprocess)
    ]
    start = None
    if initial is not None and servable.may_have_plan:
        start = WarmStart(servable, initial, lock)

    # Run them. Whatever ends the run, its best plan is reported.
    run = _new_run(servable.instance, options, start, progress, started)
    report = partial(result_of, run, chain, servable, start)
    with on_interrupt(partial(run.stop, StopReason.INTERRUPT)), _rescuing(run, report):
        if servable.obstacle:
            run.refute(servable.obstacle)
        if start is not None:
            start.offer_to(run)
        if servable.may_have_plan:
            run_chain(run, chain)
        for name, finisher in finishers:
            postprocess(run, name, finisher)
        run.end()
        if run.reporter.error:
            raise run.reporter.error
        return report()


def _check_arguments(initial: object, lock: Lock, progress: object) -> None:
    if progress is not None and not callable(progress):
        raise InputError(f"progress is {progress!r}; give a function that takes one argument.")
    if lock and initial is None:
        raise InputError("lock keeps part of an earlier plan. Give that plan as initial.")


def _instance_of(source: Instance | Source, initial: object, registry: Registry) -> Instance:
    instance = source if isinstance(source, Instance) else read(source, registry=registry)
    if initial is None:
        return instance
    from mfsolver.pipeline.matching import with_earlier_depot

    return with_earlier_depot(instance, initial)


def _request(
    options: SearchOptions, servable: Servable, initial: object, lock: Lock, registry: Registry
) -> Request:
    clusterer = None
    if options.clusterer is not None:
        clusterer = Named(*name_and_callable("clusterer", options.clusterer, registry))
    return Request(
        options={
            "checkpoint": options.checkpoint,
            "num_clusters": options.clusters,
            "clusterer": clusterer,
            "device": options.device,
        },
        prefers_learned=options.prefer == "learned",
        is_warm=initial is not None,
        has_locks=bool(lock),
        is_fleet_short=options.allow_unserved and servable.obstacle is not None,
    )


def _new_run(
    instance: Instance,
    options: SearchOptions,
    start: WarmStart | None,
    progress: ProgressCallback | None,
    started: float,
) -> Run:
    return Run(
        instance,
        time_limit=options.time_limit,
        effort=options.effort,
        seed=int(options.seed),
        threads=int(options.threads or num_cores()),
        progress=progress,
        started=started,
        prefer=options.prefer,
        allows_unserved=options.allow_unserved,
        has_initial=start is not None,
        locked=None if start is None else start.locked,
    )


@contextmanager
def _rescuing(run: Run, report: Callable[[], Result]) -> Iterator[None]:
    """Gives whatever the block raises the best plan until then as its ``result``."""
    try:
        yield
    except BaseException as error:
        run.stop(StopReason.FAILURE)  # Or its background tasks would go on.
        if run.best is not None:
            run.proofs.forget()  # They have not been checked against the plan.
            error.result = report()  # type: ignore[attr-defined]
        raise
