"""A plan as a table with one row per stop, and back."""

import os
import re
from collections.abc import Callable

import numpy as np

from mfsolver.errors import InputError
from mfsolver.evaluation import Itinerary
from mfsolver.io.columns import squash
from mfsolver.io.database import FORMULA, Query
from mfsolver.io.table import Table, open_table
from mfsolver.model import Instance, Solution
from mfsolver.model.arrays import Ints

_NEEDED = ("vehicle", "action", "job")
_NO_STOP = ("start", "end", "unserved")


def stop_table(instance: Instance, solution: Solution) -> Query:
    """The routes' rows in driving order, then one row for each unserved job."""
    itinerary, ids = Itinerary(instance, solution), instance.jobs.ids
    actions, route = (*instance.jobs.actions, *_NO_STOP), itinerary.route
    width = instance.jobs.stops_per_job
    filler = 0 if ids.dtype.kind in "iu" else ""
    place = instance.metric.describe(itinerary.place)
    visits = {
        "vehicle": itinerary.vehicle_numbers[route],
        "stop": np.arange(len(route)) - itinerary.starts[route],
        "action": itinerary.spread(itinerary.step, width, width + 1),
        "job": itinerary.spread(ids[itinerary.job], filler, filler),
        **place,
        "distance": itinerary.so_far(itinerary.leg),
        "time": itinerary.time if itinerary.is_timed else np.full(len(route), np.nan),
    }
    left_out = {
        "job": np.array([job for job, _ in instance.unserved], ids.dtype),
        "reason": np.array([reason for _, reason in instance.unserved], object),
    }
    job = "job::VARCHAR" if filler == "" else "job"
    sql = (
        f"SELECT vehicle, stop, {list(actions)}[action + 1] AS action, "
        f"CASE WHEN action < {width} THEN {job} END AS job, {', '.join(place)}, distance, time, "
        "NULL::VARCHAR AS reason FROM visits UNION ALL BY NAME "
        f"SELECT 'unserved' AS action, {job} AS job, reason::VARCHAR AS reason FROM left_out"
    )
    return Query(sql, {"visits": visits, "left_out": left_out})


def read_stop_table(path: str | os.PathLike[str], instance: Instance) -> Solution:
    """The plan in a table of stops. Its distances and times are not read, let alone trusted."""
    with open_table(path, lambda cells: set(_NEEDED) <= set(map(squash, cells))) as table:
        column_of = {squash(name): column for column, name in enumerate(table.names)}
        if missing := [name for name in _NEEDED if name not in column_of]:
            raise InputError(f"{path} is no table of stops: it lacks {', '.join(missing)}.")
        axes = list(instance.metric.describe(np.empty(0, np.int64)))
        table.load(column_of[name] for name in (*_NEEDED, "stop", *axes) if name in column_of)
        step = _steps(table, column_of["action"], instance.jobs.actions)
        routed = np.flatnonzero(step >= -2)
        vehicles = _whole_numbers(table, column_of["vehicle"], routed)
        order = _whole_numbers(table, column_of["stop"], routed) if "stop" in column_of else routed
        by_route = np.lexsort([order, vehicles])
        routed, vehicles = routed[by_route], vehicles[by_route]
        rows = routed[step[routed] >= 0]

        names = table.texts(column_of["job"], trim=False)[rows].tolist()
        is_escaped = not os.fspath(path).lower().endswith(".parquet")
        jobs = find_jobs(
            instance,
            list(map(_unescape, names)) if is_escaped and "'" in "".join(names) else names,
            lambda at: table.fault(rows[at], column_of["job"], names[at], NO_SUCH_JOB),
        )
        numbers, first = np.unique(vehicles[step[routed] >= 0], return_index=True)
        stops = jobs * instance.jobs.stops_per_job + step[rows]
        solution = Solution(stops, np.append(first, len(rows)), instance.fleet.types_of(numbers))
        if set(axes) <= set(column_of):
            starts = step[routed] == -1
            depots = instance.fleet.start[instance.fleet.types_of(vehicles[starts])]
            _check_depots(table, column_of, routed[starts], instance.metric.describe(depots))
    return solution


NO_SUCH_JOB = "is no usable job of this instance. Check that the two files belong together"


def find_jobs(instance: Instance, names: list[str], fault: Callable[[int], InputError]) -> Ints:
    """The index of the job with each id. ``fault`` makes the error for an unknown one."""
    index = dict(zip(map(str, instance.jobs.ids.tolist()), range(instance.num_jobs), strict=True))
    jobs = list(map(index.get, names))
    if None in jobs:  # Spaces may have crept in, or pandas has made floats of a column with gaps.
        jobs = [index.get(name, index.get(name.strip().removesuffix(".0"))) for name in names]
    if None in jobs:
        raise fault(jobs.index(None))
    return np.array(jobs, np.int64)


def _steps(table: Table, column: int, actions: tuple[str, ...]) -> Ints:
    """For each row, its stop's position in its job, or -1, -2, -3 for the actions without one."""
    codes = {action: step for step, action in enumerate(actions)}
    codes |= {action: -1 - index for index, action in enumerate(_NO_STOP)}
    texts = table.texts(column).tolist()
    spellings = {text: codes.get(squash(text)) for text in set(texts)}
    steps = list(map(spellings.get, texts))
    if None in steps:
        row = steps.index(None)
        raise table.fault(row, column, texts[row], f"is not one of {', '.join(codes)}")
    return np.array(steps, np.int64)


def _whole_numbers(table: Table, column: int, rows: Ints) -> Ints:
    values = table.numbers(column)[rows]
    for at in np.flatnonzero(~((values == np.floor(values)) & (np.abs(values) < 2**53)))[:1]:
        raise table.fault(rows[at], column, float(values[at]), "is not a whole number")
    return values.astype(np.int64)


def _check_depots(
    table: Table, column_of: dict[str, int], rows: Ints, depots: dict[str, np.ndarray]
) -> None:
    """A plan that was made for another depot would get another cost without a word."""
    for axis, expected in depots.items():
        if expected.dtype.kind != "f":
            continue
        stated = table.numbers(column_of[axis], may_group=False)[rows]
        for at in np.flatnonzero(np.abs(stated - expected) > 1e-6 * np.abs(expected) + 1e-6)[:1]:
            remedy = f"is not the depot's {axis}, {expected[at]:.9g}. Give the plan's own --depot"
            raise table.fault(rows[at], column_of[axis], float(stated[at]), remedy)


def _unescape(text: str) -> str:
    return text[1:] if text.startswith("'") and re.match(FORMULA, text[1:]) else text
