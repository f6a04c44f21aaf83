"""A table from a file or a frame, whose columns are fetched as numbers or as text."""

import itertools
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from mfsolver.errors import InputError
from mfsolver.io.database import connect, literal
from mfsolver.io.files import as_text, unpacked
from mfsolver.io.options import Source
from mfsolver.model.arrays import Floats
from mfsolver.model.jobs import MAX_JOBS

if TYPE_CHECKING:
    import duckdb

MAX_ROWS = 4 * MAX_JOBS  # A table of stops has up to four rows a job.
_TITLE_LINES = 100  # How far down the header may be.
_MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "nil", "<na>", "\\n", "-", "--", "?")
_BLANKS = literal(" \t\u00a0\u200b\ufeff")
_DIALECT = "header = false, quote = '\"', escape = '\"', comment = ''"


class Table:
    """Rows are counted from 1, leaving out the header and any rows that are wholly empty.

    Attributes
    ----------
    names
        The header or, where ``has_header`` is false, the first row.
    """

    def __init__(
        self,
        label: str,
        names: list[str],
        rows: "duckdb.DuckDBPyRelation",
        database: "duckdb.DuckDBPyConnection",
        has_header: bool = True,
    ) -> None:
        self.label, self.names, self.has_header = label, names, has_header
        self._rows, self._database = rows, database

    def load(self, columns: Iterable[int]) -> None:
        """Reads the columns that will be asked for, in one pass."""
        quoted = ['"' + name.replace('"', '""') + '"' for name in self._rows.columns]
        wanted = ", ".join(f"{quoted[column]} AS c{column}" for column in sorted(set(columns)))
        self._rows.select(wanted).limit(MAX_ROWS + 1).to_table("loaded")
        if self.value("count(*)") > MAX_ROWS:
            raise InputError(f"{self.label} has over {MAX_ROWS:,} rows, the limit. Split it up.")

    def fault(self, row: int, column: int, value: object, remedy: str) -> InputError:
        """The error for one cell. ``row`` is an index, from 0."""
        name = repr(self.names[column]) if self.has_header else column + 1
        return InputError(f"{self.label}, row {row + 1}, column {name}: {value!r} {remedy}.")

    def texts(self, column: int, trim: bool = True) -> np.ndarray:
        """The column as strings, empty where a value is missing."""
        text = f"coalesce(c{column}::VARCHAR, '')"
        self.refuse(column, f"contains({text}, '\ufffd')", "is not UTF-8. Save the file as UTF-8")
        return self.fetch(f"trim({text}, {_BLANKS})" if trim else text)

    def ids(self, column: int) -> np.ndarray:
        """The column as integers if each value is spelt as Python would spell one, else as text."""
        text = f"trim(c{column}::VARCHAR, {_BLANKS})"
        if self.value(f"count_if(({text} = try_cast({text} AS BIGINT)::VARCHAR) IS NOT TRUE)"):
            return self.texts(column)
        return self.fetch(f"{text}::BIGINT")

    def numbers(self, column: int, may_group: bool = True) -> Floats:
        """The column as floats, NaN where a value is missing. A decimal comma is understood.

        If the values ``may_group`` thousands, a column like ``1,234`` is refused as ambiguous.
        """
        number = f"try_cast(c{column} AS DOUBLE)"
        if self.value(f"count(c{column}) - count({number})"):
            text = f"replace(trim(c{column}::VARCHAR, {_BLANKS}), '−', '-')"
            number = f"try_cast(replace({text}, ',', '.') AS DOUBLE)"
            junk = (
                f"{number} IS NULL AND lower({text}) NOT IN ({', '.join(map(literal, _MISSING))})"
            )
            self.refuse(column, junk, "is not a number. Write it like 1234.5, or leave it empty")
            grouped = f"regexp_full_match({text}, '[+-]?[1-9]\\d{{0,2}},\\d{{3}}')"
            if may_group and not self.value(f"count_if(contains({text}, ',') AND NOT {grouped})"):
                self.refuse(column, grouped, "may be thousands or decimals. Write it like 1234.5")
        self.refuse(column, f"abs({number}) >= 1e100 AND NOT isnan({number})", "is too large")
        return self.fetch(f"coalesce({number}, 'nan'::DOUBLE)")

    def value(self, aggregate: str) -> Any:
        """An SQL aggregate over the loaded columns, which are named c0, c1 and so on."""
        return self._database.sql(f"SELECT {aggregate} FROM loaded").fetchall()[0][0]

    def fetch(self, expression: str) -> np.ndarray:
        column = self._database.sql(f"SELECT {expression} AS value FROM loaded").fetchnumpy()
        return np.asarray(column["value"])

    def refuse(self, column: int, condition: str, remedy: str) -> None:
        query = f"SELECT rowid, c{column} FROM loaded WHERE {condition} ORDER BY rowid LIMIT 1"
        for row, value in self._database.sql(query).fetchall():
            raise self.fault(row, column, value, remedy)


@contextmanager
def open_table(source: Source, is_header: Callable[[list[str]], bool]) -> Iterator[Table]:
    """Opens a path or a frame. ``is_header`` tells the header from any titles above it."""
    import duckdb

    is_path = isinstance(source, str | os.PathLike)
    label = str(source) if is_path else "The frame"
    with connect() as database, tempfile.TemporaryDirectory() as folder:
        try:
            if is_path:
                yield _from_file(label, Path(folder) / "table", is_header, database)
            else:
                yield _from_frame(label, source, database)
        except duckdb.Error as error:
            raise InputError(_explain(label, str(error))) from None


def _from_frame(label: str, frame: Any, database: "duckdb.DuckDBPyConnection") -> Table:
    import pandas

    if not hasattr(frame, "columns"):
        raise InputError(
            f"Cannot read a {type(frame).__name__}. Give a path or a pandas or polars frame; "
            "for arrays, use Instance.from_trips."
        )
    names = [str(name) for name in frame.columns]
    if not names:
        raise InputError(f"{label} has no columns.")
    if not isinstance(frame, pandas.DataFrame):
        frame = pandas.DataFrame({name: np.asarray(frame[name]) for name in names})
    numbered = frame.set_axis([f"c{column}" for column in range(len(names))], axis=1)
    return Table(label, names, database.from_df(numbered), database)


def _from_file(
    path: str,
    copy: Path,
    is_header: Callable[[list[str]], bool],
    database: "duckdb.DuckDBPyConnection",
) -> Table:
    # DuckDB gets a copy: unpacked, with one line ending, and a name that is no pattern or URL.
    with unpacked(path) as stream:
        if stream.peek(4).startswith(b"PAR1"):
            with copy.open("wb") as out:
                shutil.copyfileobj(stream, out)
            rows = database.read_parquet(str(copy))
            return Table(path, rows.columns, rows, database)
        text = as_text(path, stream)
        top = list(itertools.islice(text, _TITLE_LINES))
        first = _first_line(path, top, is_header)
        # The header alone shows the separator best: titles and decimal commas only mislead.
        copy.write_text(top[first], encoding="utf-8")
        dialect = f"{literal(copy)}, {_DIALECT}, all_varchar = true"
        separator = database.sql(f"SELECT Delimiter FROM sniff_csv({dialect})").fetchall()[0][0]
        cells = database.sql(f"FROM read_csv({dialect})").fetchall()[0]
        names = [(cell or "").strip() for cell in cells]
        has_header = is_header(names) or sum(map(_is_number, names)) < 4
        _copy_from(first + has_header, top, text, copy)

    columns = ", ".join(f"c{column}: 'VARCHAR'" for column in range(len(names)))
    cells_joined = f"concat({', '.join(f'c{column}' for column in range(len(names)))})"
    rows = database.sql(
        f"FROM read_csv({literal(copy)}, {_DIALECT}, delim = {literal(separator)}, "
        f"columns = {{{columns}}}, auto_detect = false, null_padding = true, parallel = false) "
        f"WHERE regexp_matches({cells_joined}, '\\S')"
    )
    return Table(path, names, rows, database, has_header)


def _first_line(path: str, lines: list[str], is_header: Callable[[list[str]], bool]) -> int:
    """The header or, failing that, the first line that is wide enough to be part of the table."""
    rough = [[cell.strip(' "\n') for cell in re.split("[,;\t|]", line)] for line in lines]
    for fits in (is_header, lambda cells: sum(map(bool, cells)) >= 4, any):
        for index, cells in enumerate(rough):
            if fits(cells):
                return index
    raise InputError(f"{path} is empty.")


def _copy_from(first: int, top: list[str], rest: IO[str], copy: Path) -> None:
    with copy.open("w", encoding="utf-8", newline="\n") as out:
        out.writelines(["\n"] * first + top[first:])  # Line numbers in errors stay the user's.
        shutil.copyfileobj(rest, out, 2**20)


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[+-]?[\d.,]*\d[.,]?([eE][+-]?\d+)?", cell))


def _explain(label: str, message: str) -> str:
    line = re.search(r"Error on Line: (\d+)", message)
    where = f"{label}, line {line[1]}" if line else label
    if counts := re.search(r"Expected Number of Columns: (\d+) Found", message):
        return (
            f"{where}: there are more than the header's {counts[1]} fields. "
            "Put quotes around values that hold the separator."
        )
    if "unterminated quote" in message:
        return f"{where}: a quote is not closed. Close it, and double any quote inside a value."
    cause = re.sub(r"""["']\S*table["']""", "it", message.splitlines()[0].partition(": ")[2])
    return f"{where} cannot be read as a table: {cause}"
