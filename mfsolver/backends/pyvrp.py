"""The ``pyvrp`` and ``savings`` backends."""

from dataclasses import dataclass
from typing import ClassVar

from mfsolver.backends.construction import construct
from mfsolver.features import TIMED, Feature, features
from mfsolver.model import Instance, Solution
from mfsolver.peers.nodes import nodes_per_job, num_nodes, why_too_large
from mfsolver.run import Run

_BYTES_PER_PAIR = 40
_SECONDS_PER_PAIR = 4e-7  # For the set-up and the first descent, which cannot be cut short.


@dataclass(frozen=True)
class Pyvrp:
    """PyVRP's iterated local search. From a large plan, it works on groups of routes."""

    name: ClassVar[str] = "pyvrp"
    features: ClassVar[frozenset[Feature]] = frozenset(Feature) - {Feature.MAKESPAN}

    def why_not(self, instance: Instance) -> str | None:
        present = features(instance)
        if Feature.MAX_JOBS in present and present & TIMED and nodes_per_job(instance) == 2:
            return "cannot limit both jobs and time when loads are shared; use ortools"
        return None

    def why_not_cold(self, instance: Instance) -> str | None:
        return why_too_large(instance, _BYTES_PER_PAIR)

    def solve(self, instance: Instance, run: Run) -> None:
        from mfsolver.peers.pyvrp_driver import search

        is_slow = _SECONDS_PER_PAIR * num_nodes(instance) ** 2 > max(run.remaining / 2, 0.5)
        if is_slow and run.draft is None:
            construct(run)
            run.begin(self.name)
        search(instance, run.draft if run.num_left_out else run.best, run)

    def improve(self, instance: Instance, solution: Solution, run: Run) -> None:
        from mfsolver.peers.pyvrp_driver import search

        # It keeps to the jobs of its start, so it must look for a plan with all of them first.
        if run.may_serve_more and (run.draft or not self.why_not_cold(instance)):
            self.solve(instance, run)
            if not run.num_left_out or run.should_stop():
                return
        if solution.num_routes:
            search(instance, solution, run)


@dataclass(frozen=True)
class Savings:
    """Clarke and Wright's savings, at any size. PyVRP refines them by default."""

    name: ClassVar[str] = "savings"
    features: ClassVar[frozenset[Feature]] = frozenset(Feature)
    refine: ClassVar[tuple[str, ...]] = ("pyvrp",)
    leaves_unserved: ClassVar[bool] = True

    def solve(self, instance: Instance, run: Run) -> None:
        construct(run)
