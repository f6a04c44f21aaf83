"""A plan as a table with one row per stop, and back."""

import os
import re
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from mfsolver.errors import InputError
from mfsolver.evaluation import Itinerary
from mfsolver.io.columns import squash
from mfsolver.io.database import FORMULA, Query, literal
from mfsolver.io.table import Table, open_table
from mfsolver.model import Instance, Solution, arrays
from mfsolver.model.arrays import Bools, Ints

_NEEDED = ("vehicle", "action", "job")
_NO_STOP = ("start", "end", "unserved")
NO_SUCH_JOB = "is no usable job of this instance. Check that the two files belong together"
NO_SUCH_VEHICLE = "is no vehicle of this fleet. Check that the two files belong together"

Fault: TypeAlias = Callable[[int], InputError]
"""Makes the error for the name at a position."""


def stop_table(instance: Instance, solution: Solution) -> Query:
    """The routes' rows in driving order, then one row for each unserved job."""
    itinerary, ids = Itinerary(instance, solution), instance.jobs.ids
    actions, route = (*instance.jobs.actions, *_NO_STOP), itinerary.route
    width = instance.jobs.stops_per_job
    filler = 0 if ids.dtype.kind in "iu" else ""
    place = instance.metric.describe(itinerary.place)
    visits = {
        "vehicle": itinerary.vehicles[route],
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
    # Text is registered as an enumeration, which the writer would not know to escape.
    vehicle, *axes = (
        f"{name}::VARCHAR AS {name}" if visits[name].dtype == object else name
        for name in ("vehicle", *place)
    )
    sql = (
        f"SELECT {vehicle}, stop, {list(actions)}[action + 1] AS action, "
        f"CASE WHEN action < {width} THEN {job} END AS job, {', '.join(axes)}, distance, time, "
        f"{_clock(instance)}NULL::VARCHAR AS reason FROM visits UNION ALL BY NAME "
        f"SELECT 'unserved' AS action, {job} AS job, reason::VARCHAR AS reason FROM left_out"
    )
    return Query(sql, {"visits": visits, "left_out": left_out})


def _clock(instance: Instance) -> str:
    """SQL for the times as dates, where the input had dates."""
    if instance.time_zero is None:
        return ""
    start, zone = literal(instance.time_zero[:19]), literal(instance.time_zero[19:])
    moment = f"{start}::TIMESTAMP + to_seconds(round(time * 60))"
    return f"strftime({moment}, '%Y-%m-%d %H:%M:%S') || {zone} AS clock, "


def read_stop_table(path: str | os.PathLike[str], instance: Instance, lenient: bool) -> Solution:
    """The plan in a table of stops. Its distances and times are not read, let alone trusted."""
    with open_table(path, lambda cells: set(_NEEDED) <= set(map(squash, cells))) as table:
        column_of = {squash(name): column for column, name in enumerate(table.names)}
        if missing := [name for name in _NEEDED if name not in column_of]:
            raise InputError(f"{path} is no table of stops: it lacks {', '.join(missing)}.")
        axes = list(instance.metric.describe(np.empty(0, np.int64)))
        table.load(column_of[name] for name in (*_NEEDED, "stop", *axes) if name in column_of)

        def look_up(name: str, rows: Ints, remedy: str) -> tuple[list[str], Fault]:
            names = table.texts(column_of[name], trim=False)[rows].tolist()
            if not os.fspath(path).lower().endswith(".parquet") and "'" in "".join(names):
                names = list(map(_unescape, names))
            return names, lambda at: table.fault(rows[at], column_of[name], names[at], remedy)

        step = _steps(table, column_of["action"], instance.jobs.actions)
        routed = np.flatnonzero(step >= -2)
        if instance.fleet.ids is None:
            vehicles = _whole_numbers(table, column_of["vehicle"], routed)
            types = instance.fleet.types_of(vehicles)
        else:
            names, fault = look_up("vehicle", routed, NO_SUCH_VEHICLE)
            types, vehicles = find_vehicles(instance, names, fault, lenient)
        order = _whole_numbers(table, column_of["stop"], routed) if "stop" in column_of else routed
        by_route = np.lexsort([order, vehicles])
        routed, vehicles, types = routed[by_route], vehicles[by_route], types[by_route]
        is_stop, is_start = step[routed] >= 0, step[routed] == -1
        rows = routed[is_stop]
        jobs = find_jobs(instance, *look_up("job", rows, NO_SUCH_JOB), lenient)
        first = np.unique(vehicles[is_stop], return_index=True)[1]
        stops = jobs * instance.jobs.stops_per_job + step[rows]
        if set(axes) <= set(column_of):
            stops[_moved(table, column_of, rows, instance, stops, lenient)] = -1
            if not lenient:
                depots = instance.metric.describe(instance.fleet.start[types[is_start]])
                _check_depots(table, column_of, routed[is_start], depots)
    offsets = np.append(first, len(rows))
    return known_stops(stops, offsets, types[is_stop][first], vehicles[is_stop][first])


def find_jobs(instance: Instance, names: list[str], fault: Fault, lenient: bool = False) -> Ints:
    """The index of the job with each id. An unknown one is -1 if ``lenient``, or else a fault."""
    found = _find(instance.jobs.ids, names)
    if (found < 0).any() and not (lenient and (found >= 0).any()):
        raise fault(int(found.argmin()))
    return found


def find_vehicles(
    instance: Instance, names: list[str], fault: Fault, lenient: bool
) -> tuple[Ints, Ints]:
    """The fleet's row, or -1 if ``lenient``, and a number for each vehicle's name or number."""
    if instance.fleet.ids is not None:
        rows = _find(instance.fleet.ids, names)
        numbers = rows + 1
    else:
        numbers = np.array([int(n) if n.isdecimal() and len(n) < 16 else -1 for n in names], int)
        rows = np.where(numbers < 0, -1, instance.fleet.types_of(numbers))
    if (rows < 0).any() and not (lenient and (rows >= 0).any()):
        raise fault(int(rows.argmin()))
    return rows, numbers


def known_stops(stops: Ints, offsets: Ints, types: Ints, numbers: Ints | None) -> Solution:
    """The plan without its negative stops, and without the routes of negative types."""
    kept = (stops >= 0) & np.repeat(types >= 0, np.diff(offsets))
    return Solution(stops[kept], arrays.offsets_of(kept)[offsets], np.maximum(types, 0), numbers)


def has_moved(instance: Instance, stops: Ints, stated: dict[str, np.ndarray]) -> Bools:
    """For each stop, whether any stop of its job is not where a plan says that it is."""
    is_off, places = np.zeros(len(stops), bool), instance.jobs.places.ravel()[stops.clip(0)]
    for axis, values in instance.metric.describe(places).items():
        if axis in stated and values.dtype.kind in "if" and len(values):
            slack = 1e-3 * np.ptp(values) + 1e-6 * np.abs(values) if axis != "node" else 0
            is_off |= np.abs(stated[axis] - values) > slack
    jobs = stops // instance.jobs.stops_per_job
    return np.isin(jobs, jobs[is_off & (stops >= 0)])


def _find(ids: np.ndarray, names: list[str]) -> Ints:
    index = dict(zip(map(str, ids.tolist()), range(len(ids)), strict=True))
    found = list(map(index.get, names))
    if None in found:  # Spaces may have crept in, or pandas has made floats of a column with gaps.
        found = [index.get(name, index.get(name.strip().removesuffix(".0"), -1)) for name in names]
    return np.array(found, np.int64)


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


def _moved(
    table: Table,
    column_of: dict[str, int],
    rows: Ints,
    instance: Instance,
    stops: Ints,
    lenient: bool,
) -> Bools:
    """Where jobs are named by row, deleting one row would otherwise shift the plan unnoticed."""
    axes = instance.metric.describe(np.empty(0, np.int64))
    numeric = [axis for axis, values in axes.items() if values.dtype.kind in "if"]
    stated = {axis: table.numbers(column_of[axis], may_group=False)[rows] for axis in numeric}
    moved = has_moved(instance, stops, stated)
    for row in rows[moved][: not lenient]:
        remedy = "is at other places in the instance. Check that the two files belong together"
        raise table.fault(row, column_of["job"], table.texts(column_of["job"])[row], remedy)
    return moved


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
