"""DuckDB does the table work: it finds dialects, parses, and writes CSV and Parquet."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mfsolver.errors import InputError
from mfsolver.io.files import replacing

if TYPE_CHECKING:
    import duckdb
    import pandas

TABLE_FORMATS = {".csv": "csv", ".tsv": "csv, DELIMITER '\t'", ".parquet": "parquet"}

FORMULA = r"'*[=+\-@\t\r]"
"""Text that starts so gets a leading ``'`` in CSV, or a spreadsheet would run it."""


def connect() -> "duckdb.DuckDBPyConnection":
    """A database in memory that fetches nothing and leaves nothing on disk."""
    import duckdb

    settings = {"autoinstall_known_extensions": "false", "temp_directory": ""}
    database = duckdb.connect(config={**settings})
    database.execute("SET enable_progress_bar = false")
    return database


def literal(text: object) -> str:
    """``text`` as an SQL string."""
    return "'" + str(text).replace("'", "''") + "'"


def suffix_of(path: str | os.PathLike[str], known: Mapping[str, object] | list[str]) -> str:
    """The extension of an output path, which must be among ``known``."""
    suffix = Path(path).suffix.lower()
    if suffix not in known:
        raise InputError(f"Cannot write {path}: its extension must be one of {', '.join(known)}.")
    return suffix


@dataclass(frozen=True)
class Query:
    """A table on its way out: an SQL ``SELECT`` over named groups of NumPy columns."""

    sql: str
    sources: Mapping[str, Mapping[str, np.ndarray]]

    def to_frame(self) -> "pandas.DataFrame":
        with self._connect() as database:
            return database.sql(self.sql).df()

    def write(self, path: str | os.PathLike[str]) -> None:
        import duckdb

        suffix = suffix_of(path, TABLE_FORMATS)
        with replacing(path) as scratch, self._connect() as database:
            table = database.sql(self.sql)
            escaped = [
                f"regexp_replace({name}, {literal(f'^({FORMULA})')}, '''\\1') AS {name}"
                if kind == "VARCHAR" and suffix != ".parquet"
                else name
                for name, kind in zip(table.columns, map(str, table.types), strict=True)
            ]
            options = f"FORMAT {TABLE_FORMATS[suffix]}, USE_TMP_FILE false"
            try:
                rows = f"SELECT {', '.join(escaped)} FROM ({self.sql})"
                database.execute(f"COPY ({rows}) TO {literal(scratch)} ({options})")
            except duckdb.IOException as error:
                raise OSError(str(error).rpartition(": ")[2].partition('"')[0]) from None

    def _connect(self) -> "duckdb.DuckDBPyConnection":
        database = connect()
        for name, columns in self.sources.items():
            database.register(name, dict(columns))
        return database
