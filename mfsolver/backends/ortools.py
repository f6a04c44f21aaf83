"""The ``ortools`` backend."""

from dataclasses import dataclass
from typing import ClassVar

from mfsolver.features import TIMED, Feature, features
from mfsolver.model import Instance, Objective, Solution
from mfsolver.peers.nodes import why_too_large
from mfsolver.run import Run

_BYTES_PER_PAIR = 72  # It takes each matrix as lists of Python's integers.
_WINDOW_JOBS = 2500  # At 5,000, its search for a first plan runs on for minutes past the limit.
_UNAIDED_JOBS = 60  # Its first plan ignores the makespan. With more, it never evens that out.


@dataclass(frozen=True)
class Ortools:
    """OR-Tools' routing solver, with guided local search."""

    name: ClassVar[str] = "ortools"
    features: ClassVar[frozenset[Feature]] = frozenset(Feature)

    def why_not(self, instance: Instance) -> str | None:
        return why_too_large(instance, _BYTES_PER_PAIR + 24 * bool(features(instance) & TIMED))

    def why_not_cold(self, instance: Instance) -> str | None:
        if Feature.TIME_WINDOWS in features(instance) and instance.num_jobs > _WINDOW_JOBS:
            return f"cannot keep a time limit with windows on over {_WINDOW_JOBS:,} jobs; use auto"
        return None

    def solve(self, instance: Instance, run: Run) -> Solution | None:
        from mfsolver.peers.ortools_search import search

        if instance.objective is Objective.MAKESPAN and instance.num_jobs > _UNAIDED_JOBS:
            from mfsolver.search.savings import savings_routes

            run.begin("savings")
            run.offer(savings_routes(instance, run.stop_after(0.3)))
            run.begin(self.name)
        return search(instance, run.best, run)

    def improve(self, instance: Instance, solution: Solution, run: Run) -> Solution | None:
        from mfsolver.peers.ortools_search import search

        return search(instance, solution, run)
