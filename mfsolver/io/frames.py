"""Hands typed columns, of frames and Parquet files, to DuckDB with the values of their CSV."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from mfsolver.errors import InputError
from mfsolver.io.arrow_schema import TimeTypes, time_types
from mfsolver.io.database import literal

if TYPE_CHECKING:
    import duckdb
    import pandas


def columns_of(frame: Any) -> list[tuple[str, Any]]:
    """Each column's name and values. A pandas index that has a name is a column too."""
    import pandas

    if not hasattr(frame, "columns"):
        raise InputError(
            f"Cannot read a {type(frame).__name__}. Give a path or a pandas or polars frame; "
            "for arrays, use Instance.from_trips."
        )
    if not len(frame.columns):
        raise InputError("The frame has no columns.")
    if not isinstance(frame, pandas.DataFrame):
        return [(str(name), frame[name]) for name in frame.columns]
    columns = [(str(name), values) for name, values in frame.items()]
    for level, name in enumerate(frame.index.names):
        if name is not None and name not in frame.columns:
            columns.append((str(name), pandas.Series(frame.index.get_level_values(level))))
    return columns


def select(
    database: "duckdb.DuckDBPyConnection", columns: Any, wanted: list[int]
) -> "duckdb.DuckDBPyRelation":
    """The ``wanted`` of ``columns``. Times with a zone become text, at that zone's offset."""
    import pandas

    values, expressions = {}, []
    for column in wanted:
        name, series = f"c{column}", _as_series(columns[column])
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
    notes = f"SELECT value FROM parquet_kv_metadata({literal(path)}) WHERE key = 'ARROW:schema'"
    schema = database.sql(notes).fetchall()
    types = time_types(schema[0][0]) if schema else TimeTypes({}, {})
    picks, zones = [], {}
    for column in wanted:
        name, value = rows.columns[column], f"#{column + 1}"
        if name in types.zones:
            value, zones[column] = f"{value}::TIMESTAMP", types.zones[name]
        elif name in types.ticks:
            value = f"to_seconds({value} / {types.ticks[name]})"
        picks.append(f"{value} AS c{column}")
    rows = rows.select(", ".join(picks))
    if not zones:
        return rows
    frame = rows.df()
    columns = {column: frame[f"c{column}"] for column in wanted}
    for column, zone in zones.items():
        columns[column] = _in_zone(columns[column], zone)
    return select(database, columns, wanted)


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
    spelt = [f"{'-' if one < 0 else '+'}{abs(one) // 60:02}:{abs(one) % 60:02}" for one in minutes]
    return pandas.Categorical.from_codes(codes, spelt)
