"""The ``mfvrp`` backend: cluster, plan the flows, realise routes, with a bound beside them."""

from dataclasses import dataclass, field
from typing import ClassVar

from mfsolver.errors import InputError, name_of
from mfsolver.features import Feature
from mfsolver.meanfield.clustering import MAX_CLUSTERS, Clusterer, Named, kd_cells
from mfsolver.meanfield.control import LinearProgram
from mfsolver.meanfield.model import Controller
from mfsolver.model import Instance, arrays
from mfsolver.reductions import LINK_FEATURES, RouteLimits
from mfsolver.run import Run

MAX_EPOCHS = 64  # Longer routes are planned without epochs,
MIN_ROUTES = 3  # and so are fleets too small to be a mean field.
BOUND_SHARE = 0.15  # Of the time limit.
_KD = Named("kd", kd_cells)


@dataclass(frozen=True)
class MeanField:
    """Mean-field control, for vehicles that carry one job at a time from one depot.

    Parameters
    ----------
    clusterer
        What groups the places into cells.
    num_clusters
        The number of cells. By default it grows with the instance.
    controller
        What plans the flows between the cells.
    """

    name: ClassVar[str] = "mfvrp"
    features: ClassVar[frozenset[Feature]] = LINK_FEATURES
    refine: ClassVar[tuple[str, ...]] = ("anneal",)

    clusterer: Clusterer = _KD
    num_clusters: int | None = None
    controller: Controller = field(default_factory=LinearProgram)

    def __post_init__(self) -> None:
        if self.num_clusters is not None:
            arrays.counts("clusters", self.num_clusters, (), minimum=1)
            if self.num_clusters > MAX_CLUSTERS:
                raise InputError(f"clusters is {self.num_clusters}; the limit is {MAX_CLUSTERS}.")

    def solve(self, instance: Instance, run: Run) -> None:
        run.begin("set-up")
        from mfsolver.bounds.links import LinkBounds
        from mfsolver.kernels.space import Space
        from mfsolver.meanfield.cells import cluster
        from mfsolver.meanfield.realise import realise
        from mfsolver.meanfield.splice import splice

        space, limits = Space.of(instance), RouteLimits.of(instance)
        bounds = LinkBounds(instance, space, run)
        bounds.by_depot_legs()
        if limits.max_jobs > MAX_EPOCHS or limits.min_routes < MIN_ROUTES:
            run.begin("transport")
            transport = bounds.by_transport(2 * BOUND_SHARE)
            run.begin("splice")
            run.offer(splice(space, transport, limits.min_routes).solution(instance))
            return

        with run.meanwhile(lambda: bounds.by_transport(BOUND_SHARE)):
            run.begin(f"cluster:{name_of(self.clusterer)}")
            cells = cluster(instance, self.clusterer, self.num_clusters, run.seed)
            run.begin(self.controller.name)
            plan = self.controller.plan(cells.model, run)
            run.begin("realise")
            run.offer(realise(space, cells, plan, run).solution(instance))
            run.begin("bound")
            prices, share = plan.potentials, 2 * BOUND_SHARE
            if prices and bounds.potentials_help(
                cells.centres[cells.of_place], prices.value, share
            ):
                departures = max(round(plan.served[:, 0].sum()), limits.min_routes)
                bounds.by_potentials(cells.centres, prices.free, prices.waiting, departures, share)
