"""Works out which column of a trip table plays which role."""

import re
from collections.abc import Mapping
from typing import TypeAlias

from mfsolver.errors import InputError, unknown_name
from mfsolver.io.tables import columns
from mfsolver.io.tables.columns import (
    IN_ONE_CELL,
    LAT_LON,
    NODE,
    POINT,
    X_Y,
    Axes,
    roles_of,
    squash,
)
from mfsolver.io.tables.places import is_point
from mfsolver.io.tables.table import MISSING, Table, has_numbers, is_number
from mfsolver.model import RoadNetwork

Wishes: TypeAlias = Mapping[str, str | int | None]
"""The user's column for some roles, by name or by position from 1. ``None`` is no column."""

ENDS = ("pickup", "dropoff")
TIMES = ("pickup_time", "earliest", "latest")

_END_WORDS = {
    "pickup": "pickup|pick|pu|start|starting|begin|origin|orig|org|from|source|src|departure",
    "dropoff": "dropoff|drop|do|end|ending|destination|dest|des|to|target|dst|delivery|arrival",
}
_END_LETTERS = {"pickup": "o|1", "dropoff": "d|2"}
_FILLER = f"({columns.POINT_WORDS}|station|trip|degrees|deg)*"
_LOADS = "load|demand|weight|volume|quantity|qty|passengers?|pax|riders|persons|people|seats|"
_LOADS += "partysize|pallets|parcels|packages|pieces|boxes"
_EVENT = "pickup|start|started|request|requested|departure|depart"
_DEADLINE = "(due|deadline)(by|at|date|time|datetime)?"
_DAY_WORDS = "(^|_)(date|day)$|^date_|^(week|month|year)$"
_BARE_DATE = r"(\d{4}-\d\d-\d\d|\d\d?[-./]\d\d?[-./](\d\d){1,2})( 00:00:00)?"


def _place_spellings() -> dict[str, list[str]]:
    spellings = {}
    for end, words in _END_WORDS.items():
        ends = f"{words}|{_END_LETTERS[end]}"
        for axis, axes in columns.AXIS_WORDS.items():
            either_way = f"({ends}){_FILLER}({axes})|({axes}){_FILLER}({ends})"
            spellings[f"{end}_{axis}"] = [f"{_FILLER}({either_way}){_FILLER}"]
        spellings[f"{end}_point"] = [f"({words})({columns.POINT_WORDS})+", words]
    return spellings


def _window_spellings(plain: str, edges: str, after_pickup: str) -> list[str]:
    names = (
        f"(pickup)?({plain})(pickup|departure|start)?(time|datetime|at)?"
        f"|(pickup)?({columns.WINDOW_WORDS})({edges})(time)?"
        f"|({edges})({columns.WINDOW_WORDS})"
        f"|pickup(time({edges})|({after_pickup})(time)?)"
    )
    return [names, f"({names}){columns.IN_MINUTES}"]


_PLACES = _place_spellings()
_SPELLINGS = {
    **_PLACES,
    "id": ["(trip|ride|job|order|rental|shipment|request|booking)id|job", "loadid"],
    "load": [
        f"(n|no|num|number|total|gross|load|cargo|order|shipment)?(of)?({_LOADS})"
        f"(count|size|(in)?({columns.LOAD_UNITS}))?|kg|lbs"
    ],
    "pickup_time": [
        f"(tpep|lpep|trip)?({_EVENT})?(datetime|timestamp|time)|(trip)?({_EVENT})at",
        "(trip)?(pickup|start|started|requested)date",
    ],
    "earliest": _window_spellings(
        "earliest|ready|notbefore", columns.OPENING_WORDS, "start|open|after"
    ),
    "latest": _window_spellings(
        "latest|notafter", columns.CLOSING_WORDS, "end|close|before|by|until|due|deadline"
    ),
    "date": [
        f"(trip|ride|service|travel)?({_EVENT})?date",
        f"(trip|ride|service|travel)?({_EVENT})?(day|weekday|dayofweek)",
    ],
}
_RULE_WORDS = (
    f"{columns.RULE_WORDS}|due|ready|not_before|not_after|appointment|priority|prize|penalty|"
    "optional|needs|vehicle_type|temperature|dwell|collect|service$|"
    "(service|loading|unloading|handling|stop)_?(time|duration|minutes|mins?|seconds)|"
    "(deliver|delivery|dropoff|drop_off|arrive|arrival)_(by|before|after)|"
    "(open|opening|close|closing|release)_(time|hours)"
)


def parse_wishes(given: Wishes | str | None) -> Wishes:
    """The user's ``role=name,...`` as a mapping."""
    if isinstance(given, str):
        pairs = [part.partition("=") for part in given.split(",") if part.strip()]
        if not all(sign and name.strip() for _, sign, name in pairs):
            raise InputError(f"columns is {given!r}; write it like pickup_lat=NAME,pickup_lon=3.")
        given = {role.strip(): name.strip() for role, _, name in pairs}
    for role in given or {}:
        if role not in _SPELLINGS:
            raise unknown_name("column role", role, _SPELLINGS)
    return {role: None if wish == "none" else wish for role, wish in (given or {}).items()}


def is_header(cells: list[str], wishes: Wishes) -> bool:
    """Whether at least two of ``cells`` name a place's role, or a column that the user named."""
    wanted = {squash(wish) for wish in wishes.values() if isinstance(wish, str)}
    named = {at for at, cell in enumerate(cells) if squash(cell) in wanted and not is_number(cell)}
    return len(named.union(*columns.candidates(cells, _PLACES).values())) >= 2


def is_data(cells: list[str], wishes: Wishes, network: RoadNetwork | None) -> bool:
    """Whether ``cells`` are a trip: where the user says that places are, they hold no names."""
    positions = [str(wishes[role]) for role in _PLACES if role in wishes]
    places = [cell for position, cell in enumerate(cells, 1) if str(position) in positions]
    if has_numbers(cells) or all(map(is_number, filter(None, cells))):
        return True
    if not places:
        return False
    if network is not None and (network.find(places) >= 0).any():
        return True
    is_empty = all(cell.lower() in MISSING for cell in places)
    return is_empty or any(is_number(cell) or is_point(cell) for cell in places)


def find_roles(
    table: Table, wishes: Wishes, has_roads: bool, wants_time: bool, wants_load: bool
) -> tuple[Axes, dict[str, int]]:
    """How the places are given, and the column of every role in use."""
    chosen = {r: _position(table, r, wish) for r, wish in wishes.items() if wish is not None}
    if len(set(chosen.values())) < len(chosen):
        raise InputError(f"{table.label}: --columns gives one column two roles; give each its own.")
    free = [
        name if table.has_header and column not in chosen.values() else ""
        for column, name in enumerate(table.names)
    ]
    found = columns.candidates(free, _SPELLINGS)
    found |= {role: [chosen[role]] if role in chosen else [] for role in wishes}
    axes = _axes(table, found, chosen, has_roads)
    if wants_time and not found["pickup_time"] and not found["earliest"]:
        raise _missing(table, ["pickup_time"])
    if missing := [role for role in roles_of(ENDS, axes) if not found[role]]:
        raise _missing(table, missing)
    if not found["latest"] and "latest" not in wishes:
        _refuse_deadlines(table, free)
    if not wants_time:
        found["pickup_time"] = []
    if not wants_load:
        found["load"] = []
    found["id"] = found["id"][:1]  # Any of them names the jobs as well as another.
    found["date"] = [column for column in found["date"] if column not in found["pickup_time"]]
    if not any(found[role] for role in TIMES):
        found["date"] = []
    column_of = {}
    for role in (*roles_of(ENDS, axes), "id", "load", *TIMES, "date"):
        if found[role]:
            remedy = f"Choose one with --columns {role}={found[role][0] + 1}."
            column_of[role] = columns.only(table, role, found[role], remedy)
    return axes, column_of


def require_one_day(table: Table, column_of: dict[str, int]) -> None:
    """For times of day without a date: any other column may hold days that would fold into one."""
    for column, name in enumerate(map(columns.snake_case, table.names)):
        is_named_so = table.has_header and re.search(_DAY_WORDS, name)
        pattern = ".+" if is_named_so else _BARE_DATE
        if column not in column_of.values() and table.varies(column, pattern):
            raise InputError(
                f"{table.label}: the times have no date, and the column {table.title(column)} is "
                f"ambiguous. If it holds their days, give --columns date={column + 1}. If all "
                "trips are on one day, give --columns date=none."
            )


def rule_words(minds_loads: bool, minds_zones: bool) -> str:
    """The words that make an unused column look like a rule of this problem."""
    words = _RULE_WORDS
    if minds_loads:
        words += f"|size|({_LOADS})(?!_id)"
    if minds_zones:
        words += "|time_?zone|tz|utc_offset"
    return words


def _axes(
    table: Table, found: dict[str, list[int]], chosen: dict[str, int], has_roads: bool
) -> Axes:
    def fit(axes: Axes) -> tuple[float, float]:
        """The shares of its roles that the user gave, and that have a column."""
        roles = roles_of(ENDS, axes)
        num_chosen = sum(role in chosen for role in roles)
        return num_chosen / len(roles), sum(bool(found[role]) for role in roles) / len(roles)

    kinds = [NODE, LAT_LON, X_Y] if has_roads else [LAT_LON, X_Y, NODE]
    best = max([*kinds, *IN_ONE_CELL], key=fit)
    if best == POINT and not fit(best)[0]:
        # A name like "origin" says little. It counts only for both ends, and as a last resort.
        other = max([*kinds, *IN_ONE_CELL[:-1]], key=fit)
        if fit(other)[1] or fit(best)[1] < 1:
            best = other
    if best == NODE and not has_roads:
        raise InputError(f"{table.label} gives its stops as nodes. Give their map with --roads.")
    return best


def _refuse_deadlines(table: Table, free: list[str]) -> None:
    for column, name in enumerate(free):
        if re.fullmatch(_DEADLINE, squash(name)):
            raise InputError(
                f"{table.label}: the column {name!r} is ambiguous: it may be the deadline of the "
                f"pickup or of the drop-off. For the pickup give --columns latest={column + 1}. A "
                "drop-off's cannot be kept; to plan without it, give --columns latest=none."
            )


def _position(table: Table, role: str, wish: str | int) -> int:
    if isinstance(wish, str) and table.has_header:
        for spell in (str, squash):
            matches = [i for i, name in enumerate(table.names) if spell(name) == spell(wish)]
            if len(matches) == 1:
                return matches[0]
    if str(wish).isdecimal() and 1 <= int(wish) <= len(table.names):
        return int(wish) - 1
    raise InputError(
        f"{table.label}: {role}={wish} does not name one column. Give a name, or a position "
        f"from 1. {_listing(table)}"
    )


def _missing(table: Table, roles: list[str]) -> InputError:
    if not table.has_header:
        cause, placeholder = "has no header, so give its columns by position, from 1", "N"
    else:
        cause, placeholder = f"has no column for {', '.join(roles)}", "NAME"
        if len(roles) == 4:
            cause += " (or x and y). Routing needs coordinates; zone or station ids are not enough"
        cause += ". If they go by other names, give those"
    example = ",".join(f"{role}={placeholder}" for role in roles)
    return InputError(f"{table.label} {cause}: --columns {example}. {_listing(table)}")


def _listing(table: Table) -> str:
    shown = [f"{column + 1}: {name[:40]!r}" for column, name in enumerate(table.names[:40])]
    return f"{'Its columns are' if table.has_header else 'Its first row is'} {', '.join(shown)}."
