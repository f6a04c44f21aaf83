"""The ``exact`` backend."""

from dataclasses import dataclass
from typing import ClassVar

from mfsolver.features import Feature
from mfsolver.model import Instance
from mfsolver.run import Run
from mfsolver.search.exact import MAX_JOBS, optimal_plan, seconds_needed

_MAX_SECONDS = 8


@dataclass(frozen=True)
class Exact:
    """A proven optimum by dynamic programming, for about a dozen jobs."""

    name: ClassVar[str] = "exact"
    features: ClassVar[frozenset[Feature]] = frozenset(Feature) - {
        Feature.TIME_WINDOWS,
        Feature.TRAVEL_TIMES,
    }

    def why_not(self, instance: Instance) -> str | None:
        if instance.num_jobs > MAX_JOBS or seconds_needed(instance) > _MAX_SECONDS:
            return (
                f"takes up to {MAX_JOBS} jobs, and fewer if vehicles are large or many. "
                f"These {instance.num_jobs:,} are too many; use ortools or auto"
            )
        return None

    def solve(self, instance: Instance, run: Run) -> None:
        plan, is_finished = optimal_plan(instance, run.should_stop)
        if plan is not None:
            run.prove(run.offer(plan).cost, vehicles=plan.num_routes)
        elif is_finished:
            run.refute("Every way to split and order the jobs breaks a limit. Add vehicles.")
