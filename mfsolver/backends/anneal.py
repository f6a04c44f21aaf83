"""The ``anneal`` search."""

from dataclasses import dataclass
from typing import ClassVar

from mfsolver.features import Feature
from mfsolver.model import Instance, Solution
from mfsolver.reductions import FLEET_FEATURES, Routes, why_not_links
from mfsolver.run import Run


@dataclass(frozen=True)
class Anneal:
    """Simulated annealing of the empty links. On its own, it starts from greedy routes."""

    name: ClassVar[str] = "anneal"
    features: ClassVar[frozenset[Feature]] = FLEET_FEATURES
    keeps_locks: ClassVar[bool] = True
    leaves_unserved: ClassVar[bool] = True

    def why_not(self, instance: Instance) -> str | None:
        return why_not_links(instance)

    def solve(self, instance: Instance, run: Run) -> None:
        start = None
        if run.is_plain:
            from mfsolver.search.greedy import nearest_job_routes

            run.begin("greedy")
            run.offer(start := nearest_job_routes(instance, run.should_stop).solution(instance))
            run.begin(self.name)
        self.improve(instance, start, run)

    def improve(self, instance: Instance, solution: Solution | None, run: Run) -> None:
        from mfsolver.search.anneal import anneal

        start = Routes.of(instance, solution) if solution else None
        if run.is_plain and start:
            from mfsolver.search.cycle import PlainSearch

            anneal(PlainSearch(run, start), run)
            return
        from mfsolver.fleets.cycle import FleetSearch

        search = FleetSearch(run, start)
        run.offer(search.start.solution(instance))
        anneal(search, run)
