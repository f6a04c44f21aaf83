"""Reads a trip table: one row per job, with where it starts and where it ends."""

import dataclasses
import os
import warnings
from functools import partial
from pathlib import Path

import numpy as np

from mfsolver.errors import InputError, InputWarning
from mfsolver.io import columns
from mfsolver.io.options import ReadOptions, Source
from mfsolver.io.table import Table, open_table
from mfsolver.model import GreatCircle, Instance, Unserved
from mfsolver.model.arrays import Bools, Floats


def read_trips(source: Source, options: ReadOptions) -> Instance:
    wishes = columns.parse_wishes(options.columns)
    assumptions: list[str] = []
    with open_table(source, partial(columns.is_header, wishes=wishes)) as table:
        roles, column_of = columns.find_roles(table, wishes)
        on_globe = roles == columns.GLOBE
        table.load(column_of.values())
        values = np.column_stack([table.numbers(column_of[role], not on_globe) for role in roles])
        ids = _ids(table, column_of.get("id"), len(values), assumptions)
        if on_globe:
            _check_degrees(table, [column_of[role] for role in roles], values)
    if "load" in column_of:
        assumptions.append("A vehicle carries one job at a time, whatever its load.")

    missing = np.isnan(values)
    faulty = missing | _placeholders(values) if on_globe else missing
    unusable = faulty.any(axis=1)
    rows, first_fault = np.flatnonzero(unusable), faulty[unusable].argmax(axis=1)
    causes = ("is 0, a placeholder", "is missing")
    reasons = np.array([[f"{role} {cause}" for cause in causes] for role in roles], object)
    why = reasons[first_fault, missing[rows, first_fault].astype(int)]
    if len(rows):
        count = f"{len(rows):,} of {len(values):,} rows cannot be routed"
        first = f"row {rows[0] + 1}: {why[0]}"
        if options.strict:
            raise InputError(f"{table.label}: {count}; {first}. Mend them, or drop --strict.")
        message = f"{table.label}: {count} and are listed as unserved. The first is {first}."
        warnings.warn(message, InputWarning, stacklevel=3)

    instance = Instance.from_trips(
        values[~unusable, :2],
        values[~unusable, 2:],
        depots=options.depots,
        **options.rules,
        rounding=options.rounding or "none",
        metric="great_circle" if on_globe else "plane",
        ids=ids[~unusable],
        rows=np.flatnonzero(~unusable),
    )
    return dataclasses.replace(
        instance,
        name=Path(source).name if isinstance(source, str | os.PathLike) else "",
        unserved=list(map(Unserved, ids[rows].tolist(), why)),
        assumptions=[*instance.assumptions, *assumptions],
    )


def _ids(table: Table, column: int | None, count: int, assumptions: list[str]) -> np.ndarray:
    if column is not None:
        ids = table.integers(column)
        ids = table.texts(column) if ids is None else ids
        if len(set(ids.tolist()) - {""}) == count:
            return ids
        name = repr(table.names[column]) if table.has_header else column + 1
        assumptions.append(f"Jobs are named by row number: column {name} has gaps or repeats.")
    return np.arange(1, count + 1)


def _check_degrees(table: Table, positions: list[int], values: Floats) -> None:
    limits = np.tile(GreatCircle.LIMITS, 2)
    for row, axis in np.argwhere(np.abs(values) > limits)[:1]:
        kind = ("latitude", "longitude")[axis % 2]
        remedy = f"is no {kind}: those lie within ±{limits[axis]}. Mend it, or check the columns"
        raise table.fault(row, positions[axis], float(values[row, axis]), remedy)


def _placeholders(values: Floats) -> Bools:
    """The zeros that mean "unknown". One alone is real where other trips come that close to it."""
    zero = values == 0
    both = np.repeat(zero[:, 0::2] & zero[:, 1::2], 2, axis=1)
    away = np.where(zero | np.isnan(values), np.inf, np.abs(values)).reshape(-1, 2)
    crossed = (away < 1).sum(axis=0) > 0.01 * np.isfinite(away).sum(axis=0)
    return both | (zero & ~np.tile(crossed, 2))
