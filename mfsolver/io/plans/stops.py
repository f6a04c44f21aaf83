"""A plan as a table with one row per stop, and back."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from mfsolver.errors import InputError
from mfsolver.evaluation import Itinerary
from mfsolver.io.database import FORMULA, Query, literal
from mfsolver.io.plans import identity
from mfsolver.io.plans.identity import Places
from mfsolver.io.tables.columns import squash
from mfsolver.io.tables.table import Table, open_table
from mfsolver.model import Instance, Solution, arrays
from mfsolver.model.arrays import Ints

_NEEDED = ("vehicle", "action", "job")
_NO_STOP = ("start", "end", "unserved")
_START, _END = -1, -2  # The steps of the first two.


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
    with _open_stops(path, instance) as table:
        step = table.steps()
        routed = np.flatnonzero(step >= _END)
        if instance.fleet.ids is None:
            vehicles = table.whole_numbers("vehicle", routed)
            types = instance.fleet.types_of(vehicles)
        else:
            names, fault = table.names("vehicle", routed)
            types, vehicles = identity.find_vehicles(instance, names, fault, lenient)
        order = table.whole_numbers("stop", routed) if "stop" in table.column_of else routed
        by_route = np.lexsort([order, vehicles])
        routed, vehicles, types = routed[by_route], vehicles[by_route], types[by_route]
        is_stop, is_start = step[routed] >= 0, step[routed] == _START
        rows, start_rows = routed[is_stop], routed[is_start]
        names, fault = table.names("job", rows)
        stops = identity.find_stops(instance, names, step[rows], table.places(rows), fault, lenient)
        starts = table.places(start_rows)

        def depot_fault(at: int, axis: str, remedy: str) -> InputError:
            return table.fault(start_rows[at], axis, starts[axis].item(at), remedy)

        if lenient:
            identity.warn_of_moved_depot(instance, starts)
        else:
            identity.check_starts(instance, types[is_start], starts, depot_fault)
    first = np.unique(vehicles[is_stop], return_index=True)[1]
    offsets = np.append(first, len(rows))
    return known_stops(stops, offsets, types[is_stop][first], vehicles[is_stop][first])


def read_table_starts(path: str | os.PathLike[str], instance: Instance) -> Places:
    with _open_stops(path, instance) as table:
        return table.places(np.flatnonzero(table.steps() == _START))


def known_stops(stops: Ints, offsets: Ints, types: Ints, numbers: Ints | None) -> Solution:
    """The plan without its negative stops, and without the routes of negative types."""
    kept = (stops >= 0) & np.repeat(types >= 0, np.diff(offsets))
    return Solution(stops[kept], arrays.offsets_of(kept)[offsets], np.maximum(types, 0), numbers)


@contextmanager
def _open_stops(path: str | os.PathLike[str], instance: Instance) -> Iterator["_Stops"]:
    with open_table(path, lambda cells: set(_NEEDED) <= set(map(squash, cells))) as table:
        yield _Stops(table, instance)


class _Stops:
    """A table of stops, whose columns are asked for by name."""

    def __init__(self, table: Table, instance: Instance) -> None:
        self._table, self._actions = table, instance.jobs.actions
        self._axes = identity.axes_of(instance)
        names = list(map(squash, table.names))
        if missing := [name for name in _NEEDED if name not in names]:
            raise InputError(f"{table.label} is no table of stops: it lacks {', '.join(missing)}.")
        used = [name for name in (*_NEEDED, "stop", *self._axes) if name in names]
        if twice := [name for name in used if names.count(name) > 1]:
            raise InputError(f"{table.label} has two columns named {twice[0]}. Delete one.")
        self.column_of = {name: names.index(name) for name in used}
        table.load(self.column_of.values())

    def fault(self, row: int, name: str, value: object, remedy: str) -> InputError:
        return self._table.fault(row, self.column_of[name], value, remedy)

    def steps(self) -> Ints:
        """For each row, its stop's position in its job, or -1, -2, -3 for the other actions."""
        codes = {action: step for step, action in enumerate(self._actions)}
        codes |= {action: -1 - index for index, action in enumerate(_NO_STOP)}
        texts = self._table.texts(self.column_of["action"]).tolist()
        spellings = {text: codes.get(squash(text)) for text in set(texts)}
        steps = list(map(spellings.get, texts))
        if None in steps:
            row = steps.index(None)
            raise self.fault(row, "action", texts[row], f"is not one of {', '.join(codes)}")
        return np.array(steps, np.int64)

    def names(self, name: str, rows: Ints, trim: bool = False) -> tuple[list[str], identity.Fault]:
        texts = self._table.texts(self.column_of[name], trim)[rows].tolist()
        if not self._table.label.lower().endswith(".parquet") and "'" in "".join(texts):
            texts = list(map(_unescape, texts))
        return texts, lambda at, remedy: self.fault(rows[at], name, texts[at], remedy)

    def whole_numbers(self, name: str, rows: Ints) -> Ints:
        values = self._table.numbers(self.column_of[name])[rows]
        is_whole = (values == np.floor(values)) & (np.abs(values) < 2**53)
        if not is_whole.all():
            at = is_whole.argmin()
            raise self.fault(rows[at], name, float(values[at]), "is not a whole number")
        return values.astype(np.int64)

    def places(self, rows: Ints) -> Places:
        """Nothing, if the table lacks their columns."""
        if not set(self._axes) <= set(self.column_of):
            return {}
        return {
            axis: np.array(self.names(axis, rows, trim=True)[0], object)
            if values.dtype == object
            else self._table.numbers(self.column_of[axis], may_group=False)[rows]
            for axis, values in self._axes.items()
        }


def _unescape(text: str) -> str:
    return text[1:] if text.startswith("'") and re.match(FORMULA, text[1:]) else text
