"""The jobs that provably no plan can serve, and why."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mfsolver.evaluation.shortcuts import ShortestPaths
from mfsolver.model import OPEN, Instance, RoadGraph
from mfsolver.model.arrays import Bools, Floats, Ints
from mfsolver.model.features import TIMED, Feature, features
from mfsolver.model.tasks import Tasks
from mfsolver.model.tolerance import TOLERANCE, exceeds

_PAIRS_PER_BLOCK = 200_000  # Of a job and a row of the fleet.
_MAX_PAIRS = 1_000_000  # A tenth of a second. Jobs past it are left to the search,
_FEW_ROWS = 32  # once this many rows have been tried.
_TOO_HEAVY = "its load is {}, and the capacity {}"


class Need(NamedTuple):
    """What a route with one job takes of some limit. The arrays broadcast."""

    limit_name: str
    complaint: str
    amount: Floats
    limit: Floats
    is_over: Bools


def needs(instance: Instance, tasks: Tasks, loads: Floats, rows: Ints) -> list[Need]:
    """What a route with nothing but one of the tasks takes of the fleet's ``rows``."""
    fleet, metric = instance.fleet, instance.metric
    is_closed = fleet.end[rows] != OPEN
    legs = (fleet.start[rows], tasks.first), (tasks.last, np.maximum(fleet.end[rows], 0))
    way_out, way_home = (metric.pairs(*leg) for leg in legs)
    length = way_out + tasks.length + np.where(is_closed, way_home, 0)
    if metric.durations:
        way_out, way_home = (metric.durations.pairs(*leg) for leg in legs)
    out, home = way_out / instance.speed, np.where(is_closed, way_home, 0) / instance.speed
    with np.errstate(invalid="ignore"):  # Without a road, infinities meet.
        begin = np.maximum(tasks.earliest, fleet.earliest[rows] + out * (1 - TOLERANCE))
        finish = begin + (tasks.duration + home) * (1 - TOLERANCE)
    unreachable = (
        "it is unreachable: no road leads from the depot through its stops and on to the end"
    )
    shortest = "the shortest route with it"
    return [
        _need("capacity", _TOO_HEAVY, loads, fleet.capacity[rows]),
        _need("roads", unreachable, np.isinf(length) * 1.0, np.zeros(())),
        _need(
            "range",
            f"{shortest} is at least {{}} long, and the limit {{}}",
            length,
            fleet.max_distance[rows],
        ),
        _need(
            "hours",
            f"{shortest} takes at least {{}}, and the limit is {{}}",
            out + tasks.duration + home,
            fleet.max_duration[rows],
        ),
        # A task's latest time has the tolerance in it already.
        Need(
            "time to get there",
            "it cannot begin before {}, and must by {}",
            begin,
            tasks.latest,
            begin > tasks.latest,
        ),
        _need(
            "shift",
            "the vehicle cannot finish before {}, and its shift ends at {}",
            finish,
            fleet.latest[rows],
        ),
    ]


def can_serve(instance: Instance, tasks: Tasks, loads: Floats, rows: Ints) -> Bools:
    """Whether each of ``rows`` can do its task with nothing else to do. The two broadcast."""
    overs = np.broadcast_arrays(*(need.is_over for need in needs(instance, tasks, loads, rows)))
    return ~np.any(overs, axis=0)


def unservable(instance: Instance) -> dict[int, str]:
    """The jobs that are proven to be in no feasible route, by index, and why."""
    fleet, jobs, metric = instance.fleet, instance.jobs, instance.metric
    present = features(instance)
    rows = np.flatnonzero(fleet.count > 0)
    if not len(rows):
        return {}
    most = fleet.capacity[rows].max()
    is_heavy = exceeds(jobs.load, most)
    reasons = {
        job: _spelt(_TOO_HEAVY, jobs.load[job], most) for job in np.flatnonzero(is_heavy).tolist()
    }
    if not present & (TIMED | {Feature.MAX_DISTANCE}) and not isinstance(metric, RoadGraph):
        return reasons
    tasks = Tasks.of(instance)
    suspects = _unfit(instance, tasks, np.flatnonzero(~is_heavy), rows)
    tasks = tasks.take(suspects)
    if len(suspects) and not metric.has_no_shortcuts:
        # A way through other stops may be shorter than the direct one.
        instance = replace(instance, metric=ShortestPaths(metric))
        if Feature.SHARED_LOADS in present:  # Only then can a stop come between a job's own two.
            between = ShortestPaths(metric)
            tasks = Tasks.of(replace(instance, metric=between, jobs=jobs.take(suspects)))
    found = _reasons(instance, tasks, jobs.load[suspects], rows) if len(suspects) else {}
    reasons |= {int(suspects[at]): reason for at, reason in found.items()}
    return dict(sorted(reasons.items()))


def _unfit(instance: Instance, tasks: Tasks, jobs: Ints, rows: Ints) -> Ints:
    """Those of ``jobs`` that none of ``rows`` can do alone, or as many as are quick to find."""
    rows = np.random.default_rng(0).permutation(rows)  # Fleets are often listed shift by shift.
    done = pairs = 0
    while len(jobs) and done < len(rows):
        block = rows[done : done + 1 + min(done, _PAIRS_PER_BLOCK // len(jobs)), None]
        able = can_serve(instance, tasks.take(jobs), instance.jobs.load[jobs], block)
        jobs, done, pairs = jobs[~able.any(axis=0)], done + len(block), pairs + able.size
        if pairs > _MAX_PAIRS and done > _FEW_ROWS:
            jobs = jobs[: 1 + _MAX_PAIRS // len(rows)]
    return jobs


def _reasons(instance: Instance, tasks: Tasks, loads: Floats, rows: Ints) -> dict[int, str]:
    """For each task that no row can do, a reason that is true of all rows."""
    reasons, size = {}, 1 + _PAIRS_PER_BLOCK // len(rows)
    for first in range(0, len(loads), size):
        some = np.arange(first, min(first + size, len(loads)))
        found = needs(instance, tasks.take(some), loads[some], rows[:, None])
        is_over = np.array([np.broadcast_to(n.is_over, (len(rows), len(some))) for n in found])
        for at in np.flatnonzero(is_over.any(axis=0).all(axis=0)).tolist():
            reasons[first + at] = _reason(found, is_over, at)
    return reasons


def _reason(found: list[Need], is_over: Bools, task: int) -> str:
    """``is_over`` is (needs, rows, tasks)."""
    for need, over in zip(found, is_over, strict=True):
        if over[:, task].all():
            amounts, limits = (
                np.broadcast_to(values, over.shape)[:, task] for values in (need.amount, need.limit)
            )
            with np.errstate(invalid="ignore"):
                closest = np.argmin(amounts - limits)
            reason = _spelt(need.complaint, amounts[closest], limits[closest])
            if len(over) > 1 and "{}" in need.complaint:
                return f"{reason}, for the vehicle that comes closest"
            return reason
    names = [
        need.limit_name for need, over in zip(found, is_over, strict=True) if over[:, task].any()
    ]
    return f"each vehicle lacks the {' or the '.join(names)} for it"


def _need(limit_name: str, complaint: str, amount: Floats, limit: Floats) -> Need:
    return Need(limit_name, complaint, amount, limit, exceeds(amount, limit))


def _spelt(complaint: str, amount: float, limit: float) -> str:
    """With as many digits as tell the two apart."""
    digits = 6
    while digits < 17 and f"{amount:.{digits}g}" == f"{limit:.{digits}g}":
        digits += 2
    return complaint.format(f"{amount:.{digits}g}", f"{limit:.{digits}g}")
