"""Finds trips that have no ids, after rows have come and gone and their numbers name others."""

import numpy as np

from mfsolver.errors import alert
from mfsolver.io.plans.names import numbers_in
from mfsolver.io.plans.stated import StatedStops
from mfsolver.model import Instance, arrays
from mfsolver.model.arrays import Bools, Ints
from mfsolver.pipeline.matching.places import label_rows


def find_by_place(
    stated: StatedStops, instance: Instance, by_number: Ints, is_shifted: Bools
) -> Ints:
    """Each stated stop's job, or -1.

    Above the first shifted row, the numbers hold. From there on, a trip is the one at its very
    places, and trips at the same places pair off in their order. Failing that, it is the one that
    it is ``by_number``, if no other trip has taken that.

    Parameters
    ----------
    by_number
        (stops,) the job with the stop's row number, if that is near enough, or else -1.
    is_shifted
        (stops,) whether that job is missing, or not at the very same place.
    """
    numbers, first_stop, trip_of_stop = np.unique(
        numbers_in(stated.jobs), return_index=True, return_inverse=True
    )
    if (numbers < 0).any():
        return by_number  # The plan's own names are not row numbers.
    trip_labels, job_labels = _label_places(stated, instance, first_stop, trip_of_stop)

    first_shifted = numbers[trip_of_stop[is_shifted]].min()
    trips = np.flatnonzero(numbers >= first_shifted)
    jobs = np.flatnonzero(instance.jobs.ids >= first_shifted)
    paired_trips, paired_jobs = _pair_off(trip_labels[trips], job_labels[jobs])

    job_of_trip = by_number[first_stop]
    job_of_trip[np.isin(job_of_trip, jobs[paired_jobs])] = -1
    job_of_trip[trips[paired_trips]] = jobs[paired_jobs]

    is_doubtful = (job_of_trip < 0) & np.isin(trip_labels, job_labels)
    if is_doubtful.any():
        alert(
            f"The plan's job {numbers[is_doubtful.argmax()]} is taken to be gone, but that may be "
            "another trip between the same places. Give the trips an id column."
        )
    return job_of_trip[trip_of_stop]


def _label_places(
    stated: StatedStops, instance: Instance, first_stop: Ints, trip_of_stop: Ints
) -> tuple[Ints, Ints]:
    """A label for each of the plan's trips, and for each job. The same places get the same one."""
    columns = []
    for step in range(instance.jobs.stops_per_job):
        stops = np.flatnonzero(stated.steps == step)
        stop_of_trip = first_stop.copy()  # That stands in, where a plan lacks one of the two.
        stop_of_trip[trip_of_stop[stops]] = stops
        for axis, values in instance.metric.describe(instance.jobs.places[:, step]).items():
            columns.append(np.concatenate([stated.places[axis][stop_of_trip], values]))
    labels = label_rows(columns)
    num_trips = len(first_stop)
    return labels[:num_trips], labels[num_trips:]


def _pair_off(these: Ints, those: Ints) -> tuple[Ints, Ints]:
    """Positions in each, which pair a label's first with its first, its second with its second."""
    num_labels = max(these.max(initial=0), those.max(initial=0)) + 1
    _, in_these, in_those = np.intersect1d(
        these + num_labels * arrays.occurrences(these),
        those + num_labels * arrays.occurrences(those),
        return_indices=True,
    )
    return in_these, in_those
