"""Runs a chain of backends and then the postprocessors, and checks what each returns or proves."""

from collections.abc import Callable
from functools import partial

from mfsolver.backends import Backend, Capability, Search
from mfsolver.backends.base import declared
from mfsolver.errors import Author, InputError, alert
from mfsolver.evaluation import Evaluation, evaluate
from mfsolver.methods.construct.first_plan import construct
from mfsolver.model import Solution
from mfsolver.pipeline.request import why_not
from mfsolver.pipeline.selection import Chain
from mfsolver.registry.hookspecs import Postprocessor
from mfsolver.runtime.run import Run
from mfsolver.runtime.stopping import StopReason


def run_chain(run: Run, chain: Chain) -> None:
    """The backend, each search in turn, and savings if they leave the run without a plan."""
    if not run.instance.num_jobs or not run.instance.fleet.count.any():
        run.offer(Solution([], [0]))
        run.prove(0)
        return
    _take_step(run, chain.backend, steps_left=1 + len(chain.searches))
    for done, search in enumerate(chain.searches):
        if run.should_stop() and (run.best is not None or run.stopped):
            if run.stop_reason is StopReason.TIME_LIMIT and not run.has_initial:
                alert(f"The time limit ran out before {search.name} could improve the plan.")
            break
        has_start = run.best is not None or run.draft is not None
        if has_start or not why_not(search, run.instance):
            _take_step(run, search, steps_left=len(chain.searches) - done)
    if _needs_stand_in(run, chain):
        _fall_back_on_savings(run)
    run.join()
    _require_true_proofs(run)


def postprocess(run: Run, name: str, postprocessor: Postprocessor) -> None:
    """Replaces the best plan, even by a dearer one."""
    plan, before = run.best, run.evaluation
    if plan is None or before is None:
        return
    run.end()
    run.begin(name)
    author = Author.of("postprocessor", name, postprocessor)
    with run.crew.working_for(author):
        plan = postprocessor(run.instance, plan, run)
    run.join()
    after = _checked(run, author, plan, partial(evaluate, run.instance))
    if after.num_jobs < before.num_jobs:
        raise author.fault("dropped jobs from the plan.")
    _require_true_proofs(run)
    objective = run.instance.objective
    if after.rank(objective).vehicles > before.rank(objective).vehicles:
        run.proofs.forget_costs()  # They hold only for as few vehicles as there were.
    run.incumbent.keep(plan, after)
    run.journal.note(after.cost)
    _require_true_proofs(run)


def _take_step(run: Run, step: Backend, steps_left: int) -> None:
    author, declaration = Author.of("backend", step.name, step), declared(step)
    # Searches share what time is left equally. A construction takes what it needs.
    shares_time = isinstance(step, Search) or Capability.SHARES_TIME in declaration.capabilities
    with run.sharing_time(1 / steps_left if shares_time else 1), run.crew.working_for(author):
        if declaration.wants_start(run.instance, run):
            _fall_back_on_savings(run)
        run.begin(step.name, tentative=True)
        if isinstance(step, Search) and run.best is not None:
            plan = step.improve(run.instance, run.best, run)
        else:
            plan = step.solve(run.instance, run)
    if plan is not None:
        _checked(run, author, plan, run.offer)
    _require_true_proofs(run)


def _needs_stand_in(run: Run, chain: Chain) -> bool:
    """A backend that the user named is not replaced, unless any plan is better than none."""
    capabilities = declared(chain.backend).capabilities
    if run.best is not None:
        # What a backend for complete plans happens to leave is no best try at serving many.
        return Capability.LEAVES_UNSERVED not in capabilities
    if run.allows_unserved:
        return True
    if Capability.ALL_OR_NOTHING in capabilities:
        return run.proofs.refutation is None
    return chain.choice is not None and not run.stopped


def _fall_back_on_savings(run: Run) -> None:
    """Constructs, unless that was tried, or the best plan serves all that can be served."""
    if run.draft is None and (run.best is None or run.may_serve_more):
        run.end()
        with run.crew.working_for(Author.of("construction", "savings", construct)):
            construct(run)


def _checked(
    run: Run, author: Author, plan: Solution, judge: Callable[[Solution], Evaluation]
) -> Evaluation:
    try:
        evaluation = judge(plan)
    except InputError as error:
        raise author.fault(f"returned no usable plan. {error}") from error
    if not run.accepts(plan, evaluation):
        fault = next(iter(evaluation.violations), "It moves a locked job.")
        raise author.fault(f"returned an infeasible plan. {fault}")
    return evaluation


def _require_true_proofs(run: Run) -> None:
    if run.evaluation is None or run.num_left_out:
        return  # Proofs speak only of plans for all jobs.
    if error := run.proofs.contradiction(run.evaluation):
        raise error
