"""Every way in which an itinerary can break its instance's rules."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mfsolver.evaluation.itinerary import Itinerary
from mfsolver.model import Shipments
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
    for vehicle in itinerary.vehicles[itinerary.route[itinerary.is_cut_off]].tolist():
        yield Violation("no_road", f"Vehicle {vehicle} has a leg that no road allows.", vehicle)
    if itinerary.is_timed:
        yield from _of_windows(itinerary)


def _of_jobs(itinerary: Itinerary) -> Iterator[Violation]:
    jobs, stops = itinerary.instance.jobs, itinerary.solution.stops
    visits = np.bincount(stops, minlength=jobs.places.size).reshape(jobs.places.shape)
    missing = visits.sum(axis=1) == 0
    if missing.any() and (excused := {job for job, _ in itinerary.instance.unserved}):
        missing[missing] = [job not in excused for job in jobs.ids[missing].tolist()]
    faults = [
        ("missing", missing, "is in no route"),
        ("repeated", (visits > 1).any(axis=1), "is served more than once"),
    ]
    if isinstance(jobs, Shipments):
        visit = np.zeros(jobs.places.size, np.int64)
        visit[stops] = np.flatnonzero(itinerary.is_stop)
        pickup, dropoff = visit[0::2], visit[1::2]
        once = (visits == 1).all(axis=1)
        route = np.append(itinerary.route, 0)  # Padded for the plan with no routes.
        together = route[pickup] == route[dropoff]
        faults += [
            ("unpaired", (visits[:, 0] > 0) & (visits[:, 1] == 0), "is never dropped off"),
            ("unpaired", (visits[:, 0] == 0) & (visits[:, 1] > 0), "is never picked up"),
            ("unpaired", once & ~together, "is picked up and dropped off by different vehicles"),
            ("order", once & together & (dropoff < pickup), "is dropped off before its pickup"),
        ]
    for kind, faulty, text in faults:
        for job in jobs.ids[faulty].tolist():
            yield Violation(kind, f"Job {job} {text}.", job=job)


def _of_fleet(itinerary: Itinerary) -> Iterator[Violation]:
    fleet = itinerary.instance.fleet
    used = np.bincount(itinerary.solution.vehicle_types, minlength=fleet.num_types)
    for row in np.flatnonzero(used > fleet.count):
        which = f" of type {row + 1}" if fleet.num_types > 1 else ""
        message = f"The plan uses {used[row]} vehicles{which}; there are {fleet.count[row]:.0f}."
        yield Violation("fleet", message)


def _of_routes(itinerary: Itinerary) -> Iterator[Violation]:
    jobs, fleet = itinerary.instance.jobs, itinerary.instance.fleet
    peak_load = np.maximum.reduceat(itinerary.on_board(jobs.load), itinerary.starts)
    num_jobs = np.diff(itinerary.solution.offsets) / jobs.stops_per_job
    measures = [
        ("capacity", "carries a load of", peak_load),
        ("max_jobs", "has a job count of", num_jobs),
        ("max_distance", "drives", itinerary.per_route(itinerary.leg)),
    ]
    if itinerary.is_timed:
        measures.append(("max_duration", "takes", itinerary.least_duration))
    for kind, verb, values in measures:
        limits = getattr(fleet, kind)[itinerary.solution.vehicle_types]
        for route in np.flatnonzero(exceeds(values, limits)):
            vehicle = itinerary.vehicles.item(route)
            message = (
                f"Vehicle {vehicle} {verb} {values[route]:.13g}; {kind} is {limits[route]:.13g}."
            )
            yield Violation(kind, message, vehicle)


def _of_windows(itinerary: Itinerary) -> Iterator[Violation]:
    job_at = itinerary.spread(itinerary.job, -1, -1)
    for visit in np.flatnonzero(itinerary.is_late):
        vehicle = itinerary.vehicles.item(itinerary.route[visit])
        job = itinerary.instance.jobs.ids.item(job_at[visit]) if job_at[visit] >= 0 else None
        message = (
            f"Vehicle {vehicle} reaches {'its end' if job is None else f'job {job}'} at "
            f"{itinerary.time[visit]:.13g}; the latest is {itinerary.latest[visit]:.13g}."
        )
        yield Violation("time_window", message, vehicle, job)
