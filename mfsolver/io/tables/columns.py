"""What trip and fleet tables share in giving columns their roles, and in saying which they gave."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import TypeAlias

from mfsolver.errors import InputError, alert
from mfsolver.io.tables.table import Table

Spellings: TypeAlias = Mapping[str, Sequence[str]]
"""For each role, patterns for its column's squashed name. An earlier pattern goes first."""

Axes: TypeAlias = tuple[str, ...]
"""What follows ``pickup_`` or ``start_`` in the roles that together give one place."""

LAT_LON, X_Y, NODE = ("lat", "lon"), ("x", "y"), ("node",)
LATLON, LONLAT, XY, POINT = ("latlon",), ("lonlat",), ("xy",), ("point",)
IN_ONE_CELL = (LATLON, LONLAT, XY, POINT)

PLANE = ("pickup_x", "pickup_y", "dropoff_x", "dropoff_y")
NODES = ("pickup_node", "dropoff_node")

_LAT, _LON = "lat|latitude", "lon|lng|long|longitude"
AXIS_WORDS = {
    "lat": _LAT,
    "lon": _LON,
    "x": "x",
    "y": "y",
    "node": "node|nodeid|osmid",
    "latlon": f"({_LAT})({_LON})",
    "lonlat": f"({_LON})({_LAT})",
    "xy": "xy",
}
POINT_WORDS = "location|loc|point|position|pos|centroid|coordinates?|coords?|geometry|geom|wkt|gps"
LOAD_UNITS = "kgs?|lbs?|t|tons?|tonnes?|m3|cbm|l|litres|liters|units"
IN_MINUTES = "((in)?(min|mins|minutes))?"
WINDOW_WORDS = "tw|timewindow|window"
OPENING_WORDS = "start|begin|from|open|opens|early|earliest|min"
CLOSING_WORDS = "end|to|until|till|close|closes|late|latest|max"

RULE_WORDS = (
    "earliest|latest|deadline|windows?|timewindow|tw|max|maximum|limit|capacity|skills?|breaks?|"
    "wheelchairs?|trailer|equipment|hazmat|refrigerated|requires?|required|requirements?"
)
"""Words in a name that state a rule, in a table of any kind."""


def squash(name: str) -> str:
    """A column's name without case or word separators."""
    return re.sub(r"[\W_]", "", name.casefold())


def snake_case(name: str) -> str:
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", name)
    return "_".join(re.findall(r"[^\W\d_]+", spaced.casefold()))


def roles_of(ends: Sequence[str], axes: Axes) -> list[str]:
    return [f"{end}_{axis}" for end in ends for axis in axes]


def candidates(names: Sequence[str], spellings: Spellings) -> dict[str, list[int]]:
    """For each role, the columns with its own name, or else with its best spelling."""
    squashed = [squash(name) for name in names]
    # A header of own names needs no pattern, and compiling them all takes 20 ms.
    taken = {"", *map(squash, spellings)}
    others = [at for at, name in enumerate(squashed) if name not in taken]
    found = {}
    for role, patterns in spellings.items():
        own = [at for at, name in enumerate(squashed) if name == squash(role)]
        by_pattern = (
            [at for at in others if re.fullmatch(pattern, squashed[at])] for pattern in patterns
        )
        found[role] = own or next(filter(None, by_pattern), [])
    return found


def only(table: Table, role: str, columns: list[int], remedy: str) -> int:
    """The one column that could have ``role``."""
    if len(columns) > 1:
        all_of_them = " and ".join(f"{at + 1} ({table.names[at]!r})" for at in columns)
        raise InputError(f"{table.label}: the columns {all_of_them} could each be {role}. {remedy}")
    return columns[0]


def account(
    table: Table, column_of: Mapping[str, int], chosen: Collection[str], subject: str
) -> list[str]:
    """Sentences on the columns that were recognised by another name, and on those not in use.

    The user has ``chosen`` some roles' columns, and need not be told of those.
    """
    notes = []
    renamed = [
        f"{table.names[column]} as {role}"
        for role, column in column_of.items()
        if role not in chosen and squash(table.names[column]) != squash(role)
    ]
    if renamed:
        notes.append(f"{subject} are read by another name: {', '.join(renamed)}.")
    if unused := _unused(table, column_of):
        names = [(table.has_header and table.names[at]) or f"column {at + 1}" for at in unused]
        notes.append(f"{subject} are not used: {', '.join(names)}.")
    return notes


def warn_of_rules(table: Table, column_of: Mapping[str, int], words: str) -> None:
    """Warns of the unused columns whose names hold any of ``words``, a pattern in snake case."""
    if not table.has_header:
        return
    names = [table.names[column] for column in _unused(table, column_of)]
    rules = [name for name in names if re.search(f"(^|_)({words})($|_)", snake_case(name))]
    if rules:
        message = (
            f"{table.label}: these columns look like rules, and the plan will not keep them: "
            f"{', '.join(rules)}. Check the plan against them."
        )
        alert(message)


def refuse_totals(table: Table, place: int, ids: int | None) -> None:
    """Refuses a last row that is labelled as a total, if it has a sum in the column ``place``."""
    last = table.value("count(*)") - 1
    labels = [table.last_label]
    if ids is not None:
        labels.append(str(table.cell(last, ids)))
    for label in labels:
        if re.fullmatch("(grand)?(totals?|sum)", squash(label)) and table.cell(last, place):
            raise InputError(
                f"{table.label}, row {last + 1}: {label!r} is a row of totals. Delete it, "
                "or rename it if it is not."
            )


def _unused(table: Table, column_of: Mapping[str, int]) -> list[int]:
    width = len(table.names)
    while table.has_header and width and not table.names[width - 1]:
        width -= 1  # Separators at the end of the header make no columns.
    return [column for column in range(width) if column not in column_of.values()]
