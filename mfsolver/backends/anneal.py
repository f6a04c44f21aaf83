"""The ``anneal`` search."""

from dataclasses import dataclass
from typing import ClassVar

from mfsolver.features import Feature
from mfsolver.model import Instance, Solution
from mfsolver.reductions import LINK_FEATURES, Routes
from mfsolver.run import Run


@dataclass(frozen=True)
class Anneal:
    """Simulated annealing of the empty links. On its own, it starts from greedy routes."""

    name: ClassVar[str] = "anneal"
    features: ClassVar[frozenset[Feature]] = LINK_FEATURES

    def solve(self, instance: Instance, run: Run) -> None:
        from mfsolver.search.greedy import nearest_job_routes

        run.begin("greedy")
        start = nearest_job_routes(instance, run.should_stop).solution(instance)
        run.offer(start)
        run.begin(self.name)
        self.improve(instance, start, run)

    def improve(self, instance: Instance, solution: Solution, run: Run) -> None:
        from mfsolver.search.anneal import anneal

        anneal(instance, Routes.of(instance, solution), run)
