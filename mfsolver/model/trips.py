"""From trips, in arrays or a table's rows, to the parts of an instance, with the defaults."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mfsolver.errors import InputError, alert
from mfsolver.model import arrays, units
from mfsolver.model.arrays import Floats, Ints
from mfsolver.model.fleet import OPEN, Fleet
from mfsolver.model.jobs import Jobs, Shipments, Unserved
from mfsolver.model.layout import Layout, lay_out_indices, lay_out_points
from mfsolver.model.metric import Coordinates, Metric
from mfsolver.model.objective import Objective
from mfsolver.model.roads import RoadGraph, RoadNetwork
from mfsolver.model.rules import Rules
from mfsolver.model.snapping import lay_out_on_map
from mfsolver.model.strays import warn_of_strays

DEFAULT_MAX_JOBS = 15
"""Of a route that nothing else limits. It is a documented convention, and was not tuned."""


@dataclass(frozen=True, kw_only=True)
class Trips:
    """What is known beside the rules, unchecked. See :meth:`Instance.from_trips` for the fields."""

    pickups: ArrayLike
    dropoffs: ArrayLike
    depots: ArrayLike | None
    loads: ArrayLike
    earliest: ArrayLike
    latest: ArrayLike
    fleet: Fleet | None
    metric: str | Metric | RoadNetwork
    rounding: str
    ids: ArrayLike | None
    rows: ArrayLike | None
    in_minutes: bool


class InstanceParts(NamedTuple):
    """The fields of an :class:`Instance` that trips and rules settle."""

    metric: Metric
    jobs: Jobs
    fleet: Fleet
    objective: Objective
    speed: float
    unserved: list[Unserved]
    assumptions: list[str]


def gather_parts(trips: Trips, rules: Rules) -> InstanceParts:
    """Checks the trips, lays the rules over them, and fills in what is left open."""
    layout = _lay_out(trips)
    metric, assumptions = layout.metric, list(layout.assumptions)
    speed = 1.0
    if isinstance(trips.metric, RoadNetwork) and isinstance(metric, RoadGraph):
        speed = units.speed_on_map(metric.network, rules.speed, trips.in_minutes, assumptions)
    jobs: Jobs = _shipments(trips, layout.places)
    fleet = _fleet_at(layout.depots, trips.fleet)
    require_known_places(metric, jobs, fleet)

    speed = rules.on_speed(speed, metric)
    jobs = rules.on_jobs(jobs)  # A rule may have a value for each job, on the map or off it.
    fleet = rules.on_fleet(fleet)
    objective = rules.on_objective(Objective.DISTANCE)
    jobs, unserved = _without_off_map(jobs, layout)

    if rules.speed is None and units.takes_km_per_hour(metric):
        _require_no_times(jobs, fleet)
        if objective is Objective.MAKESPAN or jobs.service.any():
            assumptions.append(f"Driving 1 {metric.unit} takes one unit of time (set --speed).")
    if np.isinf(fleet.count).any():
        assumptions.append("The fleet is unlimited (set --vehicles).")
    if rules.max_jobs is None and _are_routes_endless(jobs, fleet, objective):
        max_jobs = max(DEFAULT_MAX_JOBS, math.ceil(len(jobs) / max(fleet.count.sum(), 1)))
        fleet = fleet.changed(max_jobs=max_jobs)
        assumptions.append(f"A route has at most {max_jobs} jobs (set --max-jobs).")

    if isinstance(metric, Coordinates) and len(jobs):
        warn_of_strays(metric, jobs, layout.depots)
    return InstanceParts(metric, jobs, fleet, objective, speed, unserved, assumptions)


def require_known_places(metric: Metric, jobs: Jobs, fleet: Fleet) -> None:
    remedy = f"the metric has only {metric.num_places} places, numbered from 0"
    for name, places in (("places", jobs.places), ("start", fleet.start), ("end", fleet.end)):
        arrays.require(places < metric.num_places, name, places, remedy)


def _lay_out(trips: Trips) -> Layout:
    metric = trips.metric
    if isinstance(metric, Metric):
        return lay_out_indices(metric, trips.pickups, trips.dropoffs, trips.depots)
    if isinstance(metric, RoadNetwork):
        return lay_out_on_map(metric, trips.pickups, trips.dropoffs, trips.depots)
    return lay_out_points(metric, trips.pickups, trips.dropoffs, trips.depots, trips.rounding)


def _shipments(trips: Trips, places: Ints) -> Shipments:
    earliest = _at_pickups("earliest", trips.earliest, len(places), at_dropoffs=-np.inf)
    latest = _at_pickups("latest", trips.latest, len(places), at_dropoffs=np.inf)
    return Shipments(places, trips.loads, earliest, latest, ids=trips.ids, rows=trips.rows)


def _at_pickups(name: str, times: ArrayLike, num_jobs: int, at_dropoffs: float) -> Floats:
    """One edge of both stops' windows: (jobs, 2), or (2,) if it is the same for all jobs."""
    at_pickups = arrays.floats(name, times, finite=False)
    if at_pickups.shape not in ((), (num_jobs,)):
        raise InputError(f"{name} has shape {at_pickups.shape}; expected ({num_jobs},).")
    return np.stack(np.broadcast_arrays(at_pickups, at_dropoffs), axis=-1)


def _fleet_at(depots: Ints, fleet: Fleet | None) -> Fleet:
    """The user's fleet with places for its depot numbers, or else endless identical vehicles."""
    if fleet is None:
        return Fleet(start=depots)
    for name, used in (("start", fleet.start), ("end", fleet.end)):
        arrays.require(used < len(depots), name, used, f"there are only {len(depots)} depots")
    end = np.where(fleet.end == OPEN, OPEN, depots[fleet.end])
    return replace(fleet, start=depots[fleet.start], end=end)


def _without_off_map(jobs: Jobs, layout: Layout) -> tuple[Jobs, list[Unserved]]:
    """The jobs that are on the map, and the others."""
    if not layout.off_map:
        return jobs, []
    unserved = [Unserved(jobs.ids.item(job), reason) for job, reason in layout.off_map.items()]
    alert(
        f"{len(unserved):,} of {len(jobs):,} jobs are off the map, and are listed as unserved. "
        f"The first is job {unserved[0].job}: {unserved[0].reason}."
    )
    return jobs.take(np.delete(np.arange(len(jobs)), list(layout.off_map))), unserved


def _require_no_times(jobs: Jobs, fleet: Fleet) -> None:
    """For trips without a speed, where minutes cannot be set against kilometres."""
    remedy = "With distances in km or metres that needs a speed: give --speed in km/h."
    is_timed = np.isfinite(jobs.earliest[:, 0]) | np.isfinite(jobs.latest[:, 0])
    if is_timed.any():
        row = jobs.rows[is_timed.argmax()]
        raise InputError(f"The job in row {row + 1} has a pickup time. {remedy}")
    if np.isfinite([fleet.max_duration, fleet.earliest, fleet.latest]).any():
        raise InputError(f"The routes have a time limit. {remedy}")


def _are_routes_endless(jobs: Jobs, fleet: Fleet, objective: Objective) -> bool:
    """Whether nothing ends a route, so that the best plan would be a single one."""
    if objective is Objective.MAKESPAN:
        return False
    limits = (fleet.max_jobs, fleet.max_distance, fleet.max_duration, fleet.latest, jobs.latest)
    return not any(np.isfinite(limit).any() for limit in limits)
