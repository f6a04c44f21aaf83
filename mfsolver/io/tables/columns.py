"""What trip and fleet tables share in giving columns their roles, and in saying which they gave."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from mfsolver.errors import InputError, alert
from mfsolver.io.tables.spellings import Spellings
from mfsolver.io.tables.table import Table

Axes: TypeAlias = tuple[str, ...]
"""What follows ``pickup_`` or ``start_`` in the roles that together give one place."""

LAT_LON = ("lat", "lon")
X_Y = ("x", "y")
NODE = ("node",)
LATLON = ("latlon",)
LONLAT = ("lonlat",)
XY = ("xy",)
POINT = ("point",)  # Degrees, in an order that the name leaves open.
PAIRS_IN_ONE_CELL = (LATLON, LONLAT, XY)

# The own names of a trip table's places.
PLANE = ("pickup_x", "pickup_y", "dropoff_x", "dropoff_y")
NODES = ("pickup_node", "dropoff_node")

MOST_NAMES_LISTED = 40  # In a message that lists a table's columns.


class Roles(NamedTuple):
    """How a table gives its places, and the column of every role in use, from 0.

    A reader takes a role out of ``column_of`` if its cells turn out to be of no use.
    """

    axes: Axes
    column_of: dict[str, int]


def squash(name: str) -> str:
    """A column's name without case or word separators."""
    return re.sub(r"[\W_]", "", name.casefold())


def has_hint(name: str, hints: str) -> bool:
    """Whether some whole words of a column's name match the pattern ``hints``, in snake case."""
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", name)
    snake_case = "_".join(re.findall(r"[^\W\d_]+", spaced.casefold()))
    return bool(re.search(f"(^|_)({hints})($|_)", snake_case))


def roles_of(ends: Sequence[str], axes: Axes) -> list[str]:
    return [f"{end}_{axis}" for end in ends for axis in axes]


def candidates(names: Sequence[str], spellings: Spellings) -> dict[str, list[int]]:
    """For each role, the columns with its own name, or else with its best spelling."""
    squashed = [squash(name) for name in names]
    # A header of own names needs no pattern, and compiling them all takes 20 ms.
    taken = {"", *map(squash, spellings)}
    others = {column: name for column, name in enumerate(squashed) if name not in taken}
    found = {}
    for role, patterns in spellings.items():
        own = [column for column, name in enumerate(squashed) if name == squash(role)]
        found[role] = own or _best_spelt(others, patterns)
    return found


def only(table: Table, role: str, columns: list[int], remedy: str) -> int:
    """The one column that could have ``role``."""
    if len(columns) > 1:
        all_of_them = " and ".join(f"{column + 1} ({table.names[column]!r})" for column in columns)
        raise InputError(f"{table.label}: the columns {all_of_them} could each be {role}. {remedy}")
    return columns[0]


def can_name_rows(ids: np.ndarray) -> bool:
    """Whether none of the ``ids`` is empty or used twice."""
    return len(set(ids.tolist()) - {""}) == len(ids)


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
    unused = [_name_or_position(table, column) for column in _unused(table, column_of)]
    if unused:
        notes.append(f"{subject} are not used: {', '.join(unused)}.")
    return notes


def warn_of_rules(table: Table, column_of: Mapping[str, int], hints: str) -> None:
    """Warns of the unused columns whose names have any of the ``hints``."""
    if not table.has_header:
        return
    names = [table.names[column] for column in _unused(table, column_of)]
    rules = [name for name in names if has_hint(name, hints)]
    if rules:
        alert(
            f"{table.label}: these columns look like rules, and the plan will not keep them: "
            f"{', '.join(rules)}. Check the plan against them."
        )


def refuse_totals(table: Table, roles: Roles, end: str) -> None:
    """Refuses a last row that is labelled as a total, if it has a sum for its ``end``'s place."""
    place = roles.column_of[roles_of([end], roles.axes)[0]]
    last = table.num_rows - 1
    labels = [table.last_label]
    if "id" in roles.column_of:
        labels.append(str(table.cell(last, roles.column_of["id"])))
    for label in labels:
        if re.fullmatch("(grand)?(totals?|sum)", squash(label)) and table.cell(last, place):
            raise InputError(
                f"{table.label}, row {last + 1}: {label!r} is a row of totals. Delete it, "
                "or rename it if it is not."
            )


def _best_spelt(names: Mapping[int, str], patterns: Sequence[str]) -> list[int]:
    """The columns that match the first pattern which any of them matches."""
    for pattern in patterns:
        matches = [column for column, name in names.items() if re.fullmatch(pattern, name)]
        if matches:
            return matches
    return []


def _name_or_position(table: Table, column: int) -> str:
    if table.has_header and table.names[column]:
        return table.names[column]
    return f"column {column + 1}"


def _unused(table: Table, column_of: Mapping[str, int]) -> list[int]:
    width = len(table.names)
    while table.has_header and width and not table.names[width - 1]:
        width -= 1  # Separators at the end of the header make no columns.
    return [column for column in range(width) if column not in column_of.values()]
