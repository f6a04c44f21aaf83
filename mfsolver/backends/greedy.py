"""The ``greedy`` baseline."""

from dataclasses import dataclass
from typing import ClassVar

from mfsolver.features import Feature
from mfsolver.model import Instance, Solution
from mfsolver.reductions import LINK_FEATURES
from mfsolver.run import Run


@dataclass(frozen=True)
class Greedy:
    """Each vehicle in turn drives to the nearest free job until it is full."""

    name: ClassVar[str] = "greedy"
    features: ClassVar[frozenset[Feature]] = LINK_FEATURES

    def solve(self, instance: Instance, run: Run) -> Solution:
        from mfsolver.search.greedy import nearest_job_routes

        return nearest_job_routes(instance, run.should_stop).solution(instance)
