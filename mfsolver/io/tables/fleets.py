"""Reads a fleet table: one row per vehicle, with where it starts and what limits it."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mfsolver.errors import InputError
from mfsolver.io.options import ReadOptions
from mfsolver.io.tables import columns, fleet_columns, places, times
from mfsolver.io.tables.columns import NODE, Roles, roles_of
from mfsolver.io.tables.spellings import FLEET_NUMBERS, FLEET_RULE_HINTS
from mfsolver.io.tables.table import Table, open_table
from mfsolver.io.tables.times import Clock, Windows
from mfsolver.io.tables.trip_rows import TripRows
from mfsolver.model import OPEN, Fleet
from mfsolver.model.arrays import Floats
from mfsolver.model.points import Points

_Place: TypeAlias = str | tuple[float, ...] | None
"""A node's name or a point, or ``None`` for an end that is left empty."""


class FleetRows(NamedTuple):
    """A fleet whose starts and ends are positions in ``depots``, and what was assumed about it.

    Without a fleet table there is no ``fleet``, and the ``depots`` are the option's, if any.
    """

    fleet: Fleet | None
    depots: ArrayLike | None
    notes: list[str]


def open_fleet(options: ReadOptions) -> AbstractContextManager[Table | None]:
    """The fleet's table, if there is one."""
    if options.fleet is None:
        return nullcontext()
    if options.depots is not None or options.vehicles is not None:
        raise InputError("--fleet says where each vehicle is; leave --depot and --vehicles out.")
    return open_table(options.fleet, fleet_columns.is_header)


def read_fleet(table: Table, options: ReadOptions, trips: TripRows) -> FleetRows:
    """The vehicles, in the units of the ``trips``. Empty cells take the options' values."""
    has_roads = options.roads is not None
    roles = fleet_columns.find_roles(table, trips.axes, trips.load_name, has_roads)
    column_of = roles.column_of
    table.load(column_of.values())
    columns.refuse_totals(table, roles, "start")

    notes: list[str] = []
    starts = _places(table, roles, "start", notes)
    ends = _places(table, roles, "end", notes)
    if not starts:
        raise InputError(f"{table.label} lists no vehicles. Add a row for each.")
    numbers = {role: _numbers(table, column_of, role, options) for role in FLEET_NUMBERS}
    shifts = _shifts(table, column_of, trips.clock, notes)
    if np.max(numbers["count"]) > 1:
        column_of.pop("id", None)  # The vehicles are numbered.
    ids = _ids(table, column_of["id"]) if "id" in column_of else None
    notes += columns.account(table, column_of, (), "These columns of the fleet")
    columns.warn_of_rules(table, column_of, FLEET_RULE_HINTS)

    depots = [place for place in dict.fromkeys(starts + ends) if place is not None]
    depot_of: dict[_Place, int] = {place: number for number, place in enumerate(depots)}
    start = [depot_of[place] for place in starts]
    end_if_empty = [OPEN] * len(start) if options.open else start
    end = [depot_of.get(place, other) for place, other in zip(ends, end_if_empty, strict=True)]
    fleet = Fleet(start, end, earliest=shifts.earliest, latest=shifts.latest, ids=ids, **numbers)
    if roles.axes == NODE:
        return FleetRows(fleet, [str(node) for node in depots], notes)
    return FleetRows(fleet, Points(np.array(depots), places.is_in_degrees(roles.axes)), notes)


def _places(table: Table, roles: Roles, end: str, notes: list[str]) -> list[_Place]:
    """Each vehicle's ``"start"`` or ``"end"``. Only the latter may be left empty."""
    its_roles = roles_of([end], roles.axes)
    if its_roles[0] not in roles.column_of:
        return [None] * table.num_rows
    if roles.axes == NODE:
        nodes = table.texts(roles.column_of[its_roles[0]])
        values = nodes.tolist()
        is_missing = (nodes == "")[:, None]  # (rows, axes), as for points.
    else:
        points = places.read_points(table, roles, end, notes)
        values = list(map(tuple, points.tolist()))
        is_missing = np.isnan(points)

    is_left_empty = is_missing.all(axis=1) if end == "end" else np.zeros(len(values), bool)
    is_wrong = is_missing & ~is_left_empty[:, None]
    if is_wrong.any():
        row, axis = np.argwhere(is_wrong)[0]
        column = roles.column_of[its_roles[axis]]
        raise table.fault(row, column, "", f"is empty. Give the vehicle's {end}")
    return [None if empty else value for value, empty in zip(values, is_left_empty, strict=True)]


def _numbers(
    table: Table, column_of: Mapping[str, int], role: str, options: ReadOptions
) -> Floats | float:
    """One of the :data:`FLEET_NUMBERS`, for each vehicle or for all."""
    number, option = FLEET_NUMBERS[role], getattr(options, role, None)
    if role not in column_of:
        default = number.if_empty if number.if_absent is None else number.if_absent
        return default if option is None else option

    values = table.numbers(column_of[role])
    is_split = values % 1 > 0 if number.is_whole else np.zeros(len(values), bool)
    is_wrong = (values < number.least) | is_split
    if is_wrong.any():
        row = int(is_wrong.argmax())
        remedy = "must be a whole number" if is_split[row] else f"must be at least {number.least}"
        raise table.fault(row, column_of[role], float(values[row]), remedy)
    return np.where(np.isnan(values), number.if_empty if option is None else option, values)


def _shifts(table: Table, column_of: dict[str, int], clock: Clock, notes: list[str]) -> Windows:
    """Takes the dates that the shifts have no need of out of ``column_of``."""
    if "end_date" in column_of:
        minutes = clock.read(table, column_of, ["shift_start"], date_role="date")
        minutes |= clock.read(table, column_of, ["shift_end"], date_role="end_date")
    else:
        minutes = clock.read(table, column_of, ["shift_start", "shift_end"], date_role="date")
    starts, ends = minutes["shift_start"], minutes["shift_end"]
    if "shift_end" in column_of:
        ends = times.overnight(table, column_of["shift_end"], starts, ends, "shift", notes)
        times.require_order(table, column_of["shift_end"], starts, ends, "shift")
    return Windows.open_where_missing(starts, ends)


def _ids(table: Table, column: int) -> np.ndarray:
    ids = table.ids(column)
    if not columns.can_name_rows(ids):
        remedy = "is empty or used twice"
        table.refuse_rows(ids == "", column, ids, remedy)
        is_repeat = np.ones(len(ids), bool)
        _, first_uses = np.unique(ids, return_index=True)
        is_repeat[first_uses] = False
        table.refuse_rows(is_repeat, column, ids, remedy)
    return ids
