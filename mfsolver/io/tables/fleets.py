"""Reads a fleet table: one row per vehicle, with where it starts and what limits it."""

import re
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from mfsolver.errors import InputError
from mfsolver.io.options import ReadOptions
from mfsolver.io.tables import columns, places, times
from mfsolver.io.tables.columns import IN_ONE_CELL, LAT_LON, NODE, X_Y, Axes, roles_of
from mfsolver.io.tables.table import Table, open_table
from mfsolver.model import OPEN, Fleet
from mfsolver.model.arrays import Floats
from mfsolver.model.snapping import Points

_NUMBERS = {  # The value of an empty cell, and the least value.
    "count": (1.0, 0),
    "capacity": (np.inf, 0),
    "max_jobs": (np.inf, 1),
    "max_distance": (np.inf, 0),
    "max_duration": (np.inf, 0),
    "fixed_cost": (0.0, 0),
    "distance_cost": (1.0, 0),
}
_END_WORDS = {"start": "start|depot|home|origin|base|", "end": "end|destination"}
_SHIFT = f"shift|work|available|{columns.WINDOW_WORDS}"
_LOADS = "load|weight|volume|seats|passengers?|pallets"
_UNITS = {"kg": "kgs?", "lb": "lbs?", "t": "t|tons?|tonnes?", "m3": "m|cbm", "l": "l|lit(re|er)s"}
_MEASURES = {
    "people": "seats|passengers?|pax|riders|persons|people|party",
    "weight": f"weight|payload|{_UNITS['kg']}|{_UNITS['lb']}|{_UNITS['t']}",
    "volume": f"volume|{_UNITS['m3']}|{_UNITS['l']}",
    "pallets": "pallets",
}
_SPELLINGS = {
    **{
        f"{end}_{axis}": [f"({ends})({words})"]
        for end, ends in _END_WORDS.items()
        for axis, words in {**columns.AXIS_WORDS, "point": columns.POINT_WORDS}.items()
    },
    "id": ["(vehicle)?(id|name)|vehicle"],
    "count": ["quantity|qty|vehiclecount|(n|no|num|number)(of)?vehicles"],
    "capacity": [
        f"((vehicle|{_LOADS})?(capacity|cap)({_LOADS})?|max({_LOADS}|capacity|payload)|payload)"
        f"(in)?({columns.LOAD_UNITS})?",
        "(n|num)?seats",
    ],
    "max_jobs": ["max(imum)?(jobs|trips|orders|rides|shipments)"],
    "max_distance": ["max(imum)?(route)?(distance|dist)"],
    "max_duration": [f"max(imum)?(route|shift)?duration{columns.IN_MINUTES}"],
    "fixed_cost": ["fixedcosts"],
    "distance_cost": ["costperdistance|unitdistancecost"],
    "shift_start": [f"({_SHIFT})({columns.OPENING_WORDS})(time)?|earliest(start)?|starttime"],
    "shift_end": [f"({_SHIFT})({columns.CLOSING_WORDS})(time)?|latest(end)?|endtime"],
    "date": ["(shift|start|shiftstart|service|work)?date", "(shift|service|work)?(day|weekday)"],
    "end_date": ["shiftenddate"],
}
# These names say nothing of how the place is given: it is a node on a map, and otherwise a point.
_BARE = {"start": "start|depot|home", "end": "end"}
_RULE_WORDS = (
    f"{columns.RULE_WORDS}|{_LOADS}|payload|speed|costs?|range|lunch|shift|hours|available|availability|"
    "^start$|^end$"
)


def open_fleet(options: ReadOptions) -> AbstractContextManager[Table | None]:
    """The fleet's table, if there is one."""
    if options.fleet is None:
        return nullcontext()
    if options.depots is not None or options.vehicles is not None:
        raise InputError("--fleet says where each vehicle is; leave --depot and --vehicles out.")
    return open_table(options.fleet, _is_header)


def read_fleet(
    table: Table,
    options: ReadOptions,
    trip_axes: Axes,
    load_name: str | None,
    clock: times.Clock,
    notes: list[str],
) -> tuple[Fleet, Points | list[str]]:
    """The fleet, and the depots that it refers to. Empty cells take the options' values.

    ``trip_axes`` and ``load_name`` are how the trips give their places, and their loads' column.
    """
    axes, column_of = _find_roles(table, trip_axes, options.roads is not None)
    if "capacity" in column_of and not _suits_loads(table, column_of["capacity"], load_name):
        del column_of["capacity"]
    table.load(column_of.values())
    columns.refuse_totals(table, column_of[f"start_{axes[0]}"], column_of.get("id"))
    starts, ends = (_places(table, column_of, end, axes, notes) for end in ("start", "end"))
    if not starts:
        raise InputError(f"{table.label} lists no vehicles. Add a row for each.")
    limits = {name: _limit(table, column_of, name, options) for name in _NUMBERS}
    limits["earliest"], limits["latest"] = _shifts(table, column_of, len(starts), clock, notes)
    if np.max(limits["count"]) > 1:
        column_of.pop("id", None)  # The vehicles are numbered.
    ids = _ids(table, column_of["id"]) if "id" in column_of else None
    notes += columns.account(table, column_of, (), "These columns of the fleet")
    columns.warn_of_rules(table, column_of, _RULE_WORDS)
    ends = ends or [None] * len(starts)
    depots = {
        place: number for number, place in enumerate(dict.fromkeys(filter(None, starts + ends)))
    }
    start = [depots[place] for place in starts]
    end = [
        depots.get(place, OPEN if options.open else own)
        for place, own in zip(ends, start, strict=True)
    ]
    fleet = Fleet(start, end, ids=ids, **limits)
    if axes == NODE:
        return fleet, list(depots)
    return fleet, Points(np.array(list(depots)), places.is_in_degrees(axes))


def has_capacities(table: Table | None) -> bool:
    return table is not None and bool(columns.candidates(table.names, _SPELLINGS)["capacity"])


def _is_header(cells: list[str]) -> bool:
    """Whether ``cells`` name a start and one more role."""
    spellings = {**_SPELLINGS, "start_bare": [_BARE["start"]]}
    found = [role for role, some in columns.candidates(cells, spellings).items() if some]
    return len(found) >= 2 and any(role.startswith("start_") for role in found)


def _find_roles(table: Table, trip_axes: Axes, has_roads: bool) -> tuple[Axes, dict[str, int]]:
    """How the places are given, and the column of every role in use."""
    kinds = [LAT_LON, X_Y, *IN_ONE_CELL]
    if has_roads:
        kinds.insert(0, NODE)
    else:
        is_in_degrees = places.is_in_degrees(trip_axes)
        kinds = [axes for axes in kinds if places.is_in_degrees(axes) == is_in_degrees]
    found = columns.candidates(table.names, _SPELLINGS)
    axes = next((one for one in kinds if found[f"start_{one[-1]}"]), None)
    bare = columns.candidates(table.names, {end: [words] for end, words in _BARE.items()})
    if axes is None and bare["start"]:
        axes = NODE if has_roads else kinds[-1]
    if axes in (NODE, kinds[-1]):
        for end in _BARE:
            role = f"{end}_{axes[0]}"
            found[role] = found[role] or bare[end]
    axes = axes or (trip_axes if has_roads else kinds[0])
    has_ends = any(found[role] for kind in kinds for role in roles_of(["end"], kind))
    wanted = roles_of(["start", "end"] if has_ends else ["start"], axes)
    if missing := [role for role in wanted if not found[role]]:
        raise InputError(
            f"{table.label} has no column for {', '.join(missing)}. "
            f"Its columns are {', '.join(table.names[:40])}."
        )
    found["id"] = found["id"][:1]  # Any of them names the vehicles as well as another.
    return axes, {
        role: columns.only(table, role, found[role], f"Give only one of them the name {role}.")
        for role in (*wanted, "id", *_NUMBERS, "shift_start", "shift_end", "date", "end_date")
        if found[role]
    }


def _suits_loads(table: Table, column: int, load_name: str | None) -> bool:
    """Whether a capacity's name lets it limit the loads. Without loads, it must count jobs."""
    name = columns.snake_case(table.names[column])
    if load_name is None:
        return _first_match(_MEASURES, name) in (None, "people")
    for kinds in (_MEASURES, _UNITS):
        stated = {_first_match(kinds, one) for one in (name, columns.snake_case(load_name))}
        if len(stated - {None}) > 1:
            raise InputError(
                f"{table.label}: the column {table.title(column)} does not measure what the trips' "
                f"{load_name!r} does. Give both in one unit, and name this one capacity."
            )
    return True


def _first_match(kinds: dict[str, str], name: str) -> str | None:
    matches = (kind for kind, words in kinds.items() if re.search(f"(^|_)({words})($|_)", name))
    return next(matches, None)


def _places(
    table: Table, column_of: dict[str, int], end: str, axes: Axes, notes: list[str]
) -> list[Any]:
    """A node or a point for each row, or ``None`` for an end that is left empty."""
    roles = roles_of([end], axes)
    if roles[0] not in column_of:
        return []
    if axes == NODE:
        nodes = table.texts(column_of[roles[0]])
        missing, values = (nodes == "")[:, None], nodes.tolist()
    else:
        points = places.read_points(table, column_of, end, axes, notes)
        missing, values = np.isnan(points), list(map(tuple, points.tolist()))
    is_empty = missing.all(axis=1) & (end == "end")
    if (is_wrong := missing & ~is_empty[:, None]).any():
        row, axis = np.argwhere(is_wrong)[0]
        raise table.fault(row, column_of[roles[axis]], "", f"is empty. Give the vehicle's {end}")
    return [None if empty else value for value, empty in zip(values, is_empty, strict=True)]


def _limit(table: Table, column_of: dict[str, int], name: str, options: ReadOptions) -> Any:
    default, least = _NUMBERS[name]
    if name == "capacity" and name not in column_of:
        default = 1.0  # One job at a time.
    given = getattr(options, name, None)
    default = default if given is None else given
    if name not in column_of:
        return default
    values = table.numbers(column_of[name])
    is_split = (values % 1 > 0) & (name in ("count", "max_jobs"))
    if (is_wrong := (values < least) | is_split).any():
        row = int(is_wrong.argmax())
        remedy = "must be a whole number" if is_split[row] else f"must be at least {least}"
        raise table.fault(row, column_of[name], float(values[row]), remedy)
    return np.where(np.isnan(values), default, values)


def _shifts(
    table: Table, column_of: dict[str, int], count: int, clock: times.Clock, notes: list[str]
) -> tuple[Floats, Floats]:
    """Their starts and ends. Takes the dates that they have no need of out of ``column_of``."""
    roles = ("shift_start", "shift_end")
    present = {role: column_of[role] for role in roles if role in column_of}
    roles_by_date: dict[str, tuple[str, ...]] = {"date": roles}
    if "end_date" in column_of:
        roles_by_date = {"date": ("shift_start",), "end_date": ("shift_end",)}
    minutes: dict[str, Floats] = {}
    for date, its_roles in roles_by_date.items():
        its_columns = {role: present[role] for role in its_roles if role in present}
        found, uses_date = clock.read(table, its_columns, column_of.get(date))
        minutes |= found
        if not uses_date:
            column_of.pop(date, None)
    starts, ends = (minutes.get(role, np.full(count, np.nan)) for role in roles)
    if "shift_end" in present:
        ends = times.overnight(table, present["shift_end"], starts, ends, "shift", notes)
        times.require_order(table, present["shift_end"], starts, ends, "shift")
    return np.where(np.isnan(starts), -np.inf, starts), np.where(np.isnan(ends), np.inf, ends)


def _ids(table: Table, column: int) -> np.ndarray:
    ids = table.ids(column)
    if len(set(ids.tolist()) - {""}) < len(ids):
        firsts = np.unique(ids, return_index=True)[1]
        row = np.append(np.flatnonzero(ids == ""), np.setdiff1d(range(len(ids)), firsts))[0]
        raise table.fault(row, column, ids.item(row), "is empty or used twice")
    return ids
