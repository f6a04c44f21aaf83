"""The ``anneal`` search."""

from dataclasses import dataclass

from mfsolver.backends.base import BaseBackend, Capability
from mfsolver.model import Instance, Solution
from mfsolver.model.reductions import FLEET_FEATURES, why_not_links
from mfsolver.runtime.run import Run


@dataclass(frozen=True)
class Anneal(BaseBackend):
    """Simulated annealing of the empty links. On its own, it starts from greedy routes."""

    name = "anneal"
    features = FLEET_FEATURES
    capabilities = frozenset({Capability.KEEPS_LOCKS, Capability.LEAVES_UNSERVED})

    def why_not(self, instance: Instance) -> str | None:
        return why_not_links(instance)

    def solve(self, instance: Instance, run: Run) -> None:
        self.improve(instance, None, run)

    def improve(self, instance: Instance, solution: Solution | None, run: Run) -> None:
        from mfsolver.methods.anneal.start import anneal_from

        anneal_from(solution, run)
