"""Which of an instance's jobs a plan means, by their names and places."""

import numpy as np

from mfsolver.io.plans.names import find_names
from mfsolver.io.plans.stated import StatedStops
from mfsolver.model import Instance, Shipments
from mfsolver.model.arrays import Ints
from mfsolver.pipeline.matching.places import is_elsewhere
from mfsolver.pipeline.matching.refusals import BELONG_TOGETHER, require_found
from mfsolver.pipeline.matching.shifted_rows import find_by_place

# A stop that has moved by less than this share of the map's width is still the same stop. A rule
# of thumb: in a city 20 km across, that is an address corrected by 20 m.
_NEARBY = 1e-3


def is_named_by_row(instance: Instance) -> bool:
    """Whether deleting a row of the input would rename the trips below it."""
    jobs = instance.jobs
    return isinstance(jobs, Shipments) and np.array_equal(jobs.ids, jobs.rows + 1)


def find_stops(stated: StatedStops, instance: Instance, lenient: bool) -> Ints:
    """The instance's number for each stated stop.

    A job that is unknown or elsewhere is refused or, if ``lenient``, gets negative stops.
    """
    stops_per_job = instance.jobs.stops_per_job
    jobs = find_names(instance.jobs.ids.tolist(), stated.jobs)
    require_found(jobs, stated.fault, "is no usable job of this instance", lenient)
    is_unknown = jobs < 0

    stops = np.where(is_unknown, 0, jobs * stops_per_job + stated.steps)  # 0 only stands in.
    actual = instance.metric.describe(instance.jobs.places.ravel()[stops])
    is_far = is_elsewhere(stated.places, actual, share_of_map=_NEARBY) & ~is_unknown
    has_moved = np.isin(jobs, jobs[is_far])  # A job's other stop goes with the one that moved.
    if has_moved.any() and not lenient:
        complaint = f"is at other places in the instance. {BELONG_TOGETHER}"
        raise stated.fault(int(has_moved.argmax()), complaint)
    jobs[has_moved] = -1

    has_places = set(actual) <= set(stated.places)
    if lenient and has_places and is_named_by_row(instance):
        is_shifted = is_unknown | is_elsewhere(stated.places, actual)
        if is_shifted.any():
            jobs = find_by_place(stated, instance, jobs, is_shifted)
    return jobs * stops_per_job + stated.steps
