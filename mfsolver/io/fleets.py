"""Reads a fleet table: one row per vehicle, with where it starts and what limits it."""

import re
from typing import Any

import numpy as np

from mfsolver.errors import InputError
from mfsolver.io.columns import squash
from mfsolver.io.options import ReadOptions
from mfsolver.io.table import Table, open_table
from mfsolver.io.times import Clock
from mfsolver.model import OPEN, Fleet

_AXES = {
    "lat": "lat|latitude",
    "lon": "lon|lng|long|longitude",
    "x": "x",
    "y": "y",
    "node": "node|",
}
_NUMBERS = {  # The default, and the least value.
    "count": (1.0, 0),
    "capacity": (1.0, 0),
    "max_jobs": (np.inf, 1),
    "max_distance": (np.inf, 0),
    "max_duration": (np.inf, 0),
    "fixed_cost": (0.0, 0),
    "distance_cost": (1.0, 0),
}
_SPELLINGS = {
    "id": "(vehicle)?(id|name)|vehicle",
    "earliest": "shift(start|begin|from)|earliest|starttime",
    "latest": "shift(end|to)|latest|endtime",
    **{name: squash(name) for name in _NUMBERS},
    **{f"start_{axis}": f"(start|depot|home)?({words})" for axis, words in _AXES.items()},
    **{f"end_{axis}": f"end({words})" for axis, words in _AXES.items()},
}


def read_fleet(
    options: ReadOptions, axes: tuple[str, ...], clock: Clock, assumptions: list[str]
) -> tuple[Fleet, list[Any]]:
    """The fleet, and the depots that it refers to. Empty cells take the options' values."""
    if options.depots is not None or options.vehicles is not None:
        raise InputError("--fleet says where each vehicle is; leave --depot and --vehicles out.")
    with open_table(options.fleet, _is_header) as table:
        column_of = _roles(table.names)
        kinds = [axes] if options.roads is None else [("node",), ("lat", "lon"), ("x", "y")]
        axes = next((one for one in kinds if f"start_{one[-1]}" in column_of), axes)
        _check_columns(table, column_of, axes, assumptions)
        table.load(column_of.values())
        starts, ends = (_places(table, column_of, end, axes) for end in ("start", "end"))
        if not starts:
            raise InputError(f"{table.label} lists no vehicles. Add a row for each.")
        columns = {name: _limit(table, column_of, name, options) for name in _NUMBERS}
        for name, free in (("earliest", -np.inf), ("latest", np.inf)):
            times = clock.minutes(table, column_of[name]) if name in column_of else np.array(np.nan)
            columns[name] = np.broadcast_to(np.where(np.isnan(times), free, times), len(starts))
        for row in np.flatnonzero(columns["latest"] < columns["earliest"])[:1]:
            value = table.texts(column_of["latest"])[row]
            raise table.fault(row, column_of["latest"], value, "is before the shift's start")
        ids = None
        if "id" in column_of and np.max(columns["count"]) <= 1:
            ids = table.ids(column_of["id"])
            if squash(str(ids[-1])) in ("total", "sum", "totals"):
                raise table.fault(
                    len(ids) - 1, column_of["id"], ids[-1], "is no vehicle. Delete it"
                )
            if len(set(ids.tolist()) - {""}) < len(ids):
                firsts = np.unique(ids, return_index=True)[1]
                row = np.append(np.flatnonzero(ids == ""), np.setdiff1d(range(len(ids)), firsts))[0]
                raise table.fault(row, column_of["id"], ids.item(row), "is empty or used twice")
    ends = ends or [None] * len(starts)
    depots = {
        place: number for number, place in enumerate(dict.fromkeys(filter(None, starts + ends)))
    }
    start = [depots[place] for place in starts]
    end = [
        depots.get(place, OPEN if options.open else own)
        for place, own in zip(ends, start, strict=True)
    ]
    return Fleet(start, end, ids=ids, **columns), list(depots)


def has_capacities(options: ReadOptions) -> bool:
    if options.fleet is None:
        return False
    with open_table(options.fleet, _is_header) as table:
        return "capacity" in _roles(table.names)


def _is_header(cells: list[str]) -> bool:
    return len(_roles(cells)) >= 2


def _roles(names: list[str]) -> dict[str, int]:
    return {
        role: column
        for column, name in reversed(list(enumerate(map(squash, names))))
        for role, pattern in _SPELLINGS.items()
        if name and re.fullmatch(pattern, name)
    }


def _check_columns(
    table: Table, column_of: dict[str, int], axes: tuple[str, ...], assumptions: list[str]
) -> None:
    has_ends = any(role.startswith("end_") for role in column_of)
    wanted = [f"{end}_{axis}" for end in ("start", "end")[: 1 + has_ends] for axis in axes]
    if missing := [role for role in wanted if role not in column_of]:
        raise InputError(
            f"{table.label} has no column for {', '.join(missing)}. "
            f"Its columns are {', '.join(table.names[:40])}."
        )
    others = [name for at, name in enumerate(table.names) if name and at not in column_of.values()]
    if others:
        assumptions.append(f"These columns of the fleet are not used: {', '.join(others)}.")


def _places(table: Table, column_of: dict[str, int], end: str, axes: tuple[str, ...]) -> list[Any]:
    """A node or a point for each row, or ``None`` for an end that is left empty."""
    if f"{end}_{axes[0]}" not in column_of:
        return []
    columns = [column_of[f"{end}_{axis}"] for axis in axes]
    if axes == ("node",):
        places = table.texts(columns[0])
        missing, values = (places == "")[:, None], places.tolist()
    else:
        places = np.column_stack([table.numbers(column, axes[0] == "x") for column in columns])
        missing, values = np.isnan(places), list(map(tuple, places.tolist()))
    is_empty = missing.all(axis=1) & (end == "end")
    for row, axis in np.argwhere(missing & ~is_empty[:, None])[:1]:
        raise table.fault(row, columns[axis], "", f"is empty. Give the vehicle's {end}")
    return [None if empty else value for value, empty in zip(values, is_empty, strict=True)]


def _limit(table: Table, column_of: dict[str, int], name: str, options: ReadOptions) -> Any:
    default, least = _NUMBERS[name]
    given = getattr(options, name, None)
    default = default if given is None else given
    if name not in column_of:
        return default
    values = table.numbers(column_of[name])
    is_split = (values % 1 > 0) & (name in ("count", "max_jobs"))
    for row in np.flatnonzero((values < least) | is_split)[:1]:
        remedy = "must be a whole number" if is_split[row] else f"must be at least {least}"
        raise table.fault(row, column_of[name], float(values[row]), remedy)
    return np.where(np.isnan(values), default, values)
