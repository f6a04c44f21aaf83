"""The ``ortools`` backend."""

from dataclasses import dataclass
from typing import ClassVar

from mfsolver.backends.construction import construct
from mfsolver.features import TIMED, Feature, features
from mfsolver.model import Instance, Objective, Solution
from mfsolver.peers.nodes import why_too_large
from mfsolver.run import Run

_BYTES_PER_PAIR = 72  # It takes each matrix as lists of Python's integers.
_UNAIDED_JOBS = 60  # Its first plan ignores the makespan. With more, it never evens that out.


@dataclass(frozen=True)
class Ortools:
    """OR-Tools' routing solver, with guided local search."""

    name: ClassVar[str] = "ortools"
    features: ClassVar[frozenset[Feature]] = frozenset(Feature)

    def why_not(self, instance: Instance) -> str | None:
        return why_too_large(instance, _BYTES_PER_PAIR + 24 * bool(features(instance) & TIMED))

    def solve(self, instance: Instance, run: Run) -> None:
        from mfsolver.peers.ortools_driver import search

        if instance.objective is Objective.MAKESPAN and instance.num_jobs > _UNAIDED_JOBS:
            construct(run)
            run.begin(self.name)
        search(run.best, run)

    def improve(self, instance: Instance, solution: Solution, run: Run) -> None:
        from mfsolver.peers.ortools_driver import search

        search(solution, run)
