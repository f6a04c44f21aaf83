"""The first plan of every backend that has none of its own."""

from mfsolver.evaluation import feasible_part
from mfsolver.model import Solution
from mfsolver.model.features import Feature, features
from mfsolver.model.reductions import has_rounded_limits
from mfsolver.model.routes import Routes
from mfsolver.runtime.run import Run

_SHARE = 0.3  # Of the time left, for each method. A rule of thumb: most should go to a search.

# The kernels of insertion know one shipment at a time, and times that follow from distances.
_BEYOND_INSERTION = frozenset({Feature.DELIVERIES, Feature.TRAVEL_TIMES})


def construct(run: Run) -> None:
    """Offers savings routes. If the fleet is too tight for them, it inserts what does not fit."""
    from mfsolver.methods.construct.savings import savings_routes

    instance = run.instance
    run.begin("savings")
    routes = savings_routes(instance, run.stop_after(_SHARE), _SHARE * run.remaining)
    if run.offer(routes).feasible:
        return
    run.incumbent.keep_draft(routes)
    kept = feasible_part(instance, routes)
    run.offer(kept)
    if features(instance).isdisjoint(_BEYOND_INSERTION) and not has_rounded_limits(instance):
        _fit_in_the_rest(run, kept)


def _fit_in_the_rest(run: Run, kept: Solution) -> None:
    """Inserts the other jobs. If windows keep some out, it begins again, job by job in time."""
    from mfsolver.methods.construct.link_tables import LinkTables

    instance = run.instance
    run.begin("insertion")
    tables = LinkTables(instance)
    completed = tables.completed(Routes.of(instance, kept), _SHARE * run.remaining)
    run.offer(completed.solution(instance))
    if run.num_left_out and tables.has_windows:
        run.begin("dispatch")
        run.offer(tables.dispatched(seconds=_SHARE * run.remaining).solution(instance))
