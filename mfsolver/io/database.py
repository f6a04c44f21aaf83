"""DuckDB does the table work: it finds dialects, parses, and writes CSV and Parquet."""

import os
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from mfsolver.errors import InputError
from mfsolver.io.files import replacing

if TYPE_CHECKING:
    import duckdb
    import pandas

TABLE_FORMATS = {".csv": "csv", ".tsv": "csv, DELIMITER '\t'", ".parquet": "parquet"}
"""For each extension, how DuckDB is told to write it."""

FORMULA = r"'*[=+\-@\t\r]"
"""Text that starts so gets a leading ``'`` in CSV, or a spreadsheet would run it."""


@contextmanager
def connect() -> Iterator["duckdb.DuckDBPyConnection"]:
    """A database in memory that fetches nothing and leaves nothing on disk."""
    with _heeding_signals():
        import duckdb

        settings = {"autoinstall_known_extensions": "false", "temp_directory": ""}
        with duckdb.connect(config={**settings}) as database:
            database.execute("SET enable_progress_bar = false")
            database.execute("SET TimeZone = 'UTC'")  # By default it is the machine's.
            # Object columns become text. By default a sample types them, and the rest is rounded.
            database.execute("SET pandas_analyze_sample = 0")
            try:
                yield database
            finally:
                database.interrupt()  # Closing would wait for a query that Ctrl-C left running.


@contextmanager
def _heeding_signals() -> Iterator[None]:
    """Raises again what a signal's handler raised: DuckDB swallows it, or raises its own error."""
    raised: list[BaseException] = []
    handlers: dict[int, Any] = {}
    if threading.current_thread() is threading.main_thread():
        for stop in (signal.SIGINT, signal.SIGTERM):
            handler = signal.getsignal(stop)
            if callable(handler):  # The default, and ignoring the signal, are numbers.
                handlers[stop] = handler

    def handle(number: int, frame: object) -> None:
        try:
            handlers[number](number, frame)
        except BaseException as error:
            raised.append(error)
            raise

    try:
        for number in handlers:
            signal.signal(number, handle)
        yield
    finally:
        for number, handler in handlers.items():
            if signal.getsignal(number) is handle:  # A handler may have put another in its place.
                signal.signal(number, handler)
        if raised:
            raise raised[0] from None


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
        suffix = suffix_of(path, TABLE_FORMATS)
        with replacing(path) as scratch, self._connect() as database:
            import duckdb

            table = database.sql(self.sql)
            columns = [
                _escaped(name) if str(kind) == "VARCHAR" and suffix != ".parquet" else name
                for name, kind in zip(table.columns, table.types, strict=True)
            ]
            rows = f"SELECT {', '.join(columns)} FROM ({self.sql})"
            options = f"FORMAT {TABLE_FORMATS[suffix]}, USE_TMP_FILE false"
            try:
                database.execute(f"COPY ({rows}) TO {literal(scratch)} ({options})")
            except duckdb.IOException as error:
                raise OSError(_cause_of(error)) from None

    @contextmanager
    def _connect(self) -> Iterator["duckdb.DuckDBPyConnection"]:
        with connect() as database:
            for name, columns in self.sources.items():
                database.register(name, dict(columns))
            yield database


def _escaped(column: str) -> str:
    """SQL for a column of text in which no cell starts like a :data:`FORMULA`."""
    formula, with_quote = literal(f"^({FORMULA})"), literal(r"'\1")
    return f"regexp_replace({column}, {formula}, {with_quote}) AS {column}"


def _cause_of(error: Exception) -> str:
    """The system's own words at the end of DuckDB's message, without the scratch file's name."""
    _, _, last_part = str(error).rpartition(": ")
    cause, _, _ = last_part.partition('"')
    return cause
