"""Makes the result of a run, in the terms of the instance that the user gave."""

from mfsolver.evaluation import evaluate
from mfsolver.pipeline.partial import Servable
from mfsolver.pipeline.result import Result, Status
from mfsolver.pipeline.selection import Chain
from mfsolver.pipeline.warm_start import WarmStart
from mfsolver.runtime.run import Run
from mfsolver.runtime.stopping import StopReason


def result_of(run: Run, chain: Chain, servable: Servable, start: WarmStart | None) -> Result:
    instance, plan, evaluation = run.instance, run.best, run.evaluation
    lower_bound = message = None
    if plan is None or evaluation is None:
        status = Status.INFEASIBLE if run.proofs.refutation else Status.NO_SOLUTION
        message = run.proofs.refutation or _why_no_plan(run, chain)
    else:
        if start is not None:
            plan = start.with_same_vehicles(plan)
        instance, plan = servable.widened(plan)
        if instance is not run.instance:
            evaluation = evaluate(instance, plan)
        if run.lower_bound is not None and not run.num_left_out:  # It is for all the jobs.
            lower_bound = min(run.lower_bound, evaluation.cost)  # It is above by rounding at most.
        if instance.unserved:
            status = Status.PARTIAL
        else:
            status = Status.OPTIMAL if run.is_optimal else Status.FEASIBLE
    return Result(
        instance=instance,
        status=status,
        backend=chain.backend.name,
        solution=plan,
        evaluation=evaluation,
        lower_bound=lower_bound,
        min_vehicles=run.min_vehicles or None,
        stages=tuple(run.journal.stages),
        seconds=run.deadline.elapsed,
        message=message,
        interrupted=run.stop_reason is StopReason.INTERRUPT,
        choice=chain.choice,
        history=tuple(run.journal.history),
    )


def _why_no_plan(run: Run, chain: Chain) -> str:
    message = f"{chain.backend.name!r} found no feasible plan, though there may be one."
    if run.min_vehicles > 1:
        message += f" At least {run.min_vehicles:,} vehicles are needed."
    if run.instance.fleet.count.sum() < run.instance.num_jobs:
        return f"{message} Give it more time or more vehicles, or give --allow-unserved."
    return f"{message} Give it more time, or give --allow-unserved."
