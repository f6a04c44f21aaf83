"""The ``ortools`` backend."""

from dataclasses import dataclass

from mfsolver.backends.base import BaseBackend
from mfsolver.methods.peers.integer.nodes import PEER_FEATURES, why_too_large
from mfsolver.model import Instance, Objective, Solution
from mfsolver.model.features import TIMED, Feature, features
from mfsolver.runtime.run import Run

# For each pair of nodes. OR-Tools takes a matrix as lists of Python's integers.
_BYTES, _BYTES_WITH_TIMES = 72, 96
# Its first plan ignores the makespan. A rule of thumb: with more jobs, it never evens that out.
_UNAIDED_JOBS = 60


@dataclass(frozen=True)
class Ortools(BaseBackend):
    """OR-Tools' routing solver, with guided local search."""

    name = "ortools"
    features = PEER_FEATURES | {Feature.MAKESPAN}

    def why_not(self, instance: Instance) -> str | None:
        return why_too_large(instance, _BYTES_WITH_TIMES if features(instance) & TIMED else _BYTES)

    def wants_start(self, instance: Instance, run: Run) -> bool:
        return instance.objective is Objective.MAKESPAN and instance.num_jobs > _UNAIDED_JOBS

    def solve(self, instance: Instance, run: Run) -> None:
        self.improve(instance, None, run)

    def improve(self, instance: Instance, solution: Solution | None, run: Run) -> None:
        from mfsolver.methods.peers.ortools.driver import search_with_ortools

        search_with_ortools(solution, run)
