"""The mean-field method: cluster, plan the flows, realise routes, with a bound beside them.

Importing a module loads its kernels, so those that only some runs need are imported where used.
"""

from mfsolver.errors import Author, blame, name_of
from mfsolver.kernels.space import Space
from mfsolver.methods.bounds.links import LinkBounds
from mfsolver.methods.meanfield.cells import Cells, cluster
from mfsolver.methods.meanfield.choice import (
    MAX_PROGRAM_EPOCHS,
    choose_clustering,
    choose_controller,
    is_well_mixed,
)
from mfsolver.methods.meanfield.clustering import kd_cells
from mfsolver.methods.meanfield.control import LinearProgram, Policy
from mfsolver.methods.meanfield.model import Controller, FlowPlan
from mfsolver.methods.meanfield.options import MeanFieldOptions
from mfsolver.methods.meanfield.tuning import fine_tune
from mfsolver.model.reductions import is_plain
from mfsolver.model.route_limits import RouteLimits
from mfsolver.runtime.run import Run

# Shares of the time left. They are rules of thumb, which leave most of it to the annealer.
_BOUND_SHARE = 0.15  # For the transport bound, which runs in the background.
_REPLAN_BOUND_SHARE = 0.075  # For that bound in a re-plan, which tends to have little time.
_TRANSPORT_PLAN_SHARE = 0.3  # For a transport that is the plan as well as the bound.
_POTENTIALS_SHARE = 0.3  # For the bound with the linear program's prices.


def plan_by_mean_field(options: MeanFieldOptions, run: Run) -> None:
    """Offers a first plan to ``run``, and proves a lower bound."""
    instance = run.instance
    run.begin("set-up")
    if not is_plain(instance, run.locked):
        from mfsolver.methods.meanfield.fleet_plan import plan_fleet

        plan_fleet(run)
        return

    bounds = LinkBounds(instance, Space.of(instance), run)
    bounds.by_depot_legs()
    if run.has_initial and not options.needs_cells:
        _bound_initial_plan(bounds, run)
        return

    is_mixed = is_well_mixed(instance)
    controller = choose_controller(options, run, is_mixed)
    if controller is None:
        _plan_without_epochs(bounds, run)
        return

    bounds.begin_transport(_BOUND_SHARE)
    cells = _cluster_places(options, controller, run)
    plan = _plan_flows(controller, cells, run)
    _offer_routes(options, cells, plan, run)

    run.begin("bound")
    if not is_mixed:
        _bound_by_epochs(bounds, cells, plan, run)
    bounds.settle()

    if options.tuning and isinstance(controller, Policy) and not (run.stopped or run.is_optimal):
        tuned = fine_tune(controller, cells.model, run, options.tuning)
        if tuned is not None:
            _offer_routes(options, cells, tuned, run)


def _bound_initial_plan(bounds: LinkBounds, run: Run) -> None:
    """The user's plan takes the place of the mean field's, so only the bound is left to do."""
    run.begin("bound")
    bounds.begin_transport(_REPLAN_BOUND_SHARE)
    bounds.settle()


def _plan_without_epochs(bounds: LinkBounds, run: Run) -> None:
    """Links every drop-off to a pickup by transport, and joins the resulting cycles into routes."""
    from mfsolver.methods.construct.splice import splice

    instance = run.instance
    run.begin("transport")
    transport = bounds.by_transport(_TRANSPORT_PLAN_SHARE)
    run.begin("splice")
    routes = splice(Space.of(instance), transport, RouteLimits.of(instance).min_routes)
    run.offer(routes.solution(instance))


def _cluster_places(options: MeanFieldOptions, controller: Controller, run: Run) -> Cells:
    clusterer, num_cells = choose_clustering(options, controller)
    run.begin(f"cluster:{name_of(clusterer)}")
    return cluster(run.instance, clusterer, options.num_clusters, run.seed, default=num_cells)


def _plan_flows(controller: Controller, cells: Cells, run: Run) -> FlowPlan:
    run.begin(controller.name)
    with blame(Author.of("controller", controller.name, controller)):
        return controller.plan(cells.model, run)


def _offer_routes(options: MeanFieldOptions, cells: Cells, plan: FlowPlan, run: Run) -> None:
    """Realises ``plan``. By default it is sampled only if it comes as the paper's moves."""
    space = Space.of(run.instance)
    default = "rounded" if plan.moves is None else "paper"
    if (options.realisation or default) == "paper":
        run.begin("realise:paper")
        from mfsolver.methods.meanfield.sampling import sample_routes

        routes = sample_routes(space, cells, plan, run.rng)
    else:
        run.begin("realise")
        from mfsolver.methods.meanfield.realise import realise

        routes = realise(space, cells, plan, run)
    run.offer(routes.solution(run.instance))


def _bound_by_epochs(bounds: LinkBounds, cells: Cells, plan: FlowPlan, run: Run) -> None:
    """Adds the linear program's prices to the bound. They charge for visits to far districts."""
    limits = cells.model.limits
    if limits.max_jobs > MAX_PROGRAM_EPOCHS or not bounds.can_use_potentials(_POTENTIALS_SHARE):
        return
    if plan.potentials is None:  # Another controller made the plan, perhaps on very few cells.
        cells = cluster(run.instance, kd_cells, num_clusters=None, seed=run.seed)
        plan = LinearProgram().plan(cells.model, run)
    prices = plan.potentials
    if prices is not None and bounds.potentials_help(cells.centre_of_place, prices.value):
        departures = max(plan.num_departures, limits.min_routes)
        bounds.by_potentials(
            cells.centres, prices.free, prices.waiting, departures, _POTENTIALS_SHARE
        )
