"""``solve``: one deadline, and every stage's plan through the evaluator."""

import numbers
import os
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from mfsolver import clock, selection
from mfsolver.backends import Backend, Search
from mfsolver.errors import InputError, InputWarning, PluginError, blame, unknown_name
from mfsolver.evaluation import Evaluation, evaluate, why_infeasible
from mfsolver.hookspecs import Postprocessor
from mfsolver.interrupts import on_interrupt
from mfsolver.io import Source
from mfsolver.meanfield.clustering import Clusterer, Named
from mfsolver.model import Instance, Solution
from mfsolver.partial import Servable
from mfsolver.reading import read
from mfsolver.registry import Registry, default_registry
from mfsolver.replanning import Lock, matched, warm_start, with_same_vehicles
from mfsolver.result import Result, Status
from mfsolver.run import Progress, Run

MAX_THREADS = 1024
SEARCH_SETTINGS = (
    *("backend", "refine", "time_limit", "effort", "seed", "threads", "clusterer", "clusters"),
    *("checkpoint", "device", "prefer", "postprocess", "allow_unserved"),
)


def solve(
    instance: Instance | Source,
    backend: str | Backend = "auto",
    *,
    refine: str | Search | Sequence[str | Search] | None = None,
    time_limit: float | None = None,
    effort: float = 1.0,
    seed: int = 0,
    threads: int | None = None,
    initial: Result | Solution | str | os.PathLike[str] | None = None,
    lock: Lock = 0,
    allow_unserved: bool = False,
    clusterer: str | Clusterer | None = None,
    clusters: int | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    device: str | None = None,
    prefer: str | None = None,
    postprocess: str | Postprocessor | Sequence[str | Postprocessor] = (),
    progress: Callable[[Progress], object] | None = None,
    registry: Registry | None = None,
) -> Result:
    """Plans routes. Ctrl-C returns the best plan so far.

    Parameters
    ----------
    instance
        An instance, or a path or frame to :func:`read` with its defaults.
    backend
        A name, or a configured backend such as ``MeanField(num_clusters=64)``.
    refine
        The searches that follow the backend, or ``"none"``. By default, the backend's choice.
    time_limit
        Seconds for the whole call. Without it, the work is fixed and a seed gives one plan.
    effort
        Scales that fixed work.
    seed, threads
        By default all cores are used.
    initial
        A plan to start from: a result, a solution or a solution file. Jobs are matched by id:
        cancelled ones are dropped, and new ones inserted.
    lock
        How many jobs at the start of each of its routes stay as they are, or that by vehicle.
    allow_unserved
        If not all jobs fit, serve as many as can be found room for, and list the rest.
    clusterer, clusters
        How the mean-field backends group places, and into how many cells.
    checkpoint, device
        A learned backend's weights, and where it runs: ``"cpu"`` or ``"gpu"``.
    prefer
        ``"learned"`` makes ``auto`` and ``mfvrp`` use a learned policy wherever one applies.
    postprocess
        Last changes to the plan, by name or as ``(instance, solution, run) -> solution``.
    progress
        Called about ten times a second. If it returns true, the run stops with its best plan.
    registry
        Where names are looked up.
    """
    started, registry = clock.now(), registry or default_registry()
    threads = num_cores() if threads is None else threads
    check_settings(time_limit, effort, seed, threads)
    if progress is not None and not callable(progress):
        raise InputError(f"progress is {progress!r}; give a function that takes one argument.")
    if prefer not in (None, "learned"):
        raise unknown_name("preference", prefer, ["learned"])
    if not isinstance(instance, Instance):
        instance = read(instance, registry=registry)

    if lock and initial is None:
        raise InputError("lock keeps part of an earlier plan. Give that plan as initial.")
    servable = Servable(instance, allow_unserved)
    whole, instance = instance, servable.instance
    obstacle = why_infeasible(instance)
    needs = ["keeps_locks"] * bool(lock) + ["leaves_unserved"] * bool(allow_unserved and obstacle)

    choice = None
    if backend == "auto":
        backend, choice, _, usual = selection.choose_automatically(instance, registry, needs)
        refine = usual if refine is None else refine
    method = selection.choose_backend(backend, instance, registry, initial is not None, needs)
    if clusterer is not None:
        clusterer = Named(*selection.named("clusterer", clusterer, registry))
    options = {"checkpoint": checkpoint, "device": device, "num_clusters": clusters}
    method = selection.configure(method, {**options, "clusterer": clusterer}, instance)
    refine = getattr(method, "refine", ()) if refine is None else refine
    searches = selection.choose_searches(listed(refine), instance, registry, needs[: bool(lock)])
    finishers = [selection.named("postprocessor", one, registry) for one in listed(postprocess)]
    if initial is not None and not searches and not isinstance(method, Search):
        raise InputError(f"{method.name!r} cannot start from a plan. Add a refinement to do that.")

    run = Run(instance, time_limit, effort, int(seed), int(threads), progress, started, prefer)
    run.allows_unserved = allow_unserved
    with on_interrupt(run.interrupt):
        if obstacle and not allow_unserved:
            run.refute(obstacle)
        elif initial is not None:
            run.begin("initial", tentative=True)
            warm_start(run, earlier := servable.narrowed(matched(initial, whole)), lock)
            run.end()
        if not run.refutation:
            try:
                _search(run, method, searches)
            except BaseException:
                run.stopped = True  # Or its background tasks would go on.
                raise
            run.join()
        for name, finisher in finishers:
            _postprocess(run, name, finisher)
        run.end()
    if run.has_initial and run.best is not None:
        run.best = with_same_vehicles(instance, run.best, earlier)
    if run.callback_error:
        raise run.callback_error
    return _result(run, servable, method, choice)


def _search(run: Run, method: Backend, searches: list[Search]) -> None:
    if not run.instance.num_jobs or not run.instance.fleet.count.any():
        run.offer(Solution([], [0]))
        run.prove(0)
        return
    for index, step in enumerate([method, *searches]):
        if index and (run.best is not None or run.stopped) and run.should_stop():
            if not (run.stopped or run.is_optimal or run.has_initial):
                message = f"The time limit ran out before {step.name} could improve the plan."
                warnings.warn(message, InputWarning, stacklevel=3)
            break
        if index and run.best is None and selection.why_not(step, run.instance):
            continue  # It could only have refined a plan.
        run.begin(step.name, tentative=True)
        # Searches share what time is left equally. A construction takes what it needs.
        shares_time = isinstance(step, Search) or getattr(step, "shares_time", False)
        later = len(searches) - index if shares_time else 0
        with run.sharing_time(1 / (1 + later)), blame("backend", step.name):
            if isinstance(step, Search) and run.best is not None:
                solution = step.improve(run.instance, run.best, run)
            else:
                solution = step.solve(run.instance, run)
        if solution is not None:
            _checked(run, "backend", step.name, solution, run.offer)
        _require_true_bound(run, "backend", step.name)
    if run.best is None and run.allows_unserved:
        from mfsolver.search.savings import savings_routes

        run.begin("savings")  # The backend knows only complete plans, and found none.
        run.offer(savings_routes(run.instance, lambda: False).within(run.instance.fleet))


def _postprocess(run: Run, name: str, finisher: Postprocessor) -> None:
    if run.best is None:
        return
    run.end()
    run.begin(name)
    with blame("postprocessor", name):
        solution = finisher(run.instance, run.best, run)
    evaluation = _checked(run, "postprocessor", name, solution, partial(evaluate, run.instance))
    if run.instance.num_jobs - evaluation.num_jobs > run.num_left_out:
        raise PluginError(f"The postprocessor {name!r} dropped jobs from the plan.")
    _require_true_bound(run, "postprocessor", name)
    run.best, run.evaluation = solution, evaluation
    run.history.append((clock.now() - run.started, evaluation.cost))


def _require_true_bound(run: Run, kind: str, name: str) -> None:
    bound, cost = run.lower_bound, run.cost
    if (
        not run.num_left_out
        and bound is not None
        and cost is not None
        and not bound <= cost * (1 + 1e-8)
    ):
        raise PluginError(
            f"The {kind} {name!r} gave a lower bound of {bound:.10g}, but a plan costs {cost:.10g}."
        )


def _checked(
    run: Run, kind: str, name: str, solution: Solution, judge: Callable[[Solution], Evaluation]
) -> Evaluation:
    try:
        evaluation = judge(solution)
    except InputError as error:
        raise PluginError(f"The {kind} {name!r} returned no usable plan. {error}") from error
    if not run.accepts(solution, evaluation):
        fault = next(iter(evaluation.violations), "It moves a locked job.")
        raise PluginError(f"The {kind} {name!r} returned an infeasible plan. {fault}")
    return evaluation


def _result(run: Run, servable: Servable, method: Backend, choice: str | None) -> Result:
    instance, plan, evaluation, message = run.instance, run.best, run.evaluation, run.refutation
    if plan is None:
        status = Status.INFEASIBLE if message else Status.NO_SOLUTION
        proven = f" At least {run.min_vehicles:,} vehicles are needed." * (run.min_vehicles > 1)
        more = " or more vehicles" * bool(instance.fleet.count.sum() < instance.num_jobs)
        message = message or (
            f"{method.name!r} found no feasible plan, though there may be one.{proven} Give it "
            f"more time{more}, or give --allow-unserved."
        )
    else:
        instance, plan = servable.widened(plan)
        evaluation = evaluation if instance is run.instance else evaluate(instance, plan)
        status = Status.OPTIMAL if run.is_optimal else Status.FEASIBLE
        status = Status.PARTIAL if instance.unserved else status
    return Result(
        instance=instance,
        status=status,
        backend=method.name,
        solution=plan,
        evaluation=evaluation,
        lower_bound=None if run.num_left_out else run.lower_bound,  # It is for all the jobs.
        min_vehicles=run.min_vehicles or None,
        stages=tuple(run.stages),
        seconds=clock.now() - run.started,
        message=message,
        interrupted=run.interrupted,
        choice=choice,
        history=tuple(run.history),
    )


def check_settings(time_limit: float | None, effort: float, seed: int, threads: int) -> None:
    for name, value in (
        ("time_limit", 1 if time_limit is None else time_limit),
        ("effort", effort),
    ):
        if not isinstance(value, numbers.Real) or not 0 < float(value) < float("inf"):
            raise InputError(f"{name} is {value!r}; give a finite number above 0.")
    for name, value, low, high in (
        ("seed", seed, 0, 2**32 - 1),
        ("threads", threads, 1, MAX_THREADS),
    ):
        if not isinstance(value, numbers.Integral) or not low <= value <= high:
            raise InputError(f"{name} is {value!r}; give a whole number from {low} to {high}.")


def num_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def listed(one_or_many: Any) -> list[Any]:
    return list(one_or_many) if isinstance(one_or_many, list | tuple) else [one_or_many]
