"""Works out which column of a trip table plays which role."""

import re
from collections.abc import Mapping
from typing import TypeAlias

from mfsolver.errors import InputError, unknown_name
from mfsolver.io.table import Table

Wishes: TypeAlias = Mapping[str, str | int]

GLOBE = ("pickup_lat", "pickup_lon", "dropoff_lat", "dropoff_lon")
PLANE = ("pickup_x", "pickup_y", "dropoff_x", "dropoff_y")
NODES = ("pickup_node", "dropoff_node")
TIMES = ("pickup_time", "earliest", "latest")

_ENDS = {
    "pickup": "pickup|pick|pu|start|starting|begin|origin|orig|from|source|src|departure|o|1",
    "dropoff": "dropoff|drop|do|end|ending|destination|dest|to|target|dst|delivery|arrival|d|2",
}
_AXES = {"lat": "lat|latitude", "lon": "lon|lng|long|longitude", "x": "x", "y": "y"}
_AXES["node"] = "node|nodeid|osmid"
_FILLER = "(station|location|loc|point|position|pos|centroid|coordinate|coord|trip|degrees|deg)*"
_SPELLINGS = {
    f"{end}_{axis}": re.compile(
        f"{_FILLER}(({ends}){_FILLER}({axes})|({axes}){_FILLER}({ends})){_FILLER}"
    )
    for end, ends in _ENDS.items()
    for axis, axes in _AXES.items()
}
_SPELLINGS["id"] = re.compile("(trip|ride|job|order|rental|shipment|request|booking)?id|job")
_SPELLINGS["load"] = re.compile("load")
_SPELLINGS["pickup_time"] = re.compile(
    "(tpep|lpep|trip)?(pickup|start|started|request|requested|departure|depart)?"
    "(datetime|timestamp|time)|(trip)?(pickup|start|started|requested)(at|date)"
)
_SPELLINGS |= {
    role: re.compile(f"(pickup)?({words})(pickup)?(time)?")
    for role, words in (("earliest", "earliest|twearly|ready"), ("latest", "latest|twlate|due"))
}


def squash(name: str) -> str:
    """A column's name without case or word separators."""
    return re.sub(r"[\W_]", "", name.casefold())


def parse_wishes(columns: Wishes | str | None) -> Wishes:
    """The user's ``role=name,...`` as a mapping."""
    if isinstance(columns, str):
        pairs = [part.partition("=") for part in columns.split(",") if part.strip()]
        if not all(sign and name.strip() for _, sign, name in pairs):
            raise InputError(f"columns is {columns!r}; write it like pickup_lat=NAME,pickup_lon=3.")
        columns = {role.strip(): name.strip() for role, _, name in pairs}
    for role in columns or {}:
        if role not in _SPELLINGS:
            raise unknown_name("column role", role, _SPELLINGS)
    return columns or {}


def is_header(cells: list[str], wishes: Wishes) -> bool:
    """Whether at least two of ``cells`` name a role, or a column that the user named."""
    wanted = {squash(str(name)) for name in wishes.values() if not str(name).isdigit()}
    names = [name for name in map(squash, cells) if name]
    patterns = _SPELLINGS.values()
    return sum(name in wanted or any(p.fullmatch(name) for p in patterns) for name in names) >= 2


def find_roles(
    table: Table, wishes: Wishes, has_roads: bool, wants_time: bool
) -> tuple[tuple[str, ...], dict[str, int]]:
    """:data:`GLOBE`, :data:`PLANE` or :data:`NODES`, and the column of every role in use."""
    chosen = {role: _position(table, role, wish) for role, wish in wishes.items()}
    if len(set(chosen.values())) < len(chosen):
        raise InputError(f"{table.label}: --columns gives one column two roles; give each its own.")
    names = [squash(name) if table.has_header else "" for name in table.names]
    free = [column for column in range(len(names)) if column not in chosen.values()]
    candidates = {}
    for role, spellings in _SPELLINGS.items():
        own = [column for column in free if names[column] == squash(role)]
        others = [column for column in free if spellings.fullmatch(names[column])]
        candidates[role] = [chosen[role]] if role in chosen else own or others

    def fit(roles: tuple[str, ...]) -> tuple[float, float]:
        found = sum(bool(candidates[role]) for role in roles)
        return sum(role in chosen for role in roles) / len(roles), found / len(roles)

    coordinates = max([NODES] * has_roads + [GLOBE, PLANE], key=fit)
    if fit(NODES) > fit(coordinates):
        raise InputError(f"{table.label} gives its stops as nodes. Give their map with --roads.")
    if not wants_time:
        candidates["pickup_time"] = []
    elif not candidates["pickup_time"] and not candidates["earliest"]:
        raise _missing(table, ["pickup_time"])
    if missing := [role for role in coordinates if not candidates[role]]:
        raise _missing(table, missing)
    for role in (*coordinates, *TIMES):
        if len(candidates[role]) > 1:
            both = " and ".join(f"{i + 1} ({table.names[i]!r})" for i in candidates[role])
            raise InputError(
                f"{table.label}: the columns {both} could each be {role}. "
                f"Choose one with --columns {role}={candidates[role][0] + 1}."
            )
    found = [role for role in (*coordinates, *TIMES, "id", "load") if candidates[role]]
    return coordinates, {role: candidates[role][0] for role in found}


def unused_limits(table: Table, column_of: dict[str, int]) -> list[str]:
    """The names that sound like a constraint, and play no role."""
    names = [name for at, name in enumerate(table.names) if at not in column_of.values()]
    return [
        name for name in names if re.search("earliest|latest|deadline|window|^due", squash(name))
    ]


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
