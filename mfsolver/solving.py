"""``solve``: one deadline, and every stage's plan through the evaluator."""

import numbers
import os
from collections.abc import Callable, Sequence
from functools import partial

from mfsolver import clock, selection
from mfsolver.backends import Backend, Search
from mfsolver.backends.construction import construct
from mfsolver.errors import Author, InputError, alert, blame, unknown_name
from mfsolver.evaluation import Evaluation, evaluate, why_infeasible
from mfsolver.hookspecs import Postprocessor
from mfsolver.interrupts import on_interrupt
from mfsolver.io import Source
from mfsolver.meanfield.clustering import Clusterer, Named
from mfsolver.model import Instance, Objective, Solution
from mfsolver.partial import Servable
from mfsolver.proofs import Proofs
from mfsolver.reading import read
from mfsolver.registry import Registry, default_registry
from mfsolver.replanning import Lock, matched, warm_start, with_earlier_depot, with_same_vehicles
from mfsolver.result import Result, Status
from mfsolver.run import Progress, Run
from mfsolver.selection import listed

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

    If a later stage fails, the error that is raised has the best plan until then as its ``result``.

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
    if initial is not None:
        instance = with_earlier_depot(instance, initial)
    servable = Servable(instance, allow_unserved)
    instance = servable.instance
    obstacle = why_infeasible(instance)
    if clusterer is not None:
        clusterer = Named(*selection.named("clusterer", clusterer, registry))
    request = selection.Request(
        options={"checkpoint": checkpoint, "num_clusters": clusters, "clusterer": clusterer},
        device=device,
        prefers_learned=prefer == "learned",
        is_warm=initial is not None,
        has_locks=bool(lock),
        is_fleet_short=bool(allow_unserved and obstacle),
    )
    steps, choice = selection.choose_steps(backend, refine, instance, registry, request)
    finishers = [selection.named("postprocessor", one, registry) for one in listed(postprocess)]

    run = Run(instance, time_limit, effort, int(seed), int(threads), progress, started, prefer)
    run.allows_unserved, earlier = allow_unserved, None
    with on_interrupt(run.interrupt):
        try:
            if obstacle:
                run.refute(obstacle)
            if allow_unserved or not obstacle:
                if initial is not None:
                    run.begin("initial", tentative=True)
                    earlier = servable.narrowed(matched(initial, servable.whole))
                    warm_start(run, earlier, lock)
                    run.end()
                _search(run, steps, is_chosen=choice is not None)
            for name, finisher in finishers:
                _postprocess(run, name, finisher)
            run.end()
            if run.callback_error:
                raise run.callback_error
        except BaseException as error:
            run.stopped = True  # Or its background tasks would go on.
            if run.best is not None:
                run.proofs = Proofs()  # They have not been checked against the plan.
                error.result = _result(run, servable, steps[0], choice, earlier)  # type: ignore[attr-defined]
            raise
        return _result(run, servable, steps[0], choice, earlier)


def _search(run: Run, steps: list[Backend], is_chosen: bool) -> None:
    """Runs the backend and then each refinement, and checks what they have proven."""
    if not run.instance.num_jobs or not run.instance.fleet.count.any():
        run.offer(Solution([], [0]))
        run.prove(0)
        return
    for index, step in enumerate(steps):
        if index and (run.best is not None or run.stopped) and run.should_stop():
            if not (run.stopped or run.is_optimal or run.has_initial):
                message = f"The time limit ran out before {step.name} could improve the plan."
                alert(message)
            break
        if index and not (run.best or run.draft) and selection.why_not(step, run.instance):
            continue  # It could only have refined a plan.
        # Searches share what time is left equally. A construction takes what it needs.
        shares_time = isinstance(step, Search) or getattr(step, "shares_time", False)
        with run.sharing_time(1 / (len(steps) - index) if shares_time else 1):
            _take_step(run, step)
    wants_any_plan = run.allows_unserved or (is_chosen and not run.stopped)
    # What a backend for complete plans happens to leave is no best try at serving many.
    is_scrap = run.may_serve_more and not getattr(steps[0], "leaves_unserved", False)
    if (run.best is None or is_scrap) and run.draft is None and wants_any_plan:
        with blame(Author.of("construction", "savings", construct)):
            construct(run)
    run.join()
    _require_true_proofs(run)


def _take_step(run: Run, step: Backend) -> None:
    run.author = Author.of("backend", step.name, step)
    run.begin(step.name, tentative=True)
    with blame(run.author):
        if isinstance(step, Search) and run.best is not None:
            solution = step.improve(run.instance, run.best, run)
        else:
            solution = step.solve(run.instance, run)
    if solution is not None:
        _checked(run, solution, run.offer)
    _require_true_proofs(run)


def _postprocess(run: Run, name: str, finisher: Postprocessor) -> None:
    if run.best is None or run.evaluation is None:
        return
    run.end()
    run.begin(name)
    run.author = Author.of("postprocessor", name, finisher)
    with blame(run.author):
        solution = finisher(run.instance, run.best, run)
    run.join()
    evaluation = _checked(run, solution, partial(evaluate, run.instance))
    if evaluation.num_jobs < run.evaluation.num_jobs:
        raise run.author.fault("dropped jobs from the plan.")
    _require_true_proofs(run)
    has_more_vehicles = evaluation.num_vehicles > run.evaluation.num_vehicles
    if has_more_vehicles and run.instance.objective is Objective.VEHICLES:
        run.proofs.forget_costs()  # They hold only for as few vehicles as there were.
    run.best, run.evaluation = solution, evaluation
    run.history.append((clock.now() - run.started, evaluation.cost))
    _require_true_proofs(run)


def _require_true_proofs(run: Run) -> None:
    if error := run.contradiction():
        raise error


def _checked(run: Run, solution: Solution, judge: Callable[[Solution], Evaluation]) -> Evaluation:
    try:
        evaluation = judge(solution)
    except InputError as error:
        raise run.author.fault(f"returned no usable plan. {error}") from error
    if not run.accepts(solution, evaluation):
        fault = next(iter(evaluation.violations), "It moves a locked job.")
        raise run.author.fault(f"returned an infeasible plan. {fault}")
    return evaluation


def _why_no_plan(run: Run, method: Backend) -> str:
    if run.refutation:
        return run.refutation
    message = f"{method.name!r} found no feasible plan, though there may be one."
    if run.min_vehicles > 1:
        message += f" At least {run.min_vehicles:,} vehicles are needed."
    if run.instance.fleet.count.sum() < run.instance.num_jobs:
        return f"{message} Give it more time or more vehicles, or give --allow-unserved."
    return f"{message} Give it more time, or give --allow-unserved."


def _result(
    run: Run, servable: Servable, method: Backend, choice: str | None, earlier: Solution | None
) -> Result:
    instance, plan, evaluation, message = run.instance, run.best, run.evaluation, None
    lower_bound = None if run.num_left_out else run.lower_bound  # It is for all the jobs.
    if plan is None:
        status = Status.INFEASIBLE if run.refutation else Status.NO_SOLUTION
        message = _why_no_plan(run, method)
    else:
        if earlier is not None:
            plan = with_same_vehicles(instance, plan, earlier)
        instance, plan = servable.widened(plan)
        evaluation = evaluation if instance is run.instance else evaluate(instance, plan)
        status = Status.OPTIMAL if run.is_optimal else Status.FEASIBLE
        status = Status.PARTIAL if instance.unserved else status
        if lower_bound is not None and evaluation is not None:
            lower_bound = min(lower_bound, evaluation.cost)  # It is above by rounding at most.
    return Result(
        instance=instance,
        status=status,
        backend=method.name,
        solution=plan,
        evaluation=evaluation,
        lower_bound=lower_bound,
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
