"""Every way in which an itinerary can break its instance's rules."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mfsolver.evaluation.itinerary import Itinerary
from mfsolver.model import Shipments
from mfsolver.model.arrays import Bools, Floats, Ints
from mfsolver.model.tolerance import exceeds


@dataclass(frozen=True)
class Violation:
    """One broken rule. ``vehicle`` and ``job`` are as in the output table, where they apply."""

    kind: str
    message: str
    vehicle: int | str | None = None
    job: int | str | None = None

    def __str__(self) -> str:
        return self.message


def find_violations(itinerary: Itinerary) -> Iterator[Violation]:
    """All violations, grouped by kind."""
    yield from _of_jobs(itinerary)
    yield from _of_fleet(itinerary)
    yield from _of_routes(itinerary)
    yield from _of_roads(itinerary)
    if itinerary.is_timed:
        yield from _of_windows(itinerary)


def _of_jobs(itinerary: Itinerary) -> Iterator[Violation]:
    jobs, stops = itinerary.instance.jobs, itinerary.solution.stops
    counts = np.bincount(stops, minlength=jobs.places.size).reshape(jobs.places.shape)
    is_missing = counts.sum(axis=1) == 0
    if is_missing.any() and itinerary.instance.unserved:
        excused = {job for job, _ in itinerary.instance.unserved}
        is_missing[is_missing] = [job not in excused for job in jobs.ids[is_missing].tolist()]
    is_repeated = counts.max(axis=1) > 1
    yield from _for_jobs(itinerary, is_missing, "missing", "is in no route")
    yield from _for_jobs(itinerary, is_repeated, "repeated", "is served more than once")
    if isinstance(jobs, Shipments):
        yield from _of_pairs(itinerary, counts)


def _of_pairs(itinerary: Itinerary, counts: Ints) -> Iterator[Violation]:
    """``counts`` is (jobs, 2): how often each pickup and each drop-off is made."""
    is_picked_up, is_dropped_off = (counts > 0).T
    never_dropped, never_picked = is_picked_up & ~is_dropped_off, is_dropped_off & ~is_picked_up
    yield from _for_jobs(itinerary, never_dropped, "unpaired", "is never dropped off")
    yield from _for_jobs(itinerary, never_picked, "unpaired", "is never picked up")

    visit_of_stop = np.zeros(counts.size, np.int64)
    visit_of_stop[itinerary.solution.stops] = np.flatnonzero(itinerary.is_stop)
    pickup, dropoff = visit_of_stop.reshape(counts.shape).T
    route = np.append(itinerary.route, 0)  # Padded for the plan with no routes.
    is_once = (counts == 1).all(axis=1)
    is_together = route[pickup] == route[dropoff]
    text = "is picked up and dropped off by different vehicles"
    yield from _for_jobs(itinerary, is_once & ~is_together, "unpaired", text)
    is_reversed = is_once & is_together & (dropoff < pickup)
    yield from _for_jobs(itinerary, is_reversed, "order", "is dropped off before its pickup")


def _for_jobs(itinerary: Itinerary, is_faulty: Bools, kind: str, text: str) -> Iterator[Violation]:
    for job in itinerary.instance.jobs.ids[is_faulty].tolist():
        yield Violation(kind, f"Job {job} {text}.", job=job)


def _of_fleet(itinerary: Itinerary) -> Iterator[Violation]:
    fleet = itinerary.instance.fleet
    used = np.bincount(itinerary.solution.vehicle_types, minlength=fleet.num_types)
    for row in np.flatnonzero(used > fleet.count):
        which = f" of type {row + 1}" if fleet.num_types > 1 else ""
        message = f"The plan uses {used[row]} vehicles{which}; there are {fleet.count[row]:.0f}."
        yield Violation("fleet", message)


def _of_routes(itinerary: Itinerary) -> Iterator[Violation]:
    jobs = itinerary.instance.jobs
    peak_load = np.maximum.reduceat(itinerary.on_board(jobs.load), itinerary.starts)
    num_jobs = np.diff(itinerary.solution.offsets) / jobs.stops_per_job
    yield from _over_limit(itinerary, "capacity", "carries a load of", peak_load)
    yield from _over_limit(itinerary, "max_jobs", "has a job count of", num_jobs)
    yield from _over_limit(itinerary, "max_distance", "drives", itinerary.per_route(itinerary.leg))
    if itinerary.is_timed:
        yield from _over_limit(itinerary, "max_duration", "takes", itinerary.least_duration)


def _over_limit(itinerary: Itinerary, column: str, verb: str, used: Floats) -> Iterator[Violation]:
    """The routes that have ``used`` more than the fleet's ``column`` allows."""
    limits = getattr(itinerary.instance.fleet, column)[itinerary.solution.vehicle_types]
    for route in np.flatnonzero(exceeds(used, limits)):
        vehicle = itinerary.vehicles.item(route)
        message = f"Vehicle {vehicle} {verb} {used[route]:.13g}; {column} is {limits[route]:.13g}."
        yield Violation(column, message, vehicle)


def _of_roads(itinerary: Itinerary) -> Iterator[Violation]:
    for vehicle in itinerary.vehicles[itinerary.route[itinerary.is_cut_off]].tolist():
        yield Violation("no_road", f"Vehicle {vehicle} has a leg that no road allows.", vehicle)


def _of_windows(itinerary: Itinerary) -> Iterator[Violation]:
    job_of_visit = itinerary.spread(itinerary.job, -1, -1)
    for visit in np.flatnonzero(itinerary.is_late):
        vehicle = itinerary.vehicles.item(itinerary.route[visit])
        if itinerary.is_stop[visit]:
            job = itinerary.instance.jobs.ids.item(job_of_visit[visit])
            goal = f"job {job}"
        else:
            job = None
            goal = "its end"
        message = (
            f"Vehicle {vehicle} reaches {goal} at {itinerary.time[visit]:.13g}; "
            f"the latest is {itinerary.latest[visit]:.13g}."
        )
        yield Violation("time_window", message, vehicle, job)
