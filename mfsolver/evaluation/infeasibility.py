"""Quick proofs that an instance has no plan, so that no search has to time out on it."""

import functools
import math
from dataclasses import replace

import numpy as np

from mfsolver.evaluation.violations import exceeds
from mfsolver.features import TIMED, Feature, features
from mfsolver.model import OPEN, Instance, Metric, RoadGraph, Unserved
from mfsolver.model.arrays import Floats, Ints, Row
from mfsolver.reductions import Tasks

_MAX_SEARCHED_PLACES, _MAX_SUSPECTS = 12_000, 3


def why_infeasible(instance: Instance) -> str | None:
    """Why no plan can exist and what would fix it, or ``None`` if no such proof is found."""
    jobs, fleet = instance.jobs, instance.fleet
    present = fleet.count > 0
    num_vehicles = fleet.count.sum()
    if not len(jobs):
        return None
    if not num_vehicles:
        return f"There are {len(jobs):,} jobs and no vehicles. Add some to the fleet."
    if hopeless := _proven_unservable(instance):
        job, reason = hopeless[0]
        if len(hopeless) == len(jobs) > 1 and reason.startswith("it is unreachable"):
            nodes = instance.metric.describe(np.unique(fleet.start))["node"][:5]
            return (
                f"Every job is unreachable from the depot at node {', '.join(map(str, nodes))}, or "
                "has no road back. Choose another --depot."
            )
        more = f" {len(hopeless) - 1:,} more cannot be served either." * (len(hopeless) > 1)
        return (
            f"Job {job} cannot be served: {reason}.{more} Change the job or the limit, or give "
            "--allow-unserved."
        )
    room = (fleet.count[present] * fleet.max_jobs[present]).sum()
    if room < len(jobs):
        longest = fleet.max_jobs[present].max()
        enough = num_vehicles + math.ceil((len(jobs) - room) / longest)
        return (
            f"The fleet has room for {room:,.0f} of the {len(jobs):,} jobs. Raise "
            f"{'--vehicles' if fleet.ids is None else 'the vehicles'} to {enough:.0f}, or "
            f"--max-jobs to {math.ceil(len(jobs) / num_vehicles)}."
        )
    present &= fleet.capacity > 0
    space = (fleet.count[present] * fleet.capacity[present]).sum()
    if jobs.stops_per_job == 1 and len(exceeds(jobs.load.sum(), space)):
        return (
            f"The fleet has room for a load of {space:g}, but the deliveries come to "
            f"{jobs.load.sum():g}. Add vehicles, or raise the capacity."
        )
    return None


def overruns(instance: Instance, tasks: Tasks, loads: Floats, row: Row) -> dict[str, tuple]:
    """What a route with one task needs of the fleet's ``row``, and the limits, by complaint."""
    fleet, metric = instance.fleet, instance.metric
    needs: dict[str, tuple] = {
        "its load is {:.6g}, and the capacity {:.6g}": (loads, fleet.capacity[row])
    }
    legs = [(fleet.start[row], tasks.first)]
    legs.append((tasks.last, tasks.last if fleet.end[row] == OPEN else fleet.end[row]))
    out, home = (instance.travel_times(*leg) for leg in legs)
    with np.errstate(invalid="ignore"):  # Without a road, infinities meet.
        begin = np.maximum(tasks.earliest, fleet.earliest[row] + out)
        finish = begin + tasks.duration + home
    return needs | {
        "it is unreachable: no road leads from the depot through its stops and on to the end": (
            np.isinf(tasks.length + out + home),
            0,
        ),
        "the shortest route with it is {:.6g} long, and the limit {:.6g}": (
            tasks.length + sum(metric.pairs(*leg) for leg in legs),
            fleet.max_distance[row],
        ),
        "the shortest route with it takes {:.6g}, and the limit is {:.6g}": (
            out + tasks.duration + home,
            fleet.max_duration[row],
        ),
        "it cannot begin before {:.6g}, and must by {:.6g}": (begin, tasks.latest),
        "the vehicle would finish at {:.6g}, and its shift ends at {:.6g}": (
            finish,
            fleet.latest[row],
        ),
    }


def unservable(instance: Instance) -> dict[int, str]:
    """The jobs that no vehicle can serve even with nothing else to do, by index, and why."""
    fleet, loads = instance.fleet, instance.jobs.load
    rows = np.flatnonzero(fleet.count > 0)
    is_free = not features(instance) & (TIMED | {Feature.MAX_DISTANCE})
    is_free &= not isinstance(instance.metric, RoadGraph)
    if not len(rows) or (is_free and loads.max(initial=0) <= fleet.capacity[rows].max()):
        return {}
    tasks, left = Tasks.of(instance), np.arange(instance.num_jobs)
    for row in rows:
        needs = overruns(instance, tasks.take(left), loads[left], row).values()
        left = left[np.unique(np.concatenate([exceeds(*pair) for pair in needs]))]
        if not len(left):
            return {}
    reasons: dict[int, str] = {}
    largest = rows[fleet.capacity[rows].argmax()]
    for text, pair in reversed(overruns(instance, tasks.take(left), loads[left], largest).items()):
        values, limits = np.broadcast_arrays(*pair)
        reasons |= {int(left[at]): text.format(values[at], limits[at]) for at in exceeds(*pair)}
    return dict(sorted(reasons.items()))


def _proven_unservable(instance: Instance) -> list[Unserved]:
    reasons, metric, jobs = unservable(instance), instance.metric, instance.jobs
    if reasons and not metric.has_no_shortcuts:
        # A way through other stops may be shorter than the direct one.
        suspects = np.array(list(reasons)[:_MAX_SUSPECTS])
        relaxed = replace(instance, metric=_ShortestPaths(metric), jobs=jobs.take(suspects))
        reasons = {int(suspects[job]): reason for job, reason in unservable(relaxed).items()}
    return [Unserved(jobs.ids.item(job), reason) for job, reason in reasons.items()]


class _ShortestPaths(Metric):
    """Lower bounds on the way between two places: Dijkstra's, or 0 if that would take long."""

    def __init__(self, metric: Metric) -> None:
        self._metric, self._from = metric, functools.cache(self._search)
        self.durations = metric.durations and _ShortestPaths(metric.durations)

    @property
    def num_places(self) -> int:
        return self._metric.num_places

    def pairs(self, origins: Ints, destinations: Ints) -> Floats:
        return np.vectorize(lambda a, b: self._from(a)[b], [float])(origins, destinations)

    def _search(self, origin: int) -> Floats:
        places, reach = np.arange(self.num_places), np.zeros(self.num_places)
        tentative = np.where(places == origin, 0, np.inf)
        while 0 < len(places) <= _MAX_SEARCHED_PLACES:
            nearest = tentative.argmin()
            here, reach[places[nearest]] = places[nearest], tentative[nearest]
            places, tentative = np.delete(places, nearest), np.delete(tentative, nearest)
            tentative = np.minimum(tentative, reach[here] + self._metric.pairs(here, places))
        return reach
