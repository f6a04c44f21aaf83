"""Plans that may leave jobs out: what is set aside before the search, and listed after it."""

from dataclasses import replace

import numpy as np

from mfsolver.evaluation.unservable import unservable
from mfsolver.io.stops import known_stops
from mfsolver.model import Instance, Solution, Unserved

NO_ROOM = "no vehicle was found with room and time for it"


class Servable:
    """``instance`` is the whole one without the jobs that no vehicle could serve."""

    def __init__(self, whole: Instance, sets_aside: bool) -> None:
        if whole.unserved:  # The jobs that an earlier plan left out get another try.
            ids = set(whole.jobs.ids.tolist())
            rows = [entry for entry in whole.unserved if entry.job not in ids]
            whole = whole if len(rows) == len(whole.unserved) else replace(whole, unserved=rows)
        self.whole, self._reasons = whole, unservable(whole) if sets_aside else {}
        self._kept = np.delete(np.arange(whole.num_jobs), list(self._reasons))
        self.instance = replace(whole, jobs=whole.jobs.take(self._kept)) if self._reasons else whole

    def narrowed(self, plan: Solution) -> Solution:
        if not self._reasons:
            return plan
        index = np.full(self.whole.num_jobs, -1)
        index[self._kept] = np.arange(len(self._kept))
        return self._renumbered(plan, index)

    def widened(self, plan: Solution) -> tuple[Instance, Solution]:
        """The whole instance, with what ``plan`` leaves out as unserved, and the plan for it."""
        plan = self._renumbered(plan, self._kept) if self._reasons else plan
        return excusing(self.whole, plan, self._reasons), plan

    def _renumbered(self, plan: Solution, index: np.ndarray) -> Solution:
        job, step = np.divmod(plan.stops, width := self.whole.jobs.stops_per_job)
        stops = index[job] * width + step
        return known_stops(stops, plan.offsets, plan.vehicle_types, plan.vehicle_numbers)


def excusing(instance: Instance, plan: Solution, reasons: dict[int, str]) -> Instance:
    """``instance`` with the jobs that ``plan`` leaves out listed as unserved."""
    visits = np.bincount(plan.stops // instance.jobs.stops_per_job, minlength=instance.num_jobs)
    left_out, ids = np.flatnonzero(visits == 0).tolist(), instance.jobs.ids
    listed = [Unserved(ids.item(job), reasons.get(job, NO_ROOM)) for job in left_out]
    return replace(instance, unserved=[*instance.unserved, *listed]) if listed else instance
