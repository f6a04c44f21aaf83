"""Reads a table's points: from a column for each coordinate, or from both in one cell."""

import re
from collections.abc import Mapping

import numpy as np

from mfsolver.io.tables.columns import LAT_LON, LONLAT, NODE, POINT, X_Y, XY, Axes, roles_of
from mfsolver.io.tables.table import Table
from mfsolver.model import GreatCircle
from mfsolver.model.arrays import Floats

_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?"
_WKT = rf"(?:srid=\d+;)?point ?\( *({_NUMBER}) +({_NUMBER}) *\)"
_PAIR = rf"[(\[]? *({_NUMBER})(?: *[,;] *| +)({_NUMBER}) *[)\]]?"
_EITHER = rf"^(?:{_WKT}|{_PAIR})$"
_NO_POINT = (
    'is no point. Routing needs coordinates, like "40.75,-73.98" or POINT (-73.98 40.75). '
    "If other columns hold the places, or these are a map's nodes, say so with --columns"
)


def is_point(cell: str) -> bool:
    return bool(re.match(_EITHER, cell.lower()))


def is_in_degrees(axes: Axes) -> bool:
    return axes not in (X_Y, XY, NODE)


def read_points(
    table: Table, column_of: Mapping[str, int], end: str, axes: Axes, notes: list[str]
) -> Floats:
    """(rows, 2) (lat, lon) or (x, y) of one ``end``, NaN where a coordinate is missing."""
    columns = [column_of[role] for role in roles_of([end], axes)]
    if axes in (LAT_LON, X_Y):
        points = np.column_stack([table.numbers(column, axes == X_Y) for column in columns])
    else:
        points = _from_cells(table, columns[0], end, axes, notes)
        columns *= 2
    if is_in_degrees(axes) and (is_beyond := np.abs(points) > GreatCircle.LIMITS).any():
        row, axis = np.argwhere(is_beyond)[0]
        kind, limit = ("latitude", "longitude")[axis], GreatCircle.LIMITS[axis]
        remedy = f"is no {kind}: those lie within ±{limit}. Mend it, or check the columns"
        if axes != LAT_LON:
            remedy += f". For another order, name the column {end}_lonlat or {end}_xy"
        raise table.fault(row, columns[axis], float(points[row, axis]), remedy)
    return points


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
    points = np.column_stack(
        [
            table.fetch(
                f"coalesce(try_cast(regexp_replace({text}, '{_EITHER}', '{groups}') AS DOUBLE), "
                "'nan'::DOUBLE)"
            )
            for groups in (r"\1\3", r"\2\4")
        ]
    )
    is_wkt = table.fetch(f"coalesce(contains({text}, 'point'), false)")
    if axes == POINT and (~is_wkt & ~np.isnan(points[:, 0])).any():
        notes.append(f"The pairs in column {table.title(column)} are latitude, longitude.")
    if axes == XY:
        return points
    is_lon_first = is_wkt | (axes == LONLAT)
    return np.where(is_lon_first[:, None], points[:, ::-1], points)
