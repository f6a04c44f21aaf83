"""Reads the cells of a trip table, and notes what is wrong with each row that cannot be routed."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from mfsolver.io.options import ReadOptions, Source
from mfsolver.io.tables import columns, places, times, trip_columns
from mfsolver.io.tables.columns import LAT_LON, NODE, X_Y, Axes, Roles
from mfsolver.io.tables.table import Table, open_table
from mfsolver.io.tables.times import Clock, Windows
from mfsolver.io.tables.trip_columns import ENDS, TIMES, Wishes
from mfsolver.model import RoadNetwork, arrays, units
from mfsolver.model.arrays import Bools, Floats

Faults: TypeAlias = dict[str, Bools]
"""For each reason why a row cannot be routed, the rows that have it. An earlier one goes first."""

# A lone coordinate of 0 is real if more than this share of the others on its axis lie within so
# many degrees of 0, as in London. Both are rules of thumb.
_SHARE_NEAR_ZERO = 0.01
_NEAR_ZERO_DEGREES = 1


@dataclass(frozen=True, kw_only=True)
class TripRows:
    """A table's rows, usable or not.

    Each array has an entry for each of them, but a column that the table lacks is one value.

    Attributes
    ----------
    pickups, dropoffs
        (rows, 2) points or (rows,) names of nodes, as ``axes`` says.
    load_name
        The name of the loads' column, if that is in use.
    clock
        The scale of the ``windows``, onto which a fleet's shifts must be read too.
    notes
        What was assumed about the table.
    """

    label: str
    axes: Axes
    pickups: np.ndarray
    dropoffs: np.ndarray
    ids: np.ndarray
    windows: Windows
    loads: Floats
    load_name: str | None
    clock: Clock
    faults: Faults
    notes: list[str]


class _Stops(NamedTuple):
    pickups: np.ndarray
    dropoffs: np.ndarray


def read_trip_rows(
    source: Source, options: ReadOptions, network: RoadNetwork | None, wants_load: bool
) -> TripRows:
    wishes = trip_columns.parse_wishes(options.columns)
    is_header = partial(trip_columns.is_header, wishes=wishes)
    is_data = partial(trip_columns.is_data, wishes=wishes, network=network)
    with open_table(source, is_header, is_data) as table:
        roles = trip_columns.find_roles(
            table,
            wishes,
            has_roads=network is not None,
            wants_time=options.max_wait is not None,
            wants_load=wants_load,
        )
        axes, column_of = roles
        table.load(column_of.values())
        columns.refuse_totals(table, roles, "pickup")

        faults: Faults = {}
        notes: list[str] = []
        if network is not None and axes == NODE:
            stops = _nodes(table, column_of, network, faults)
        else:
            stops = _points(table, roles, faults, notes)
        ids = _ids(table, column_of, notes)
        clock = Clock(places.is_in_degrees(axes) if network is None else units.in_minutes(network))
        windows = _windows(table, column_of, clock, options.max_wait, faults, notes)
        if clock.has_clock_times and clock.zero is None and "date" not in wishes:
            trip_columns.require_one_day(table, column_of)
        loads = _loads(table, column_of, faults)
        notes += _account_for_columns(table, column_of, wishes, wants_load, clock)
        return TripRows(
            label=table.label,
            axes=axes,
            pickups=stops.pickups,
            dropoffs=stops.dropoffs,
            ids=ids,
            windows=windows,
            loads=loads,
            load_name=table.names[column_of["load"]] if "load" in column_of else None,
            clock=clock,
            faults=faults,
            notes=notes,
        )


def _nodes(
    table: Table, column_of: Mapping[str, int], network: RoadNetwork, faults: Faults
) -> _Stops:
    ends = []
    for role in columns.NODES:
        column = column_of[role]
        names = table.texts(column)
        is_unknown = network.find(names) < 0
        if is_unknown.any():  # A map may have a node called NA, so the map is asked first.
            is_wrong = is_unknown & ~table.fetch(table.is_missing(column))
            remedy = "is no node of the map. Check that the two files belong together"
            table.refuse_rows(is_wrong, column, names, remedy)
        faults[f"{role} is missing"] = is_unknown
        ends.append(names)
    return _Stops(*ends)


def _points(table: Table, roles: Roles, faults: Faults, notes: list[str]) -> _Stops:
    stops = _Stops(*(places.read_points(table, roles, end, notes) for end in ENDS))
    points = np.stack(stops, axis=1)  # (rows, ends, axes)
    if places.is_in_degrees(roles.axes):
        axes, is_placeholder = LAT_LON, _placeholders(points)
    else:
        axes, is_placeholder = X_Y, np.zeros(points.shape, bool)
    for end_index, end in enumerate(ENDS):
        for axis, role in enumerate(columns.roles_of([end], axes)):
            faults[f"{role} is missing"] = np.isnan(points[:, end_index, axis])
            faults[f"{role} is 0, a placeholder"] = is_placeholder[:, end_index, axis]
    return stops


def _placeholders(degrees: Floats) -> Bools:
    """Which of the (rows, ends, axes) coordinates are zeros that mean "unknown"."""
    is_zero = degrees == 0
    is_known = np.isfinite(degrees) & ~is_zero
    num_near = (is_known & (np.abs(degrees) < _NEAR_ZERO_DEGREES)).sum(axis=(0, 1))
    is_zero_real = num_near > _SHARE_NEAR_ZERO * is_known.sum(axis=(0, 1))  # For each axis.
    return is_zero.all(axis=2, keepdims=True) | (is_zero & ~is_zero_real)


def _ids(table: Table, column_of: dict[str, int], notes: list[str]) -> np.ndarray:
    """Takes ``id`` out of ``column_of`` if that column cannot name the jobs."""
    if "id" in column_of:
        ids = table.ids(column_of["id"])
        if columns.can_name_rows(ids):
            return ids
        title = table.title(column_of.pop("id"))
        notes.append(f"Jobs are named by row number: column {title} has gaps or repeats.")
    return np.arange(1, table.num_rows + 1)


def _windows(
    table: Table,
    column_of: dict[str, int],
    clock: Clock,
    max_wait: float | None,
    faults: Faults,
    notes: list[str],
) -> Windows:
    """Takes ``date`` out of ``column_of`` if the times have no need of it."""
    if not any(role in column_of for role in TIMES):
        return Windows(np.array(-np.inf), np.array(np.inf))
    minutes = clock.read(table, column_of, TIMES, date_role="date")
    asked, opens, latest = minutes["pickup_time"], minutes["earliest"], minutes["latest"]
    earliest = np.fmax(opens, asked)
    if "latest" in column_of:
        starts = np.where(np.isnan(opens), asked, opens)
        latest = times.overnight(table, column_of["latest"], starts, latest, "window", notes)
        times.require_order(table, column_of["latest"], earliest, latest, "window")
    if max_wait is not None:
        role = "pickup_time" if "pickup_time" in column_of else "earliest"
        latest = np.fmin(latest, minutes[role] + arrays.floats("max_wait", max_wait, (), minimum=0))
        times.require_order(table, column_of[role], earliest, latest, "window, with --max-wait,")
        faults[f"{role} is missing"] = np.isnan(latest)
    return Windows.open_where_missing(earliest, latest)


def _loads(table: Table, column_of: Mapping[str, int], faults: Faults) -> Floats:
    if "load" not in column_of:
        return np.array(1.0)
    loads = table.numbers(column_of["load"])
    table.refuse_rows(loads < 0, column_of["load"], loads, "is negative. Give a load of 0 or more")
    faults["load is missing"] = np.isnan(loads)
    return loads


def _account_for_columns(
    table: Table, column_of: Mapping[str, int], wishes: Wishes, wants_load: bool, clock: Clock
) -> list[str]:
    """Sentences on what became of the columns. Those that look like rules get a warning too."""
    notes = []
    states_loads = wishes.get("load") or "load" in map(columns.squash, table.names)
    if states_loads and not wants_load:
        notes.append("A vehicle carries one job at a time, whatever its load (set --capacity).")
    notes += columns.account(table, column_of, wishes, "These columns")
    waives_loads = "load" in wishes and wishes["load"] is None
    hints = trip_columns.rule_hints(
        minds_loads=wants_load and not waives_loads, minds_zones=clock.has_clock_times
    )
    columns.warn_of_rules(table, column_of, hints)
    return notes
