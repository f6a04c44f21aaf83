"""The mean-field method: cluster, plan the flows, realise routes, with a bound beside them."""

from typing import TYPE_CHECKING

import numpy as np

from mfsolver.errors import Author, blame, name_of
from mfsolver.learning.checkpoint import load_checkpoint, shipped
from mfsolver.methods.meanfield.clustering import Named, k_means, kd_cells
from mfsolver.methods.meanfield.control import IMPROVED, PAPER, LinearProgram, Policy
from mfsolver.methods.meanfield.model import Controller, FlowPlan
from mfsolver.methods.meanfield.options import MAX_POLICY_EPOCHS, MeanFieldOptions
from mfsolver.model import Instance
from mfsolver.model.reductions import is_plain
from mfsolver.model.route_limits import RouteLimits
from mfsolver.runtime.run import Run

if TYPE_CHECKING:
    from mfsolver.methods.bounds.links import LinkBounds
    from mfsolver.methods.meanfield.cells import Cells

MAX_EPOCHS = 64  # Longer routes are planned without epochs,
MIN_ROUTES = 3  # and so are fleets too small to be a mean field.
BOUND_SHARE = 0.15  # Of the time limit.
POLICY_CELLS, TUNING_CELLS = 256, 48
_MIXED_JOBS, _MIXED_LENGTH = 1000, 8


def plan_by_mean_field(options: MeanFieldOptions, run: Run) -> None:
    instance = run.instance
    run.begin("set-up")
    if not is_plain(instance, run.locked):
        from mfsolver.methods.meanfield.fleet_plan import plan_fleet

        plan_fleet(run)
        return
    from mfsolver.kernels.space import Space
    from mfsolver.methods.bounds.links import LinkBounds

    space = Space.of(instance)
    bounds = LinkBounds(instance, space, run)
    bounds.by_depot_legs()
    if run.has_initial and not options.needs_cells:
        run.begin("bound")  # The user's plan takes the place of the mean field's.
        bounds.begin_transport(BOUND_SHARE / 2)
        bounds.settle()
        return
    is_well_mixed = _is_well_mixed(instance)
    controller = _controller(options, instance, run, is_well_mixed)
    if controller is None:
        from mfsolver.methods.construct.splice import splice

        run.begin("transport")
        transport = bounds.by_transport(2 * BOUND_SHARE)
        run.begin("splice")
        routes = splice(space, transport, RouteLimits.of(instance).min_routes)
        run.offer(routes.solution(instance))
        return

    bounds.begin_transport(BOUND_SHARE)
    cells = _cluster(options, instance, controller, run)
    run.begin(controller.name)
    with blame(Author.of("controller", controller.name, controller)):
        plan = controller.plan(cells.model, run)
    _realise(options, cells, plan, run)
    run.begin("bound")
    if not is_well_mixed:
        _bound_by_epochs(bounds, cells, plan, run)
    bounds.settle()
    if not options.tuning or not isinstance(controller, Policy) or run.stopped or run.is_optimal:
        return
    if tuned := controller.fine_tuned(cells.model, run, options.tuning):
        _realise(options, cells, tuned, run)


def _controller(
    options: MeanFieldOptions, instance: Instance, run: Run, is_well_mixed: bool
) -> Controller | None:
    """``None`` stands for a plan without epochs."""
    limits = RouteLimits.of(instance)
    if options.controller:
        return options.controller
    if options.checkpoint:
        return Policy(load_checkpoint(options.checkpoint, [IMPROVED, PAPER]), options.device)
    if options.needs_policy or (run.prefer == "learned" and limits.max_jobs <= MAX_POLICY_EPOCHS):
        return Policy(shipped(IMPROVED), options.device)
    if limits.max_jobs > MAX_EPOCHS or limits.min_routes < MIN_ROUTES:
        return LinearProgram() if options.needs_cells else None
    return Policy(shipped(IMPROVED), options.device) if is_well_mixed else LinearProgram()


def _cluster(
    options: MeanFieldOptions, instance: Instance, controller: Controller, run: Run
) -> "Cells":
    from mfsolver.methods.meanfield.cells import cluster

    clusterer, most = Named("kd", kd_cells), None
    if isinstance(controller, Policy):
        most = TUNING_CELLS if options.tuning else POLICY_CELLS
        if controller.is_papers:
            clusterer, most = (
                Named("kmeans", k_means),
                controller.checkpoint.settings["clusters"],
            )
    chosen = options.clusterer or clusterer
    run.begin(f"cluster:{name_of(chosen)}")
    return cluster(instance, chosen, options.num_clusters, run.seed, default=most)


def _realise(options: MeanFieldOptions, cells: "Cells", plan: FlowPlan, run: Run) -> None:
    from mfsolver.kernels.space import Space
    from mfsolver.methods.meanfield.realise import realise

    space = Space.of(run.instance)
    if options.realisation == "paper" or (plan.moves and not options.realisation):
        run.begin("realise:paper")
        from mfsolver.methods.meanfield.sampling import sample_routes

        routes = sample_routes(space, cells, plan, run.rng)
    else:
        run.begin("realise")
        routes = realise(space, cells, plan, run)
    run.offer(routes.solution(run.instance))


def _is_well_mixed(instance: Instance) -> bool:
    """Whether many trips join scattered places all over the map, in routes that are not short.

    No district then needs vehicles of its own. The policy plans as well as the linear program, and
    sooner, and the program's prices would add nothing to the bound.
    """
    if instance.num_jobs < _MIXED_JOBS or RouteLimits.of(instance).max_jobs < _MIXED_LENGTH:
        return False
    pickups, dropoffs = instance.jobs.places[:: 1 + instance.num_jobs // 2000].T
    shuffled = np.random.default_rng(0).permutation(dropoffs)
    trips, crossings = (instance.metric.pairs(pickups, ends) for ends in (dropoffs, shuffled))
    is_scattered = np.quantile(instance.metric.pairs(dropoffs, shuffled), 0.02) > 0.1 * trips.mean()
    return bool(is_scattered and trips.mean() > 0.9 * crossings.mean())


def _bound_by_epochs(bounds: "LinkBounds", cells: "Cells", plan: FlowPlan, run: Run) -> None:
    from mfsolver.methods.meanfield.cells import cluster

    limits, share = cells.model.limits, 2 * BOUND_SHARE
    if limits.max_jobs > MAX_EPOCHS or not bounds.can_use_potentials(share):
        return
    if plan.potentials is None:  # Only the linear program has prices.
        cells = cluster(run.instance, kd_cells, None, run.seed)
        plan = LinearProgram().plan(cells.model, run)
    prices = plan.potentials
    if prices and bounds.potentials_help(cells.centres[cells.of_place], prices.value):
        departures = max(round(plan.served[:, 0].sum()), limits.min_routes)
        bounds.by_potentials(cells.centres, prices.free, prices.waiting, departures, share)
