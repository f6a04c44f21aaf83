"""The ``exact`` backend."""

from dataclasses import dataclass

from mfsolver.backends.base import BaseBackend, Capability
from mfsolver.methods.exact import MAX_JOBS, prove_optimum, seconds_needed
from mfsolver.model import Instance
from mfsolver.model.features import Feature
from mfsolver.runtime.run import Run

_MAX_SECONDS = 8


@dataclass(frozen=True)
class Exact(BaseBackend):
    """A proven optimum by dynamic programming, for about a dozen jobs."""

    name = "exact"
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
            Feature.VEHICLE_COSTS,
            Feature.FEWEST_VEHICLES,
            Feature.MAKESPAN,
        }
    )
    capabilities = frozenset({Capability.LEAVES_UNSERVED, Capability.ALL_OR_NOTHING})

    def why_not(self, instance: Instance) -> str | None:
        if instance.num_jobs > MAX_JOBS or seconds_needed(instance) > _MAX_SECONDS:
            return (
                f"takes up to {MAX_JOBS} jobs, and fewer if vehicles are large or many. "
                f"These {instance.num_jobs:,} are too many; use ortools or auto"
            )
        return None

    def solve(self, instance: Instance, run: Run) -> None:
        prove_optimum(run)
