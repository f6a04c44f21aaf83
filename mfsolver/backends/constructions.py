"""The ``greedy`` and ``savings`` backends."""

from dataclasses import dataclass

from mfsolver.backends.base import BaseBackend, Capability
from mfsolver.methods.construct.first_plan import construct
from mfsolver.model import Instance, Solution
from mfsolver.model.features import Feature
from mfsolver.model.reductions import LINK_FEATURES
from mfsolver.runtime.run import Run


@dataclass(frozen=True)
class Greedy(BaseBackend):
    """Each vehicle in turn drives to the nearest free job until it is full."""

    name = "greedy"
    features = LINK_FEATURES

    def solve(self, instance: Instance, run: Run) -> Solution:
        from mfsolver.methods.construct.greedy import nearest_job_routes

        return nearest_job_routes(instance, run.should_stop).solution(instance)


@dataclass(frozen=True)
class Savings(BaseBackend):
    """Clarke and Wright's savings, at any size. PyVRP refines them by default."""

    name = "savings"
    features = frozenset(
        {
            Feature.SHIPMENTS,
            Feature.DELIVERIES,
            Feature.SHARED_LOADS,
            Feature.MAX_JOBS,
            Feature.LIMITED_FLEET,
            Feature.MIXED_FLEET,
            Feature.OTHER_END,
            Feature.OPEN_ROUTES,
            Feature.MAX_DISTANCE,
            Feature.MAX_DURATION,
            Feature.TIME_WINDOWS,
            Feature.TRAVEL_TIMES,
            Feature.VEHICLE_COSTS,
            Feature.FEWEST_VEHICLES,
            Feature.MAKESPAN,
        }
    )
    capabilities = frozenset({Capability.LEAVES_UNSERVED})
    refine = ("pyvrp",)

    def solve(self, instance: Instance, run: Run) -> None:
        construct(run)
