"""Hands typed columns, of frames and Parquet files, to DuckDB with the values of their CSV."""

import base64
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mfsolver.errors import InputError
from mfsolver.io.database import literal

if TYPE_CHECKING:
    import duckdb
    import pandas

_TICKS_PER_SECOND = {"SECOND": 1, "MILLI": 10**3, "MICRO": 10**6, "NANO": 10**9}


class FrameColumn(NamedTuple):
    name: str
    values: Any  # A series of pandas or of polars.


def columns_of(frame: Any) -> list[FrameColumn]:
    """A pandas index that has a name is a column too."""
    import pandas

    if hasattr(type(frame), "collect_schema"):  # One of polars', which may be lazy.
        frame = frame.lazy().collect()
    if not hasattr(frame, "columns"):
        raise InputError(
            f"Cannot read a {type(frame).__name__}. Give a path or a pandas or polars frame; "
            "for arrays, use Instance.from_trips."
        )
    if not len(frame.columns):
        raise InputError("The frame has no columns.")
    if not isinstance(frame, pandas.DataFrame):
        return [FrameColumn(str(name), frame[name]) for name in frame.columns]
    columns = [FrameColumn(str(name), values) for name, values in frame.items()]
    for level, name in enumerate(frame.index.names):
        if name is not None and name not in frame.columns:
            values = pandas.Series(frame.index.get_level_values(level))
            columns.append(FrameColumn(str(name), values))
    return columns


def select(
    database: "duckdb.DuckDBPyConnection", columns: Mapping[int, Any], wanted: list[int]
) -> "duckdb.DuckDBPyRelation":
    """The ``wanted`` of ``columns``, by position. Times with a zone become text, at its offset."""
    import pandas

    values = {}
    expressions = []
    for column in wanted:
        name = f"c{column}"
        series = _as_series(columns[column])
        if isinstance(series.dtype, pandas.DatetimeTZDtype):
            values[name] = series.dt.tz_localize(None)
            values[f"offset{column}"] = _offsets(series)
            expressions.append(f"{name}::VARCHAR || offset{column}::VARCHAR AS {name}")
        else:
            values[name] = series
            expressions.append(name)
    return database.from_df(pandas.DataFrame(values, copy=False)).select(", ".join(expressions))


def select_parquet(
    database: "duckdb.DuckDBPyConnection", path: Path, wanted: list[int]
) -> "duckdb.DuckDBPyRelation":
    """As :func:`select`. Parquet holds times in UTC, and their zone only in Arrow's notes."""
    rows = database.read_parquet(str(path))
    fields = _arrow_fields(database, path)
    picks = []
    zones = {}
    for column in wanted:
        field = fields.get(rows.columns[column])
        value = f"#{column + 1}"  # By position, since a name may be anything.
        if field is not None and field.timezone:
            value = f"{value}::TIMESTAMP"
            zones[column] = field.timezone
        elif field is not None and field.type.name == "DURATION":
            value = f"to_seconds({value} / {_TICKS_PER_SECOND[field.unit.name]})"
        picks.append(f"{value} AS c{column}")
    rows = rows.select(", ".join(picks))
    if not zones:
        return rows
    frame = rows.df()  # The zones' rules come from pandas.
    columns = {column: frame[f"c{column}"] for column in wanted}
    for column, zone in zones.items():
        columns[column] = _in_zone(columns[column], zone)
    return select(database, columns, wanted)


def _arrow_fields(database: "duckdb.DuckDBPyConnection", path: Path) -> dict[str, Any]:
    """The columns' types as pandas or polars noted them, by name. DuckDB does not read those."""
    import nanoarrow

    query = f"SELECT value FROM parquet_kv_metadata({literal(path)}) WHERE key = 'ARROW:schema'"
    notes = database.sql(query).fetchall()
    if not notes:
        return {}
    (schema,) = notes[0]
    try:
        with nanoarrow.ArrayStream.from_readable(base64.b64decode(schema)) as stream:
            return {field.name: field for field in stream.schema.fields}
    except (ValueError, RuntimeError) as error:
        raise InputError(
            f"The Parquet file's Arrow schema cannot be read ({error}). Save it as CSV."
        ) from None


def _as_series(column: Any) -> "pandas.Series":
    import pandas

    if isinstance(column, pandas.Series):
        return column.reset_index(drop=True)
    series = pandas.Series(np.asarray(column))
    zone = getattr(getattr(column, "dtype", None), "time_zone", None)
    return _in_zone(series, zone) if zone else series  # NumPy gets polars' times in UTC.


def _in_zone(utc: "pandas.Series", zone: str) -> "pandas.Series":
    try:
        return utc.dt.tz_localize("UTC").dt.tz_convert(zone)
    except (KeyError, ValueError):
        raise InputError(f"The time zone {zone!r} is unknown. Save the times in UTC.") from None


def _offsets(times: "pandas.Series") -> "pandas.Categorical":
    """Each time's offset from UTC, spelt like +05:30."""
    import pandas

    ahead = times.dt.tz_localize(None) - times.dt.tz_convert(None)
    codes, minutes = pandas.factorize(ahead.dt.total_seconds().fillna(0).astype(int) // 60)
    return pandas.Categorical.from_codes(codes, [_offset_as_text(one) for one in minutes])


def _offset_as_text(minutes_ahead: int) -> str:
    sign = "-" if minutes_ahead < 0 else "+"
    hours, minutes = divmod(abs(minutes_ahead), 60)
    return f"{sign}{hours:02}:{minutes:02}"
