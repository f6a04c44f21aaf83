"""The ``mfvrp`` backends: cluster, plan the flows, realise routes, with a bound beside them."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np

from mfsolver.errors import Author, InputError, blame, name_of, unknown_name
from mfsolver.features import Feature, features
from mfsolver.learning.checkpoint import load_checkpoint, shipped
from mfsolver.learning.devices import wants_gpu
from mfsolver.meanfield.clustering import MAX_CLUSTERS, Clusterer, Named, k_means, kd_cells
from mfsolver.meanfield.control import IMPROVED, PAPER, LinearProgram, Policy
from mfsolver.meanfield.model import Controller, FlowPlan
from mfsolver.model import Instance, arrays
from mfsolver.reductions import FLEET_FEATURES, LINK_FEATURES, RouteLimits, why_not_links
from mfsolver.run import Run

if TYPE_CHECKING:
    from mfsolver.bounds.links import LinkBounds
    from mfsolver.meanfield.cells import Cells

MAX_EPOCHS = 64  # Longer routes are planned without epochs,
MIN_ROUTES = 3  # and so are fleets too small to be a mean field.
MAX_POLICY_EPOCHS = 256
BOUND_SHARE = 0.15  # Of the time limit.
POLICY_CELLS, TUNING_CELLS = 256, 48
_MIXED_JOBS, _MIXED_LENGTH = 1000, 8
REALISATIONS = ("rounded", "paper")


@dataclass(frozen=True)
class MeanField:
    """Mean-field control, for vehicles that carry one job at a time.

    Parameters
    ----------
    clusterer, num_clusters
        What groups the places into cells, and into how many. By default k-d cells, whose number
        grows with the instance.
    controller
        What plans the flows between the cells. By default the linear program or the policy.
    realisation
        ``"rounded"``, or ``"paper"`` for moves that each vehicle samples. That is the default
        only for a policy from the paper's recipe.
    checkpoint
        A policy from ``mfsolver train mfvrp``, to use instead of the shipped one.
    device
        ``"cpu"``, or ``"gpu"`` to run the policy there. By default only fine-tuning uses a GPU.
    """

    name: ClassVar[str] = "mfvrp"
    features: ClassVar[frozenset[Feature]] = FLEET_FEATURES
    refine: ClassVar[tuple[str, ...]] = ("anneal",)
    is_learned: ClassVar[bool] = False
    tuning: ClassVar[Literal["limit", "finite"] | None] = None

    clusterer: Clusterer | None = None
    num_clusters: int | None = None
    controller: Controller | None = None
    realisation: str | None = None
    checkpoint: str | os.PathLike[str] | None = None
    device: str | None = None

    def __post_init__(self) -> None:
        if self.num_clusters is not None:
            arrays.counts("clusters", self.num_clusters, (), minimum=1)
            if self.num_clusters > MAX_CLUSTERS:
                raise InputError(f"clusters is {self.num_clusters}; the limit is {MAX_CLUSTERS}.")
        if self.realisation not in (None, *REALISATIONS):
            raise unknown_name("realisation", self.realisation, REALISATIONS)
        if self.controller and self._needs_policy:
            raise InputError("A controller replaces the policy; give it to MeanField() alone.")
        if self.device is not None:
            wants_gpu(self.device)

    @property
    def shares_time(self) -> bool:
        return self.tuning is not None

    @property
    def keeps_locks(self) -> bool:
        return not self._needs_cells

    @property
    def leaves_unserved(self) -> bool:
        return not self._needs_cells

    @property
    def _needs_policy(self) -> bool:
        return self.is_learned or self.checkpoint is not None or self.device == "gpu"

    @property
    def _needs_cells(self) -> bool:
        """Whether something was asked for that only a plan on cells and epochs would run."""
        options = (self.clusterer, self.num_clusters, self.controller, self.realisation)
        return self._needs_policy or any(option is not None for option in options)

    def why_not(self, instance: Instance) -> str | None:
        length = min(instance.fleet.max_jobs.max(), instance.num_jobs)
        if self._needs_cells and length > MAX_POLICY_EPOCHS:
            return (
                f"plans routes of up to {MAX_POLICY_EPOCHS} jobs on cells, not {length:.0f}; use "
                "mfvrp as it is"
            )
        if self._needs_cells and (extra := features(instance) - LINK_FEATURES):
            return f"has no cells or policy for {', '.join(sorted(extra))}; use mfvrp as it is"
        return why_not_links(instance)

    def solve(self, instance: Instance, run: Run) -> None:
        run.begin("set-up")
        if not run.is_plain:
            from mfsolver.fleets.planning import plan_fleet

            plan_fleet(run)
            return
        from mfsolver.bounds.links import LinkBounds
        from mfsolver.kernels.space import Space

        space = Space.of(instance)
        bounds = LinkBounds(instance, space, run)
        bounds.by_depot_legs()
        if run.has_initial and not self._needs_cells:
            run.begin("bound")  # The user's plan takes the place of the mean field's.
            bounds.begin_transport(BOUND_SHARE / 2)
            bounds.settle()
            return
        is_well_mixed = _is_well_mixed(instance)
        controller = self._controller(instance, run, is_well_mixed)
        if controller is None:
            from mfsolver.meanfield.splice import splice

            run.begin("transport")
            transport = bounds.by_transport(2 * BOUND_SHARE)
            run.begin("splice")
            routes = splice(space, transport, RouteLimits.of(instance).min_routes)
            run.offer(routes.solution(instance))
            return

        bounds.begin_transport(BOUND_SHARE)
        cells = self._cluster(instance, controller, run)
        run.begin(controller.name)
        with blame(Author.of("controller", controller.name, controller)):
            plan = controller.plan(cells.model, run)
        self._realise(cells, plan, run)
        run.begin("bound")
        if not is_well_mixed:
            _bound_by_epochs(bounds, cells, plan, run)
        bounds.settle()
        if not self.tuning or not isinstance(controller, Policy) or run.stopped or run.is_optimal:
            return
        if tuned := controller.fine_tuned(cells.model, run, self.tuning):
            self._realise(cells, tuned, run)

    def _controller(self, instance: Instance, run: Run, is_well_mixed: bool) -> Controller | None:
        """``None`` stands for a plan without epochs."""
        limits = RouteLimits.of(instance)
        if self.controller:
            return self.controller
        if self.checkpoint:
            return Policy(load_checkpoint(self.checkpoint, [IMPROVED, PAPER]), self.device)
        if self._needs_policy or (run.prefer == "learned" and limits.max_jobs <= MAX_POLICY_EPOCHS):
            return Policy(shipped(IMPROVED), self.device)
        if limits.max_jobs > MAX_EPOCHS or limits.min_routes < MIN_ROUTES:
            return LinearProgram() if self._needs_cells else None
        return Policy(shipped(IMPROVED), self.device) if is_well_mixed else LinearProgram()

    def _cluster(self, instance: Instance, controller: Controller, run: Run) -> "Cells":
        from mfsolver.meanfield.cells import cluster

        clusterer, most = Named("kd", kd_cells), None
        if isinstance(controller, Policy):
            most = TUNING_CELLS if self.tuning else POLICY_CELLS
            if controller.is_papers:
                clusterer, most = (
                    Named("kmeans", k_means),
                    controller.checkpoint.settings["clusters"],
                )
        chosen = self.clusterer or clusterer
        run.begin(f"cluster:{name_of(chosen)}")
        return cluster(instance, chosen, self.num_clusters, run.seed, default=most)

    def _realise(self, cells: "Cells", plan: FlowPlan, run: Run) -> None:
        from mfsolver.kernels.space import Space
        from mfsolver.meanfield.realise import realise

        space = Space.of(run.instance)
        if self.realisation == "paper" or (plan.moves and not self.realisation):
            run.begin("realise:paper")
            from mfsolver.meanfield.sampling import sample_routes

            routes = sample_routes(space, cells, plan, run.rng)
        else:
            run.begin("realise")
            routes = realise(space, cells, plan, run)
        run.offer(routes.solution(run.instance))


class Hybrid(MeanField):
    """Mean-field control and annealing, then PyVRP."""

    name, refine = "hybrid", ("anneal", "pyvrp")


class LearnedMeanField(MeanField):
    """Mean-field control by a learned policy, the shipped one or your own (MFVRP-G)."""

    name, is_learned = "mfvrp-g", True


class TunedMeanField(MeanField):
    """The learned policy, fine-tuned on this instance's limit model (MFVRP-F)."""

    name, is_learned, tuning = "mfvrp-f", True, "limit"


class FiniteTunedMeanField(MeanField):
    """The learned policy, fine-tuned on this instance's finite fleet (MFVRP-FD)."""

    name, is_learned, tuning = "mfvrp-fd", True, "finite"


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
    from mfsolver.meanfield.cells import cluster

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
