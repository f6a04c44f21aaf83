"""Works out which column of a trip table plays which role."""

import re
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from mfsolver.errors import InputError, unknown_name
from mfsolver.io.tables import columns, spellings
from mfsolver.io.tables.columns import (
    LAT_LON,
    NODE,
    PAIRS_IN_ONE_CELL,
    POINT,
    X_Y,
    Axes,
    Roles,
    roles_of,
    squash,
)
from mfsolver.io.tables.numerals import has_numbers, is_number
from mfsolver.io.tables.places import is_point
from mfsolver.io.tables.spellings import TRIP_DETAILS, TRIP_PLACES, TRIP_ROLES
from mfsolver.io.tables.table import MISSING, Table
from mfsolver.model import RoadNetwork

Wishes: TypeAlias = Mapping[str, str | int | None]
"""The user's column for some roles, by name or by position from 1. ``None`` is no column."""

ENDS = ("pickup", "dropoff")
TIMES = ("pickup_time", "earliest", "latest")

_BARE_DATE = r"(\d{4}-\d\d-\d\d|\d\d?[-./]\d\d?[-./](\d\d){1,2})( 00:00:00)?"
_LONGEST_NAME_LISTED = 40  # Characters.


class _Fit(NamedTuple):
    """How well a way of giving places suits a table, as shares of its roles. More is better."""

    chosen_by_user: float
    found: float


def parse_wishes(given: Wishes | str | None) -> Wishes:
    """The user's ``role=name,...`` as a mapping."""
    if given is None:
        return {}
    wishes = _split_wishes(given) if isinstance(given, str) else given
    for role in wishes:
        if role not in TRIP_ROLES:
            raise unknown_name("column role", role, TRIP_ROLES)
    return {role: None if wish == "none" else wish for role, wish in wishes.items()}


def is_header(cells: list[str], wishes: Wishes) -> bool:
    """Whether at least two of ``cells`` name a place's role, or a column that the user named."""
    wanted = {squash(wish) for wish in wishes.values() if isinstance(wish, str)}
    named = {at for at, cell in enumerate(cells) if squash(cell) in wanted and not is_number(cell)}
    return len(named.union(*columns.candidates(cells, TRIP_PLACES).values())) >= 2


def is_data(cells: list[str], wishes: Wishes, network: RoadNetwork | None) -> bool:
    """Whether ``cells`` are a trip: where the user says that places are, they hold no names."""
    if has_numbers(cells) or all(is_number(cell) for cell in cells if cell):
        return True
    positions = [str(wishes[role]) for role in TRIP_PLACES if role in wishes]
    places = [cell for position, cell in enumerate(cells, 1) if str(position) in positions]
    if not places:
        return False
    if network is not None and (network.find(places) >= 0).any():
        return True
    is_empty = all(cell.lower() in MISSING for cell in places)
    return is_empty or any(is_number(cell) or is_point(cell) for cell in places)


def find_roles(
    table: Table, wishes: Wishes, *, has_roads: bool, wants_time: bool, wants_load: bool
) -> Roles:
    """The user's wishes go first, and then the columns' names."""
    chosen = _chosen_columns(table, wishes)
    free_names = [
        name if table.has_header and column not in chosen.values() else ""
        for column, name in enumerate(table.names)
    ]
    found = columns.candidates(free_names, TRIP_ROLES)
    for role in wishes:
        found[role] = [chosen[role]] if role in chosen else []

    axes = _best_axes(found, chosen, has_roads)
    if axes == NODE and not has_roads:
        raise InputError(f"{table.label} gives its stops as nodes. Give their map with --roads.")
    if wants_time and not found["pickup_time"] and not found["earliest"]:
        raise _missing(table, ["pickup_time"])
    missing = [role for role in roles_of(ENDS, axes) if not found[role]]
    if missing:
        raise _missing(table, missing)
    if not found["latest"] and "latest" not in wishes:
        _refuse_deadlines(table, free_names)

    _drop_needless(found, wants_time, wants_load)
    column_of = {}
    for role in (*roles_of(ENDS, axes), *TRIP_DETAILS):
        if found[role]:
            remedy = f"Choose one with --columns {role}={found[role][0] + 1}."
            column_of[role] = columns.only(table, role, found[role], remedy)
    return Roles(axes, column_of)


def require_one_day(table: Table, column_of: Mapping[str, int]) -> None:
    """For times of day without a date: any other column may hold days that would fold into one."""
    for column, name in enumerate(table.names):
        is_named_so = table.has_header and columns.has_hint(name, spellings.DAY_HINTS)
        pattern = ".+" if is_named_so else _BARE_DATE
        if column not in column_of.values() and table.varies(column, pattern):
            raise InputError(
                f"{table.label}: the times have no date, and the column {table.title(column)} is "
                f"ambiguous. If it holds their days, give --columns date={column + 1}. If all "
                "trips are on one day, give --columns date=none."
            )


def rule_hints(*, minds_loads: bool, minds_zones: bool) -> str:
    """The words that make an unused column look like a rule of this problem."""
    hints = [spellings.TRIP_RULE_HINTS]
    if minds_loads:
        hints.append(spellings.TRIP_LOAD_HINTS)
    if minds_zones:
        hints.append(spellings.TIME_ZONE_HINTS)
    return "|".join(hints)


def _split_wishes(text: str) -> Wishes:
    wishes = {}
    for part in text.split(","):
        if not part.strip():
            continue
        role, _, name = part.partition("=")
        if not name.strip():
            raise InputError(f"columns is {text!r}; write it like pickup_lat=NAME,pickup_lon=3.")
        wishes[role.strip()] = name.strip()
    return wishes


def _chosen_columns(table: Table, wishes: Wishes) -> dict[str, int]:
    chosen = {
        role: _position(table, role, wish) for role, wish in wishes.items() if wish is not None
    }
    if len(set(chosen.values())) < len(chosen):
        raise InputError(f"{table.label}: --columns gives one column two roles; give each its own.")
    return chosen


def _position(table: Table, role: str, wish: str | int) -> int:
    """A name goes before a position, and its exact spelling before a loose one."""
    if isinstance(wish, str) and table.has_header:
        exact = [column for column, name in enumerate(table.names) if name == wish]
        loose = [column for column, name in enumerate(table.names) if squash(name) == squash(wish)]
        for matches in (exact, loose):
            if len(matches) == 1:
                return matches[0]
    if str(wish).isdecimal() and 1 <= int(wish) <= len(table.names):
        return int(wish) - 1
    raise InputError(
        f"{table.label}: {role}={wish} does not name one column. Give a name, or a position "
        f"from 1. {_listing(table)}"
    )


def _best_axes(found: Mapping[str, list[int]], chosen: Mapping[str, int], has_roads: bool) -> Axes:
    """How the table gives its places, or comes nearest to giving them."""

    def fit(axes: Axes) -> _Fit:
        roles = roles_of(ENDS, axes)
        num_chosen = len([role for role in roles if role in chosen])
        num_found = len([role for role in roles if found[role]])
        return _Fit(num_chosen / len(roles), num_found / len(roles))

    in_own_columns = [NODE, LAT_LON, X_Y] if has_roads else [LAT_LON, X_Y, NODE]
    best = max([*in_own_columns, *PAIRS_IN_ONE_CELL], key=fit)  # Of equals, the first.
    as_points = fit(POINT)
    if as_points.chosen_by_user > 0:
        return POINT if as_points > fit(best) else best
    # A name like "origin" says little. It counts only for both ends, and as a last resort.
    return POINT if as_points.found == 1 and fit(best).found == 0 else best


def _drop_needless(found: dict[str, list[int]], wants_time: bool, wants_load: bool) -> None:
    """Forgets the columns that this problem has no use for, so that their rivals do no harm."""
    if not wants_time:
        found["pickup_time"] = []
    if not wants_load:
        found["load"] = []
    found["id"] = found["id"][:1]  # Any of them names the jobs as well as another.
    found["date"] = [column for column in found["date"] if column not in found["pickup_time"]]
    if not any(found[role] for role in TIMES):
        found["date"] = []


def _refuse_deadlines(table: Table, free_names: list[str]) -> None:
    for column, name in enumerate(free_names):
        if re.fullmatch(spellings.DEADLINE, squash(name)):
            raise InputError(
                f"{table.label}: the column {name!r} is ambiguous: it may be the deadline of the "
                f"pickup or of the drop-off. For the pickup give --columns latest={column + 1}. A "
                "drop-off's cannot be kept; to plan without it, give --columns latest=none."
            )


def _missing(table: Table, roles: list[str]) -> InputError:
    if table.has_header:
        placeholder = "NAME"
        cause = f"has no column for {', '.join(roles)}"
        if roles == roles_of(ENDS, LAT_LON):
            cause += " (or x and y). Routing needs coordinates; zone or station ids are not enough"
        cause += ". If they go by other names, give those"
    else:
        placeholder = "N"
        cause = "has no header, so give its columns by position, from 1"
    example = ",".join(f"{role}={placeholder}" for role in roles)
    return InputError(f"{table.label} {cause}: --columns {example}. {_listing(table)}")


def _listing(table: Table) -> str:
    shown = [
        f"{position}: {name[:_LONGEST_NAME_LISTED]!r}"
        for position, name in enumerate(table.names[: columns.MOST_NAMES_LISTED], 1)
    ]
    subject = "Its columns are" if table.has_header else "Its first row is"
    return f"{subject} {', '.join(shown)}."
