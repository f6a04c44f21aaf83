"""The ``pyvrp`` and ``savings`` backends."""

from dataclasses import dataclass
from typing import ClassVar

from mfsolver.evaluation import why_infeasible
from mfsolver.features import TIMED, Feature, features
from mfsolver.model import Instance, Solution
from mfsolver.peers.nodes import nodes_per_job, num_nodes, why_too_large
from mfsolver.run import Run

_FEATURES = frozenset(Feature) - {Feature.MAKESPAN}
_BYTES_PER_PAIR = 40
_SECONDS_PER_PAIR = 4e-7  # For the set-up and the first descent, which cannot be cut short.


@dataclass(frozen=True)
class Pyvrp:
    """PyVRP's iterated local search. From a large plan, it works on groups of routes."""

    name: ClassVar[str] = "pyvrp"
    features: ClassVar[frozenset[Feature]] = _FEATURES

    def why_not(self, instance: Instance) -> str | None:
        present = features(instance)
        if Feature.MAX_JOBS in present and present & TIMED and nodes_per_job(instance) == 2:
            return "cannot limit both jobs and time when loads are shared; use ortools"
        return None

    def why_not_cold(self, instance: Instance) -> str | None:
        return why_too_large(instance, _BYTES_PER_PAIR)

    def solve(self, instance: Instance, run: Run) -> None:
        from mfsolver.peers.pyvrp_driver import search

        start = None
        if _SECONDS_PER_PAIR * num_nodes(instance) ** 2 > max(run.remaining / 2, 0.5):
            start = _savings(instance, run)
            run.begin(self.name)
        search(instance, start, run)

    def improve(self, instance: Instance, solution: Solution, run: Run) -> None:
        from mfsolver.peers.pyvrp_driver import search

        search(instance, solution, run)


@dataclass(frozen=True)
class Savings:
    """Clarke and Wright's savings, at any size. PyVRP refines them by default."""

    name: ClassVar[str] = "savings"
    features: ClassVar[frozenset[Feature]] = frozenset(Feature)
    refine: ClassVar[tuple[str, ...]] = ("pyvrp",)
    leaves_unserved: ClassVar[bool] = True

    def solve(self, instance: Instance, run: Run) -> None:
        from mfsolver.peers.pyvrp_driver import search

        start = _savings(instance, run)
        if run.best is None and run.allows_unserved:
            run.offer(start.within(instance.fleet))
        can_mend = features(instance) <= _FEATURES and not Pyvrp().why_not(instance)
        if run.num_left_out and can_mend and not why_infeasible(instance):
            run.begin("pyvrp")  # The fleet is too tight for a construction alone.
            search(instance, start, run)
            run.stopped = run.stopped or run.best is None


def _savings(instance: Instance, run: Run) -> Solution:
    from mfsolver.search.savings import savings_routes

    run.begin("savings")
    run.offer(start := savings_routes(instance, run.stop_after(0.3)))
    return start
