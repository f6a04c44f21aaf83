"""Jobs as single nodes."""

from typing import NamedTuple

import numpy as np

from mfsolver.model import Instance
from mfsolver.model.arrays import Floats, Ints
from mfsolver.model.tolerance import allowance

# The time for a trip that no road allows. Its length says so already, and infinite times would
# cancel with open windows into NaN.
_AGES = 1e200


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
        jobs = instance.jobs
        first, last = jobs.places[:, 0], jobs.places[:, -1]
        length = instance.metric.pairs(first, last)
        if instance.metric.durations:
            travel = instance.travel_times(first, last)
        else:
            travel = length / instance.speed
        # From the beginning of the first stop to that of the last. A delivery's are the same.
        lead = np.minimum(travel, _AGES) + jobs.service[:, :-1].sum(axis=1)

        # The last stop's window, moved back by the lead, bears on the first stop too.
        closes = allowance(jobs.latest, tolerance)
        latest = np.minimum(closes[:, 0], closes[:, -1] - lead)
        waitless = jobs.earliest[:, -1] - lead  # Begun sooner, the task waits at its last stop.
        earliest = np.maximum(jobs.earliest[:, 0], np.minimum(waitless, latest))
        forced_wait = np.maximum(waitless - latest, 0)
        duration = lead + jobs.service[:, -1] + forced_wait
        return cls(first, last, length, duration, earliest, latest)

    def take(self, chosen: Ints) -> "Tasks":
        return Tasks(*(column[chosen] for column in self))
