"""A plan as a table with one row per stop."""

import numpy as np

from mfsolver.evaluation import Itinerary
from mfsolver.io.database import Query, literal
from mfsolver.model import Instance, Solution

_DATE_AND_TIME = len("2024-05-06T08:00:00")  # Whatever follows that in ISO 8601 is the zone.


def stop_table(instance: Instance, solution: Solution) -> Query:
    """The routes' rows in driving order, then one row for each unserved job."""
    itinerary = Itinerary(instance, solution)
    place = instance.metric.describe(itinerary.place)
    visits = {**_visit_columns(itinerary), **place}
    left_out = {
        "job": np.array([entry.job for entry in instance.unserved], instance.jobs.ids.dtype),
        "reason": np.array([entry.reason for entry in instance.unserved], object),
    }

    def value_of(name: str) -> str:
        # Text is registered as an enumeration, which the writer would not know to escape.
        return f"{name}::VARCHAR" if visits[name].dtype == object else name

    actions = [*instance.jobs.actions, "start", "end"]
    is_stop = f"action < {instance.jobs.stops_per_job}"
    columns = [
        f"{value_of('vehicle')} AS vehicle",
        "stop",
        f"{actions}[action + 1] AS action",  # SQL counts from 1.
        f"CASE WHEN {is_stop} THEN {value_of('job')} END AS job",
        *(f"{value_of(axis)} AS {axis}" for axis in place),
        "distance",
        "time",
    ]
    if instance.time_zero is not None:
        columns.append(f"{_clock(instance.time_zero)} AS clock")
    sql = (
        f"SELECT {', '.join(columns)}, NULL::VARCHAR AS reason FROM visits UNION ALL BY NAME "
        f"SELECT 'unserved' AS action, {value_of('job')} AS job, reason::VARCHAR AS reason "
        "FROM left_out"
    )
    return Query(sql, {"visits": visits, "left_out": left_out})


def _visit_columns(itinerary: Itinerary) -> dict[str, np.ndarray]:
    """``action`` counts through a job's own actions, and then the start and the end."""
    jobs = itinerary.instance.jobs
    route = itinerary.route
    no_job = "" if jobs.ids.dtype == object else 0  # The query makes NULL of it.
    return {
        "vehicle": itinerary.vehicles[route],
        "stop": np.arange(len(route)) - itinerary.starts[route],
        "action": itinerary.spread(itinerary.step, jobs.stops_per_job, jobs.stops_per_job + 1),
        "job": itinerary.spread(jobs.ids[itinerary.job], no_job, no_job),
        "distance": itinerary.so_far(itinerary.leg),
        "time": itinerary.time if itinerary.is_timed else np.full(len(route), np.nan),
    }


def _clock(time_zero: str) -> str:
    """SQL for the column ``time``, which counts minutes from ``time_zero``, as dates."""
    start = literal(time_zero[:_DATE_AND_TIME])
    zone = literal(time_zero[_DATE_AND_TIME:])
    moment = f"{start}::TIMESTAMP + to_seconds(round(time * 60))"
    return f"strftime({moment}, '%Y-%m-%d %H:%M:%S') || {zone}"
