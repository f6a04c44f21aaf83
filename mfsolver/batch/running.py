"""Does one task: reads its instance, solves it, and writes its plan."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from mfsolver.batch.attachments import TemporaryCopies
from mfsolver.batch.notes import noting_warnings
from mfsolver.batch.outcomes import FAILED, PENDING, Answer, Outcome, PlanFile, cause_of
from mfsolver.batch.tasks import BatchSettings, BatchTask, Registered
from mfsolver.errors import MfsolverError, alert
from mfsolver.evaluation import evaluate
from mfsolver.io.options import ReadOptions
from mfsolver.io.plans.formats import check_output
from mfsolver.model import Instance
from mfsolver.pipeline.matching import read_solution
from mfsolver.pipeline.reading import read_with
from mfsolver.pipeline.result import Result
from mfsolver.pipeline.solving import solve
from mfsolver.pipeline.time_limits import time_to_search
from mfsolver.runtime import clock
from mfsolver.runtime.stopping import Stop, never


class _Solved(NamedTuple):
    """With a ``failure``, the result is only the best plan from before that."""

    result: Result
    failure: str | None = None


def run_task(task: BatchTask, stop: Stop = never) -> Answer:
    """Whatever goes wrong is told in the outcome, and so are the warnings."""
    started = clock.now() - task.seconds_spent
    with closing(TemporaryCopies()) as copies, noting_warnings() as warnings:
        try:
            answer = _answer(task, copies, started, stop)
        except Exception as error:
            answer = Answer(Outcome.of_error(task.name, error))
    sentences = dict.fromkeys([answer.outcome.message, *task.warnings, *warnings])  # Each once.
    message = copies.with_original_names(" ".join(filter(None, sentences)))
    outcome = replace(
        answer.outcome,
        message=message or None,
        seconds=clock.now() - started,
        seed=task.settings.search.seed,
    )
    return Answer(outcome, answer.plan_file)


def without_tables(task: BatchTask) -> BatchTask:
    """The task with its instance read, so that no file travels with columns that are not used."""
    started = clock.now()
    with closing(TemporaryCopies()) as copies, noting_warnings() as warnings:
        try:
            instance = _read(task, copies)
        except MfsolverError as error:
            raise MfsolverError(copies.with_original_names(str(error))) from None
    still_needed: Registered = {
        (kind, name): thing
        for (kind, name), thing in task.settings.registered.items()
        if kind != "reader"
    }
    return replace(
        task,
        source=instance,
        settings=replace(task.settings, reading=ReadOptions(), registered=still_needed),
        seconds_spent=clock.now() - started,
        warnings=tuple(copies.with_original_names(warning) for warning in warnings),
    )


def _answer(task: BatchTask, copies: TemporaryCopies, started: float, stop: Stop) -> Answer:
    instance = _read(task, copies)
    best_known_path = copies.unpack(task.best_known)
    plan_path = None
    if task.settings.suffix is not None:
        plan_path = Path(copies.new(f"a temporary plan{task.settings.suffix}"))
        check_output(plan_path, instance)

    result, failure = _solve(instance, task.settings, copies, started, stop)
    outcome = _outcome(task, result, _best_known_cost(best_known_path, result.instance))
    if failure is not None:
        outcome = replace(outcome, status=FAILED, message=failure)
    elif stop():
        outcome = replace(outcome, status=PENDING, message="It was stopped.")

    if plan_path is None or not result.feasible:
        return Answer(outcome)
    result.write(plan_path)
    return Answer(outcome, PlanFile(plan_path.suffix, plan_path.read_bytes()))


def _read(task: BatchTask, copies: TemporaryCopies) -> Instance:
    if isinstance(task.source, Instance):
        return task.source
    settings = task.settings
    options = copies.unpack_options(settings.reading)
    return read_with(copies.unpack(task.source), settings.format, options, settings.registry())


def _solve(
    instance: Instance, settings: BatchSettings, copies: TemporaryCopies, started: float, stop: Stop
) -> _Solved:
    search = copies.unpack_options(settings.search)
    if search.time_limit is not None:
        limit = time_to_search(search.time_limit, clock.now() - started, instance, settings.suffix)
        search = replace(search, time_limit=limit)
    try:
        result = solve(
            instance,
            settings.backend,
            progress=lambda _: stop(),
            registry=settings.registry(),
            **vars(search),
        )
    except Exception as error:
        rescued = getattr(error, "result", None)
        if not isinstance(rescued, Result):
            raise
        return _Solved(rescued, cause_of(error))
    if result.interrupted:
        return _Solved(result, "The worker was interrupted.")
    return _Solved(result)


def _best_known_cost(path: str | None, instance: Instance) -> float | None:
    """The published plan's cost by our evaluator, since files state theirs in many units."""
    if path is None:
        return None
    try:
        evaluation = evaluate(instance, read_solution(path, instance))
    except MfsolverError as error:
        alert(f"No best-known cost: {error}")
        return None
    if not evaluation.feasible:
        alert(f"No best-known cost: in {path}, {evaluation.violations[0]}")
        return None
    return evaluation.cost


def _outcome(task: BatchTask, result: Result, best_known: float | None) -> Outcome:
    best_known_gap = None
    if best_known and result.cost is not None:
        best_known_gap = result.cost / best_known - 1
    return Outcome(
        instance=task.name,
        status=result.status.value,
        backend=result.backend,
        cost=result.cost,
        lower_bound=result.lower_bound,
        gap=result.gap,
        best_known=best_known,
        best_known_gap=best_known_gap,
        num_vehicles=result.num_vehicles,
        num_jobs=result.num_jobs,
        num_unserved=len(result.unserved),
        message=result.message,
        result=result if task.settings.keeps_result else None,
        assumptions=tuple(result.assumptions),
    )
