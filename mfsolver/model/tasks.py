"""Jobs as single nodes."""

from typing import NamedTuple

import numpy as np

from mfsolver.model import Instance
from mfsolver.model.arrays import Floats, Ints
from mfsolver.model.tolerance import allowance


class Tasks(NamedTuple):
    """Each job done in one go, as one node: the paper's equation 1, with a clock.

    A task begins at ``first`` between ``earliest`` and ``latest``, drives ``length``, and leaves
    ``last`` after ``duration``. If its own windows clash, ``latest`` is before ``earliest``.
    """

    first: Ints
    last: Ints
    length: Floats
    duration: Floats
    earliest: Floats
    latest: Floats

    @classmethod
    def of(cls, instance: Instance, tolerance: float = 1.0) -> "Tasks":
        """Windows end later by that share of the tolerance."""
        jobs, ends = instance.jobs, allowance(instance.jobs.latest, tolerance)
        first, last = jobs.places[:, 0], jobs.places[:, -1]
        length = instance.metric.pairs(first, last)
        travel = length / instance.speed
        if instance.metric.durations:
            travel = instance.travel_times(first, last)
        travel = np.minimum(travel, 1e200)  # Where no road leads, the length alone says so.
        lead = travel + jobs.service[:, :-1].sum(axis=1)  # From the first stop to the last.
        latest = np.minimum(ends[:, 0], ends[:, -1] - lead)
        ready = jobs.earliest[:, -1] - lead
        earliest = np.maximum(jobs.earliest[:, 0], np.minimum(ready, latest))
        duration = lead + jobs.service[:, -1] + np.maximum(ready - latest, 0)
        return cls(first, last, length, duration, earliest, latest)

    def take(self, chosen: Ints) -> "Tasks":
        return Tasks(*(column[chosen] for column in self))
