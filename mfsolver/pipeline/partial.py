"""Plans that may leave jobs out: what is set aside before the search, and listed after it."""

from dataclasses import replace

import numpy as np

from mfsolver.evaluation.infeasibility import why_fleet_is_short, why_infeasible
from mfsolver.evaluation.unservable import unservable
from mfsolver.model import Instance, Solution, Unserved
from mfsolver.model.arrays import Ints

NO_ROOM = "no vehicle was found with room and time for it"


class Servable:
    """The part of the ``whole`` instance that is worth a search.

    Attributes
    ----------
    instance
        If jobs may be left out, it lacks those that no vehicle could serve.
    obstacle
        Why provably no plan serves all of its jobs, if a quick look shows that.
    may_have_plan
        Whether a search could find a plan that is allowed.
    """

    def __init__(self, whole: Instance, allows_unserved: bool) -> None:
        self.whole = _with_another_try(whole)
        self._reasons = unservable(self.whole) if allows_unserved else {}  # By job set aside.
        self._kept = np.delete(np.arange(self.whole.num_jobs), list(self._reasons))
        self.instance = self.whole
        if self._reasons:
            self.instance = replace(self.whole, jobs=self.whole.jobs.take(self._kept))
        if allows_unserved:
            self.obstacle = why_fleet_is_short(self.instance)
        else:
            self.obstacle = why_infeasible(self.whole)
        self.may_have_plan = allows_unserved or self.obstacle is None

    def narrowed(self, plan: Solution) -> Solution:
        """A plan for the whole instance as one for the part, without the jobs set aside."""
        if not self._reasons:
            return plan
        in_part = np.full(self.whole.num_jobs, -1)
        in_part[self._kept] = np.arange(len(self._kept))
        return self._renumbered(plan, in_part)

    def widened(self, plan: Solution) -> tuple[Instance, Solution]:
        """The whole instance, with what ``plan`` leaves out as unserved, and the plan for it."""
        if self._reasons:
            plan = self._renumbered(plan, self._kept)
        return excusing(self.whole, plan, self._reasons), plan

    def _renumbered(self, plan: Solution, new_index: Ints) -> Solution:
        """Job ``j`` becomes ``new_index[j]``, or is left out if that is -1."""
        stops_per_job = self.whole.jobs.stops_per_job
        jobs, steps = np.divmod(plan.stops, stops_per_job)
        stops = new_index[jobs] * stops_per_job + steps
        return Solution.from_known(stops, plan.offsets, plan.vehicle_types, plan.vehicle_numbers)


def _with_another_try(instance: Instance) -> Instance:
    """Takes the jobs that an earlier plan left out off the list of the unserved."""
    if not instance.unserved:
        return instance
    ids = set(instance.jobs.ids.tolist())
    unusable = [entry for entry in instance.unserved if entry.job not in ids]
    if len(unusable) == len(instance.unserved):
        return instance
    return replace(instance, unserved=unusable)


def excusing(instance: Instance, plan: Solution, reasons: dict[int, str]) -> Instance:
    """``instance`` with the jobs that ``plan`` leaves out listed as unserved.

    ``reasons`` are by job. For the other jobs there was no room.
    """
    visits = np.bincount(plan.stops // instance.jobs.stops_per_job, minlength=instance.num_jobs)
    left_out = np.flatnonzero(visits == 0).tolist()
    if not left_out:
        return instance
    ids = instance.jobs.ids
    listed = [Unserved(ids.item(job), reasons.get(job, NO_ROOM)) for job in left_out]
    return replace(instance, unserved=[*instance.unserved, *listed])
