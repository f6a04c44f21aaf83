"""How long routes may be, and how many there must be."""

from dataclasses import dataclass

import numpy as np

from mfsolver.model import Instance
from mfsolver.model.features import TIMED, Feature, features
from mfsolver.model.tasks import Tasks
from mfsolver.model.tolerance import allowance


@dataclass(frozen=True)
class RouteLimits:
    """Finite numbers that every plan of one job at a time keeps to."""

    max_jobs: int
    min_routes: int
    max_routes: int

    @classmethod
    def of(cls, instance: Instance) -> "RouteLimits":
        num_jobs, fleet = instance.num_jobs, instance.fleet
        max_jobs = int(min(fleet.max_jobs.max(), num_jobs))
        needed = [num_jobs / max_jobs]
        if features(instance) & (TIMED | {Feature.MAX_DISTANCE}):
            tasks = Tasks.of(instance)
            longest = np.minimum(fleet.max_duration, allowance(fleet.latest) - fleet.earliest).max()
            needed.append(tasks.length.sum() / (fleet.max_distance.max() or np.inf))
            needed += [tasks.duration.sum() / (longest or np.inf), _most_at_once(tasks)]
        fewest = int(min(np.ceil(max(needed) * (1 - 1e-9)), num_jobs))
        return cls(max_jobs, fewest, int(min(fleet.count.sum(), num_jobs)))


def _most_at_once(tasks: Tasks) -> int:
    """A task is under way from its latest start to its earliest end, whatever the plan."""
    ends = tasks.earliest + tasks.duration * (1 - 1e-9)
    is_sure = tasks.latest < ends
    starts, ends = np.sort(tasks.latest[is_sure]), np.sort(ends[is_sure])
    return int(
        (np.arange(1, len(starts) + 1) - np.searchsorted(ends, starts, "right")).max(initial=0)
    )
