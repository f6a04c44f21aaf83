"""The best plan of a run, and what a plan must keep to become that."""

import numpy as np

from mfsolver.evaluation import Evaluation
from mfsolver.model import Instance, Solution
from mfsolver.model.arrays import Bools, segment_of


class Incumbent:
    """``plan`` is the best one that was accepted, and ``evaluation`` has its figures."""

    def __init__(self, instance: Instance, allows_unserved: bool, locked: Bools | None) -> None:
        self._instance, self._allows_unserved, self._locked = instance, allows_unserved, locked
        self.plan: Solution | None = None
        self.evaluation: Evaluation | None = None
        self.draft: Solution | None = None

    @property
    def num_left_out(self) -> int:
        if self.evaluation is None:
            return self._instance.num_jobs
        return self._instance.num_jobs - self.evaluation.num_jobs

    def accepts(self, plan: Solution, evaluation: Evaluation) -> bool:
        """Whether ``plan`` keeps the instance's rules, and the locks of the first plan."""
        for violation in evaluation.violations:
            if violation.kind != "missing" or not self._allows_unserved:
                return False
        if self._locked is None or self.plan is None:
            return True
        return self._positions(plan, self._locked) == self._positions(self.plan, self._locked)

    def is_beaten_by(self, evaluation: Evaluation) -> bool:
        if self.evaluation is None:
            return True
        objective = self._instance.objective
        return evaluation.rank(objective) < self.evaluation.rank(objective)

    def keep(self, plan: Solution, evaluation: Evaluation) -> None:
        self.plan, self.evaluation = plan, evaluation

    def keep_draft(self, routes: Solution) -> None:
        self.draft = routes

    def _positions(self, plan: Solution, chosen: Bools) -> set[tuple[int, ...]]:
        """Each chosen job with its position, its route's first job and its row of the fleet."""
        jobs, offsets = plan.to_jobs(self._instance)
        route = segment_of(offsets)
        position, first_job = np.arange(len(jobs)) - offsets[route], jobs[offsets[route]]
        table = np.column_stack([jobs, position, first_job, plan.vehicle_types[route]])
        return set(map(tuple, table[chosen[jobs]].tolist()))
