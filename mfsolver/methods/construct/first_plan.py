"""The first plan of every backend that has none of its own."""

from mfsolver.evaluation import feasible_part
from mfsolver.model.features import Feature, features
from mfsolver.model.reductions import has_rounded_limits
from mfsolver.model.routes import Routes
from mfsolver.runtime.run import Run

_SHARE = 0.3  # Of the time left, for each method.


def construct(run: Run) -> None:
    """Offers savings routes. If the fleet is too tight for them, it inserts what does not fit."""
    from mfsolver.methods.construct.savings import savings_routes

    instance, present = run.instance, features(run.instance)
    run.begin("savings")
    routes = savings_routes(instance, run.stop_after(_SHARE), _SHARE * run.remaining)
    if run.offer(routes).feasible:
        return
    run.incumbent.keep_draft(routes)
    run.offer(kept := feasible_part(instance, routes))
    if present & {Feature.DELIVERIES, Feature.TRAVEL_TIMES} or has_rounded_limits(instance):
        return
    from mfsolver.methods.construct.link_tables import LinkTables

    run.begin("insertion")
    problem = LinkTables(instance)
    completed = problem.completed(Routes.of(instance, kept), _SHARE * run.remaining)
    run.offer(completed.solution(instance))
    if run.num_left_out and problem.has_windows:
        run.begin("dispatch")
        run.offer(problem.dispatched(seconds=_SHARE * run.remaining).solution(instance))
