"""Works out which column of a fleet table plays which role."""

from collections.abc import Mapping

from mfsolver.errors import InputError
from mfsolver.io.tables import columns, places
from mfsolver.io.tables.columns import (
    LAT_LON,
    NODE,
    PAIRS_IN_ONE_CELL,
    POINT,
    X_Y,
    Axes,
    Roles,
    roles_of,
)
from mfsolver.io.tables.spellings import (
    FLEET_BARE_PLACES,
    FLEET_DETAILS,
    FLEET_ROLES,
    LOAD_MEASURE_HINTS,
    LOAD_UNIT_HINTS,
)
from mfsolver.io.tables.table import Table


def is_header(cells: list[str]) -> bool:
    """Whether ``cells`` name a start and one more role."""
    spellings = {**FLEET_ROLES, "start_bare": FLEET_BARE_PLACES["start"]}
    found = [role for role, some in columns.candidates(cells, spellings).items() if some]
    return len(found) >= 2 and any(role.startswith("start_") for role in found)


def has_capacities(table: Table | None) -> bool:
    return table is not None and bool(columns.candidates(table.names, FLEET_ROLES)["capacity"])


def find_roles(table: Table, trip_axes: Axes, load_name: str | None, has_roads: bool) -> Roles:
    """``trip_axes`` and ``load_name`` are how the trips give their places and their loads."""
    kinds = _possible_axes(trip_axes, has_roads)
    found = columns.candidates(table.names, FLEET_ROLES)
    bare = columns.candidates(table.names, FLEET_BARE_PLACES)
    in_one_cell = kinds[-1]  # Of all ways to give a point, the one that says least.
    named = [axes for axes in kinds if found[f"start_{axes[-1]}"]]
    if named:
        axes = named[0]
    elif bare["start"]:
        axes = NODE if has_roads else in_one_cell
    else:
        axes = trip_axes if has_roads else kinds[0]  # To say which columns are missing.
    if (named or bare["start"]) and axes in (NODE, in_one_cell):
        for end, its_columns in bare.items():
            (role,) = roles_of([end], axes)
            found[role] = found[role] or its_columns

    has_ends = any(found[role] for kind in kinds for role in roles_of(["end"], kind))
    wanted = roles_of(["start", "end"] if has_ends else ["start"], axes)
    missing = [role for role in wanted if not found[role]]
    if missing:
        raise InputError(
            f"{table.label} has no column for {', '.join(missing)}. "
            f"Its columns are {', '.join(table.names[: columns.MOST_NAMES_LISTED])}."
        )
    found["id"] = found["id"][:1]  # Any of them names the vehicles as well as another.
    column_of = {
        role: columns.only(table, role, found[role], f"Give only one of them the name {role}.")
        for role in (*wanted, *FLEET_DETAILS)
        if found[role]
    }
    if "capacity" in column_of and not _suits_loads(table, column_of["capacity"], load_name):
        del column_of["capacity"]
    return Roles(axes, column_of)


def _possible_axes(trip_axes: Axes, has_roads: bool) -> list[Axes]:
    """The ways in which the fleet may give its places, best first."""
    points: list[Axes] = [LAT_LON, X_Y, *PAIRS_IN_ONE_CELL, POINT]
    if has_roads:
        return [NODE, *points]
    is_in_degrees = places.is_in_degrees(trip_axes)
    return [axes for axes in points if places.is_in_degrees(axes) == is_in_degrees]


def _suits_loads(table: Table, column: int, load_name: str | None) -> bool:
    """Whether a capacity's name lets it limit the loads. Without loads, it must count jobs."""
    name = table.names[column]
    if load_name is None:
        return _first_hinted(LOAD_MEASURE_HINTS, name) in (None, "people")
    for kinds in (LOAD_MEASURE_HINTS, LOAD_UNIT_HINTS):
        of_capacity, of_load = _first_hinted(kinds, name), _first_hinted(kinds, load_name)
        if of_capacity is not None and of_load is not None and of_capacity != of_load:
            raise InputError(
                f"{table.label}: the column {table.title(column)} does not measure what the trips' "
                f"{load_name!r} does. Give both in one unit, and name this one capacity."
            )
    return True


def _first_hinted(kinds: Mapping[str, str], name: str) -> str | None:
    for kind, hints in kinds.items():
        if columns.has_hint(name, hints):
            return kind
    return None
