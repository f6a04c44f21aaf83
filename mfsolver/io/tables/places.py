"""Reads a table's points: from a column for each coordinate, or from both in one cell."""

import re

import numpy as np

from mfsolver.io.tables.columns import LAT_LON, LONLAT, NODE, POINT, X_Y, XY, Axes, Roles, roles_of
from mfsolver.io.tables.table import Table
from mfsolver.model import GreatCircle
from mfsolver.model.arrays import Floats

_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?"
_WKT = rf"(?:srid=\d+;)?point ?\( *({_NUMBER}) +({_NUMBER}) *\)"
_PAIR = rf"[(\[]? *({_NUMBER})(?: *[,;] *| +)({_NUMBER}) *[)\]]?"
_EITHER = rf"^(?:{_WKT}|{_PAIR})$"
_FIRST_NUMBER = r"\1\3"  # In a match of _EITHER, the groups of the other notation are empty.
_SECOND_NUMBER = r"\2\4"
_AXIS_NAMES = ("latitude", "longitude")
_NO_POINT = (
    'is no point. Routing needs coordinates, like "40.75,-73.98" or POINT (-73.98 40.75). '
    "If other columns hold the places, or these are a map's nodes, say so with --columns"
)


def is_point(cell: str) -> bool:
    return bool(re.match(_EITHER, cell.lower()))


def is_in_degrees(axes: Axes) -> bool:
    return axes not in (X_Y, XY, NODE)


def read_points(table: Table, roles: Roles, end: str, notes: list[str]) -> Floats:
    """(rows, 2) (lat, lon) or (x, y) of one ``end``, NaN where a coordinate is missing."""
    axes = roles.axes
    columns = [roles.column_of[role] for role in roles_of([end], axes)]
    if axes in (LAT_LON, X_Y):
        may_group = axes == X_Y  # Degrees never reach a thousand.
        points = np.column_stack([table.numbers(column, may_group) for column in columns])
    else:
        (column,) = columns
        points = _from_cells(table, column, end, axes, notes)
        columns = [column, column]
    if is_in_degrees(axes):
        _require_degrees(table, columns, points, end, axes)
    return points


def _require_degrees(
    table: Table, columns: list[int], points: Floats, end: str, axes: Axes
) -> None:
    """``columns`` are those of the latitude and of the longitude."""
    is_beyond = np.abs(points) > GreatCircle.LIMITS
    if not is_beyond.any():
        return
    row, axis = np.argwhere(is_beyond)[0]
    name, limit = _AXIS_NAMES[axis], GreatCircle.LIMITS[axis]
    remedy = f"is no {name}: those lie within ±{limit}. Mend it, or check the columns"
    if axes != LAT_LON:
        remedy += f". For another order, name the column {end}_lonlat or {end}_xy"
    raise table.fault(row, columns[axis], float(points[row, axis]), remedy)


def _from_cells(table: Table, column: int, end: str, axes: Axes, notes: list[str]) -> Floats:
    text = f"lower({table.trimmed(column)})"
    is_given = f"NOT {table.is_missing(column)} AND {text} <> 'point empty'"
    table.refuse(column, f"{is_given} AND NOT regexp_matches({text}, '{_EITHER}')", _NO_POINT)
    if axes == POINT:
        remedy = (  # GeoJSON writes [lon, lat], and web maps [lat, lon].
            f"is ambiguous: either number may be the latitude. Name the column {end}_latlon or "
            f"{end}_lonlat"
        )
        table.refuse(column, f"starts_with({text}, '[')", remedy)
    numbers = [
        f"try_cast(regexp_replace({text}, '{_EITHER}', '{groups}') AS DOUBLE)"
        for groups in (_FIRST_NUMBER, _SECOND_NUMBER)
    ]
    points = np.column_stack([table.fetch_floats(number) for number in numbers])
    if axes == XY:
        return points
    if axes == LONLAT:
        return points[:, ::-1]
    is_wkt = table.fetch(f"coalesce(contains({text}, 'point'), false)")  # Its longitude is first.
    if axes == POINT and (~is_wkt & ~np.isnan(points[:, 0])).any():
        notes.append(f"The pairs in column {table.title(column)} are latitude, longitude.")
    return np.where(is_wkt[:, None], points[:, ::-1], points)
