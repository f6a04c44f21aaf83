"""The jobs that provably no plan can serve, and why."""

from dataclasses import replace

import numpy as np

from mfsolver.evaluation.shortcuts import ShortestPaths
from mfsolver.model import OPEN, Instance, Metric, RoadGraph
from mfsolver.model.arrays import Bools, Floats, Ints
from mfsolver.model.features import TIMED, Feature, features
from mfsolver.model.route_limits import LIMITS, Need, Usage, any_over
from mfsolver.model.tasks import Tasks
from mfsolver.model.tolerance import TOLERANCE, exceeds

UNREACHABLE = "it is unreachable: no road leads from the depot through its stops and on to the end"

# A pair is a job and a row of the fleet.
_PAIRS_PER_BLOCK = 200_000  # Compared at once. A rule of thumb, which keeps the arrays small.
_MAX_PAIRS = 1_000_000  # A tenth of a second. Jobs past it are left to the search,
_FEW_ROWS = 32  # once this many rows have been tried.

_USUAL_DIGITS, _ALL_DIGITS = 6, 17  # Of a number in a message. With 17, any two floats differ.


def unservable(instance: Instance) -> dict[int, str]:
    """The jobs that are proven to be in no feasible route, by index, and why."""
    fleet, loads = instance.fleet, instance.jobs.load
    rows = np.flatnonzero(fleet.count > 0)
    if not len(rows):
        return {}
    capacity = fleet.capacity[rows].max()
    is_heavy = exceeds(loads, capacity)
    reasons = {
        job: _filled_in(LIMITS["load"].complaint, loads[job], capacity)
        for job in np.flatnonzero(is_heavy).tolist()
    }
    has_limits = not features(instance).isdisjoint(TIMED | {Feature.MAX_DISTANCE})
    if has_limits or isinstance(instance.metric, RoadGraph):
        reasons |= _out_of_reach(instance, np.flatnonzero(~is_heavy), rows)
    return dict(sorted(reasons.items()))


def can_serve(instance: Instance, tasks: Tasks, loads: Floats, rows: Ints) -> Bools:
    """Whether each of ``rows`` can do its task with nothing else to do. The two broadcast."""
    return ~any_over(_needs(instance, tasks, loads, rows))


def _needs(instance: Instance, tasks: Tasks, loads: Floats, rows: Ints) -> list[Need]:
    """What a route with nothing but one of the tasks takes of the fleet's ``rows``.

    Where several would do as a reason, the first is given.
    """
    fleet, metric = instance.fleet, instance.metric
    is_open = fleet.end[rows] == OPEN
    ends = np.where(is_open, 0, fleet.end[rows])  # Any place will do for a leg that is dropped.

    def depot_legs(measure: Metric) -> tuple[Floats, Floats]:
        home = np.where(is_open, 0, measure.pairs(tasks.last, ends))
        return measure.pairs(fleet.start[rows], tasks.first), home

    way_out, way_home = depot_legs(metric)
    length = way_out + tasks.length + way_home
    if metric.durations:
        way_out, way_home = depot_legs(metric.durations)
    time_out, time_home = way_out / instance.speed, way_home / instance.speed
    with np.errstate(invalid="ignore"):  # Without a road, infinities meet.
        begin = np.maximum(tasks.earliest, fleet.earliest[rows] + time_out * (1 - TOLERANCE))
        finish = begin + (tasks.duration + time_home) * (1 - TOLERANCE)

    usage = Usage(load=loads, distance=length, duration=time_out + tasks.duration + time_home)
    load, *other_limits = usage.needs(fleet, rows)
    # It comes before the limits that a missing road breaks as well.
    roads = Need("roads", UNREACHABLE, length, 0.0, np.isinf(length))
    # A task's latest time has the tolerance in it already.
    complaint = "it cannot begin before {}, and must by {}"
    window = Need("time to get there", complaint, begin, tasks.latest, begin > tasks.latest)
    complaint = "the vehicle cannot finish before {}, and its shift ends at {}"
    shift = Need.of("shift", complaint, finish, fleet.latest[rows])
    return [load, roads, *other_limits, window, shift]


def _out_of_reach(instance: Instance, jobs: Ints, rows: Ints) -> dict[int, str]:
    """Those of ``jobs`` that none of ``rows`` can do in any company, and why."""
    metric = instance.metric
    tasks = Tasks.of(instance)
    suspects = _unfit(instance, tasks, jobs, rows)
    if not len(suspects):
        return {}
    tasks = tasks.take(suspects)
    relaxed = instance
    if not metric.has_no_shortcuts:  # A way through other stops may be shorter than the direct one.
        relaxed = replace(instance, metric=ShortestPaths(metric))
        if Feature.SHARED_LOADS in features(instance):
            # Only then can a stop come between a job's own two. These legs get searches of their
            # own, so that they do not use up the work that the depots' legs need.
            between = ShortestPaths(metric)
            tasks = Tasks.of(replace(instance, metric=between, jobs=instance.jobs.take(suspects)))
    reasons = _reasons(relaxed, tasks, instance.jobs.load[suspects], rows)
    return {int(suspects[task]): reason for task, reason in reasons.items()}


def _unfit(instance: Instance, tasks: Tasks, jobs: Ints, rows: Ints) -> Ints:
    """Those of ``jobs`` that none of ``rows`` can do alone, or as many as are quick to find."""
    rows = np.random.default_rng(0).permutation(rows)  # Fleets are often listed shift by shift.
    num_tried = num_pairs = 0
    while len(jobs) and num_tried < len(rows):
        # The first row usually clears nearly all jobs, so blocks begin small, and double.
        size = 1 + min(num_tried, _PAIRS_PER_BLOCK // len(jobs))
        block = rows[num_tried : num_tried + size, None]
        is_able = can_serve(instance, tasks.take(jobs), instance.jobs.load[jobs], block)
        jobs = jobs[~is_able.any(axis=0)]
        num_tried += len(block)
        num_pairs += is_able.size
        if num_pairs > _MAX_PAIRS and num_tried > _FEW_ROWS:
            jobs = jobs[: 1 + _MAX_PAIRS // len(rows)]
    return jobs


def _reasons(instance: Instance, tasks: Tasks, loads: Floats, rows: Ints) -> dict[int, str]:
    """For each task that no row can do, a reason that is true of all rows."""
    reasons = {}
    size = 1 + _PAIRS_PER_BLOCK // len(rows)
    for first in range(0, len(loads), size):
        some = np.arange(first, min(first + size, len(loads)))
        needs = _needs(instance, tasks.take(some), loads[some], rows[:, None])
        shape = (len(rows), len(some))
        needs = [need._replace(is_over=np.broadcast_to(need.is_over, shape)) for need in needs]
        for task in np.flatnonzero(any_over(needs).all(axis=0)).tolist():
            reasons[first + task] = _reason(needs, task)
    return reasons


def _reason(needs: list[Need], task: int) -> str:
    """Each need's ``is_over`` is (rows, tasks)."""
    for need in needs:
        if need.is_over[:, task].all():
            return _complaint(need, task)
    nouns = [need.noun for need in needs if need.is_over[:, task].any()]
    return f"each vehicle lacks the {' or the '.join(nouns)} for it"


def _complaint(need: Need, task: int) -> str:
    """With the numbers of the row that misses by the least."""
    if need.complaint == UNREACHABLE:
        return UNREACHABLE
    amounts = np.broadcast_to(need.amount, need.is_over.shape)[:, task]
    limits = np.broadcast_to(need.most, need.is_over.shape)[:, task]
    with np.errstate(invalid="ignore"):
        closest = np.argmin(amounts - limits)
    reason = _filled_in(need.complaint, amounts[closest], limits[closest])
    if len(amounts) > 1:
        return f"{reason}, for the vehicle that comes closest"
    return reason


def _filled_in(complaint: str, amount: float, limit: float) -> str:
    """With as many digits as tell the two apart."""
    digits = _USUAL_DIGITS
    while digits < _ALL_DIGITS and f"{amount:.{digits}g}" == f"{limit:.{digits}g}":
        digits += 2
    return complaint.format(f"{amount:.{digits}g}", f"{limit:.{digits}g}")
