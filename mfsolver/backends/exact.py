"""The ``exact`` backend."""

from dataclasses import dataclass
from typing import ClassVar

from mfsolver.backends.construction import construct
from mfsolver.features import Feature
from mfsolver.model import Instance, Objective
from mfsolver.run import Run
from mfsolver.search.exact import MAX_JOBS, Stopped, optimal_plan, seconds_needed

_MAX_SECONDS = 8


@dataclass(frozen=True)
class Exact:
    """A proven optimum by dynamic programming, for about a dozen jobs."""

    name: ClassVar[str] = "exact"
    features: ClassVar[frozenset[Feature]] = frozenset(Feature) - {
        Feature.TIME_WINDOWS,
        Feature.TRAVEL_TIMES,
    }
    leaves_unserved: ClassVar[bool] = True

    def why_not(self, instance: Instance) -> str | None:
        if instance.num_jobs > MAX_JOBS or seconds_needed(instance) > _MAX_SECONDS:
            return (
                f"takes up to {MAX_JOBS} jobs, and fewer if vehicles are large or many. "
                f"These {instance.num_jobs:,} are too many; use ortools or auto"
            )
        return None

    def solve(self, instance: Instance, run: Run) -> None:
        try:
            plan = optimal_plan(instance, run.should_stop)
        except Stopped:
            construct(run)
            return
        verdict = run.offer(plan)
        if verdict.num_jobs < instance.num_jobs:
            run.refute(
                f"Every way to split and order the jobs breaks a limit: at most {verdict.num_jobs} "
                f"of the {instance.num_jobs} can be served. Add vehicles, or give --allow-unserved."
            )
        elif instance.objective is Objective.VEHICLES:
            run.prove(verdict.cost, vehicles=verdict.num_vehicles)
        else:
            run.prove(verdict.cost)
