"""Reads a table of stops. Its distances and times are not read, let alone trusted."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from mfsolver.errors import InputError
from mfsolver.io.database import FORMULA
from mfsolver.io.plans.stated import (
    Fault,
    Places,
    StatedPlan,
    StatedStarts,
    StatedStops,
    StatedVehicles,
    Vocabulary,
    take_places,
)
from mfsolver.io.tables.columns import squash
from mfsolver.io.tables.table import Table, open_table
from mfsolver.model.arrays import Ints

_NEEDED = ("vehicle", "action", "job")
_START, _END, _UNSERVED = -1, -2, -3  # What the rows that are no stop have in place of a step.


def read_stop_table(path: str | os.PathLike[str], vocabulary: Vocabulary) -> StatedPlan:
    with _open_stops(path, vocabulary) as table:
        steps = table.steps()
        rows = np.flatnonzero(steps != _UNSERVED)  # Each of these mentions a vehicle.
        steps = steps[rows]
        vehicles = _vehicles(table, rows, vocabulary)
        ranks = table.whole_numbers("stop", rows) if table.has("stop") else rows
        at_stops = np.flatnonzero(steps >= 0)
        jobs = table.names("job", rows[at_stops])
        places = table.places(rows)
    at_starts = np.flatnonzero(steps == _START)
    starts = take_places(places, at_starts)

    def start_fault(at: int, axis: str, complaint: str) -> InputError:
        return table.fault(rows[at_starts[at]], axis, starts[axis].item(at), complaint)

    stops = StatedStops(
        jobs=jobs,
        steps=steps[at_stops],
        places=take_places(places, at_stops),
        mentions=at_stops,
        fault=table.fault_among("job", rows[at_stops], jobs),
    )
    return StatedPlan(
        str(path), vehicles, stops, StatedStarts(starts, at_starts, start_fault), ranks[at_stops]
    )


def read_table_starts(path: str | os.PathLike[str], vocabulary: Vocabulary) -> Places:
    with _open_stops(path, vocabulary) as table:
        return table.places(np.flatnonzero(table.steps() == _START))


def _vehicles(table: "_StopTable", rows: Ints, vocabulary: Vocabulary) -> StatedVehicles:
    if vocabulary.has_vehicle_names:
        names = table.names("vehicle", rows)
        return StatedVehicles(table.fault_among("vehicle", rows, names), names=names)
    numbers = table.whole_numbers("vehicle", rows)
    return StatedVehicles(table.fault_among("vehicle", rows, numbers), numbers=numbers)


@contextmanager
def _open_stops(path: str | os.PathLike[str], vocabulary: Vocabulary) -> Iterator["_StopTable"]:
    with open_table(path, _is_header) as table:
        yield _StopTable(table, vocabulary)


def _is_header(cells: list[str]) -> bool:
    return set(_NEEDED) <= set(map(squash, cells))


class _StopTable:
    """A table whose columns are asked for by name. Faults can be made after it is closed."""

    def __init__(self, table: Table, vocabulary: Vocabulary) -> None:
        self._table = table
        self._vocabulary = vocabulary
        header = list(map(squash, table.names))
        missing = [name for name in _NEEDED if name not in header]
        if missing:
            raise InputError(f"{table.label} is no table of stops: it lacks {', '.join(missing)}.")
        used = [name for name in (*_NEEDED, "stop", *vocabulary.axes) if name in header]
        for name in used:
            if header.count(name) > 1:
                raise InputError(f"{table.label} has two columns named {name}. Delete one.")
        self._position_of = {name: header.index(name) for name in used}
        table.load(self._position_of.values())

    def has(self, column: str) -> bool:
        return column in self._position_of

    def fault(self, row: int, column: str, value: object, complaint: str) -> InputError:
        return self._table.fault(row, self._position_of[column], value, complaint)

    def fault_among(self, column: str, rows: Ints, values: list[str] | Ints) -> Fault:
        """For the ``values`` that ``column`` has in ``rows``."""
        return lambda at, complaint: self.fault(rows[at], column, values[at], complaint)

    def steps(self) -> Ints:
        """For each row, its stop's position in its job, or the code of what else it is."""
        step_of = {action: step for step, action in enumerate(self._vocabulary.actions)}
        step_of |= {"start": _START, "end": _END, "unserved": _UNSERVED}
        actions = self._table.texts(self._position_of["action"]).tolist()
        step_of_spelling = {action: step_of.get(squash(action)) for action in set(actions)}
        steps = list(map(step_of_spelling.get, actions))
        if None in steps:
            row = steps.index(None)
            raise self.fault(row, "action", actions[row], f"is not one of {', '.join(step_of)}")
        return np.array(steps, np.int64)

    def names(self, column: str, rows: Ints, trim: bool = False) -> list[str]:
        names = self._table.texts(self._position_of[column], trim)[rows].tolist()
        is_text_file = not self._table.label.lower().endswith(".parquet")
        if is_text_file and "'" in "".join(names):
            return list(map(_unescaped, names))
        return names

    def whole_numbers(self, column: str, rows: Ints) -> Ints:
        values = self._table.numbers(self._position_of[column])[rows]
        is_whole = (values == np.floor(values)) & (np.abs(values) < 2**53)
        if not is_whole.all():
            at = is_whole.argmin()
            raise self.fault(rows[at], column, float(values[at]), "is not a whole number")
        return values.astype(np.int64)

    def places(self, rows: Ints) -> Places:
        """Nothing, unless the table has a column for every axis."""
        axes = self._vocabulary.axes
        if not all(map(self.has, axes)):
            return {}
        places = {}
        for axis, like in axes.items():
            if like.dtype == object:
                places[axis] = np.array(self.names(axis, rows, trim=True), object)
            else:
                places[axis] = self._table.numbers(self._position_of[axis], may_group=False)[rows]
        return places


def _unescaped(name: str) -> str:
    """Without the ``'`` that kept a spreadsheet from running it as a formula."""
    if name.startswith("'") and re.match(FORMULA, name[1:]):
        return name[1:]
    return name
