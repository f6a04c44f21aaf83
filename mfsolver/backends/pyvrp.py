"""The ``pyvrp`` backend."""

from dataclasses import dataclass

from mfsolver.backends.base import BaseBackend
from mfsolver.methods.peers.nodes import PEER_FEATURES, nodes_per_job, num_nodes, why_too_large
from mfsolver.model import Instance, Solution
from mfsolver.model.features import TIMED, Feature, features
from mfsolver.runtime.run import Run

_BYTES_PER_PAIR = 40
_SECONDS_PER_PAIR = 4e-7  # For the set-up and the first descent, which cannot be cut short.
_SECONDS_FOR_SAVINGS = 0.5  # To load its kernels.


@dataclass(frozen=True)
class Pyvrp(BaseBackend):
    """PyVRP's iterated local search. From a large plan, it works on groups of routes."""

    name = "pyvrp"
    features = PEER_FEATURES

    def why_not(self, instance: Instance) -> str | None:
        present = features(instance)
        if Feature.MAX_JOBS in present and present & TIMED and nodes_per_job(instance) == 2:
            return "cannot limit both jobs and time when loads are shared; use ortools"
        return None

    def why_not_cold(self, instance: Instance) -> str | None:
        return why_too_large(instance, _BYTES_PER_PAIR)

    def wants_start(self, instance: Instance, run: Run) -> bool:
        set_up = _SECONDS_PER_PAIR * num_nodes(instance) ** 2
        return set_up > max(run.remaining / 2, _SECONDS_FOR_SAVINGS)

    def solve(self, instance: Instance, run: Run) -> None:
        self.improve(instance, None, run)

    def improve(self, instance: Instance, solution: Solution | None, run: Run) -> None:
        from mfsolver.methods.peers.pyvrp_driver import search_with_pyvrp

        search_with_pyvrp(solution, run, can_start_cold=not self.why_not_cold(instance))
