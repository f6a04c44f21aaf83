"""The ``pyvrp`` backend."""

from dataclasses import dataclass

from mfsolver.backends.base import BaseBackend
from mfsolver.methods.peers.integer.nodes import (
    PEER_FEATURES,
    nodes_per_job,
    num_nodes,
    why_too_large,
)
from mfsolver.model import Instance, Solution
from mfsolver.model.features import TIMED, Feature, features
from mfsolver.runtime.run import Run

_BYTES_PER_PAIR = 40  # Of nodes. A cold start on 3,000 trips with windows peaks at 41.
# For the set-up and the first descent, which cannot be cut short. In `benchmarks.peers`, PyVRP's
# first plan for 3,000 and 5,000 trips takes 2.5e-7 to 3.2e-7.
_SECONDS_PER_PAIR = 4e-7
_SET_UP_SHARE = 0.5  # Of the time left, at most. A rule of thumb: the search needs some too.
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
        return set_up > max(_SET_UP_SHARE * run.remaining, _SECONDS_FOR_SAVINGS)

    def solve(self, instance: Instance, run: Run) -> None:
        self.improve(instance, None, run)

    def improve(self, instance: Instance, solution: Solution | None, run: Run) -> None:
        from mfsolver.methods.peers.pyvrp.driver import search_with_pyvrp

        search_with_pyvrp(solution, run, can_start_cold=self.why_not_cold(instance) is None)
