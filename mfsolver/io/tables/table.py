"""A table from a file or a frame, whose columns are fetched as numbers or as text."""

import itertools
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeAlias

import numpy as np

from mfsolver.errors import InputError
from mfsolver.io.database import connect, literal
from mfsolver.io.files import as_text, temporary_copy, unpacked
from mfsolver.io.options import Source, is_path
from mfsolver.io.tables import frames
from mfsolver.model.arrays import Floats
from mfsolver.model.jobs import MAX_JOBS

if TYPE_CHECKING:
    import duckdb

RowTest: TypeAlias = Callable[[list[str]], bool]
Select: TypeAlias = Callable[[list[int]], "duckdb.DuckDBPyRelation"]
"""Gives the columns at some positions, named c0, c1 and so on by those positions."""

MAX_ROWS = 4 * MAX_JOBS  # A table of stops has up to four rows a job.
_TITLE_LINES = 100  # How far down the header may be.
_SAMPLE_ROWS = 1000
_TAIL_BYTES = 2**16  # Enough for the last row, and the empty ones below it.
MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "nil", "<na>", "\\n", "-", "--", "?")
_BLANKS = literal(" \t\u00a0\u200b\ufeff")
_DIALECT = "header = false, quote = '\"', escape = '\"', comment = ''"
_LONGEST_MISSING = max(map(len, MISSING))
_IS_MISSING = f"IN ({', '.join(map(literal, MISSING))})"
_LEADING_GROUP = r"[+-]?[1-9]\d{0,2}"
_GROUP_SPACE = "[ '\u2019\u00a0\u202f]"


class Table:
    """Rows are counted from 1, leaving out the header and any rows that are wholly empty.

    Attributes
    ----------
    names
        The header or, where ``has_header`` is false, the first row.
    separator
        Between the fields of a text file, and otherwise empty.
    last_label
        The first field of a text file's last row, whether that column is loaded or not.
    """

    def __init__(
        self,
        label: str,
        names: list[str],
        select: Select,
        database: "duckdb.DuckDBPyConnection",
        has_header: bool = True,
        separator: str = "",
        last_label: str = "",
    ) -> None:
        self.label, self.names, self.has_header = label, names, has_header
        self.separator, self.last_label = separator, last_label
        self._select, self._database = select, database
        self._loaded: list[int] = []
        self._decimals: dict[str, bool] = {}

    def load(self, columns: Iterable[int]) -> None:
        """Reads the columns that will be asked for, in one pass."""
        self._loaded = sorted(set(columns))
        rows = self._select(self._loaded)
        # By way of their text, numbers in single precision are those of the same table as CSV.
        widened = [
            f"{name}::VARCHAR::DOUBLE AS {name}" if str(kind) == "FLOAT" else name
            for name, kind in zip(rows.columns, rows.types, strict=True)
        ]
        rows.select(", ".join(widened)).limit(MAX_ROWS + 1).to_table("loaded")
        if self.value("count(*)") > MAX_ROWS:
            raise InputError(f"{self.label} has over {MAX_ROWS:,} rows, the limit. Split it up.")

    def varies(self, column: int, pattern: str) -> bool:
        """Whether a column, loaded or not, differs among the cells that match ``pattern``."""
        import duckdb

        text = self.trimmed(column)
        matches = f"regexp_full_match({text}, {literal(pattern)})"
        try:
            rows = self._select([column])
            if not rows.limit(_SAMPLE_ROWS).filter(matches).limit(1).fetchall():
                return False
            return len(rows.filter(matches).select(text).distinct().limit(2).fetchall()) > 1
        except duckdb.NotImplementedException:  # A frame's column of a type that it cannot read.
            return False

    def title(self, column: int) -> str:
        """What to call a column in a message: its name in quotes, or else its position."""
        return repr(self.names[column]) if self.has_header else str(column + 1)

    def fault(self, row: int, column: int, value: object, remedy: str) -> InputError:
        """The error for one cell. ``row`` is an index, from 0."""
        cell = f"row {row + 1}, column {self.title(column)}"
        return InputError(f"{self.label}, {cell}: {value!r} {remedy}.")

    def trimmed(self, column: int) -> str:
        """SQL for the column as text, without blanks around it."""
        return f"trim(c{column}::VARCHAR, {_BLANKS})"

    def is_missing(self, column: int) -> str:
        """SQL for whether a cell is empty, or says so."""
        return f"lower(coalesce({self.trimmed(column)}, '')) {_IS_MISSING}"

    def clear_missing(self, column: int) -> None:
        """Makes NULL of the cells that are empty, or say so."""
        is_short = f"{_is_text(column)} AND strlen(trim(c{column}::VARCHAR)) <= {_LONGEST_MISSING}"
        is_missing = f"CASE WHEN {is_short} THEN {self.is_missing(column)} END"
        self._database.execute(f"UPDATE loaded SET c{column} = NULL WHERE {is_missing}")

    def texts(self, column: int, trim: bool = True) -> np.ndarray:
        """The column as strings, empty where a value is missing."""
        text = f"coalesce(c{column}::VARCHAR, '')"
        self.refuse(column, f"contains({text}, '\ufffd')", "is not UTF-8. Save the file as UTF-8")
        return self.fetch(f"trim({text}, {_BLANKS})" if trim else text)

    def ids(self, column: int) -> np.ndarray:
        """The column as integers if each value is spelt as Python would spell one, else as text."""
        text = self.trimmed(column)
        if self.value(f"count_if(({text} = try_cast({text} AS BIGINT)::VARCHAR) IS NOT TRUE)"):
            return self.texts(column)
        return self.fetch(f"{text}::BIGINT")

    def numbers(self, column: int, may_group: bool = True) -> Floats:
        """The column as floats, NaN where a value is missing. A decimal comma is understood.

        If the values ``may_group`` thousands, ``1,234.5`` and ``1.234,5`` are understood too, and
        ``1,234`` and ``1.234`` are refused where they can be read either way.
        """
        number = f"try_cast(c{column} AS DOUBLE)"
        text = f"replace({self.trimmed(column)}, '−', '-')"
        if self.value(f"count(c{column}) - count({number})"):
            if may_group:
                text = self._settled(text)
            plain = _without_groups(text) if may_group else text
            number = f"try_cast(replace({plain}, ',', '.') AS DOUBLE)"
            junk = f"{number} IS NULL AND NOT {self.is_missing(column)}"
            self.refuse(column, junk, "is not a number. Write it like 1234.5, or leave it empty")
            if may_group and not self.has(_shows_decimal(text, ",")):
                self._refuse_groups(column, text, ",")
        if may_group and self._may_group_by_points(column):
            self._refuse_groups(column, text, ".")
        values = self.fetch(f"coalesce({number}, 'nan'::DOUBLE)")
        if (np.abs(values) >= 1e100).any():
            self.refuse(column, f"abs({number}) >= 1e100 AND NOT isnan({number})", "is too large")
        return values

    def _settled(self, text: str) -> str:
        """SQL that makes 1200 of ``1,200`` if a cell like ``2,500.25`` shows what the mark is."""
        for mark, other in (",.", ".,"):
            groups = f"{_LEADING_GROUP}([{mark}]\\d{{3}})+([{mark}]\\d{{3}}|[{other}]\\d+)"
            shows_groups = self.has(f"regexp_full_match({text}, '{groups}')")
            if shows_groups and not self.has(_shows_decimal(text, mark)):
                plain = f"replace({text}, '{mark}', '')"
                return f"CASE WHEN {_may_be_group(text, mark)} THEN {plain} ELSE {text} END"
        return text

    def _refuse_groups(self, column: int, text: str, mark: str) -> None:
        remedy = "may be thousands or decimals. Leave the mark out, or add a 0 to the decimals"
        self.refuse(column, f"{_is_text(column)} AND {_may_be_group(text, mark)}", remedy)

    def _may_group_by_points(self, column: int) -> bool:
        """Whether the table has decimal commas, or only the semicolons that come with them."""
        if self._has_decimal(","):
            return True
        if self.separator != ";" or self._has_decimal("."):
            return False
        # A program that writes three decimals writes them in every row.
        return self.has(f"regexp_full_match({self.trimmed(column)}, '[+-]?\\d+')")

    def _has_decimal(self, mark: str) -> bool:
        if mark not in self._decimals:
            tests = [
                f"CASE WHEN {_is_text(column)} AND contains(c{column}::VARCHAR, '{mark}') "
                f"THEN {_shows_decimal(self.trimmed(column), mark)} END"
                for column in self._loaded
            ]
            self._decimals[mark] = self.has(" OR ".join(tests))
        return self._decimals[mark]

    def has(self, condition: str) -> bool:
        """Whether any row meets an SQL condition."""
        return bool(
            self._database.sql(f"SELECT 1 FROM loaded WHERE {condition} LIMIT 1").fetchall()
        )

    def value(self, aggregate: str) -> Any:
        """An SQL aggregate over the loaded columns, which are named c0, c1 and so on."""
        return self._database.sql(f"SELECT {aggregate} FROM loaded").fetchall()[0][0]

    def cell(self, row: int, column: int) -> str | None:
        return self.value(f"first(c{column}::VARCHAR) FILTER (rowid = {row})")

    def fetch(self, expression: str) -> np.ndarray:
        column = self._database.sql(f"SELECT {expression} AS value FROM loaded").fetchnumpy()
        return np.asarray(column["value"])

    def refuse(self, column: int, condition: str, remedy: str) -> None:
        query = f"SELECT rowid, c{column} FROM loaded WHERE {condition} ORDER BY rowid LIMIT 1"
        for row, value in self._database.sql(query).fetchall():
            raise self.fault(row, column, value, remedy)


def _is_text(column: int) -> str:
    return f"typeof(c{column}) = 'VARCHAR'"


def _may_be_group(text: str, mark: str) -> str:
    """SQL for whether a number's one ``mark`` may set off thousands as well as decimals."""
    return f"regexp_full_match({text}, '{_LEADING_GROUP}[{mark}]\\d{{3}}')"


def _shows_decimal(text: str, mark: str) -> str:
    """SQL for whether a cell is a number in which ``mark`` can only set off decimals."""
    other = "." if mark == "," else ","
    number = literal(f"[+-]?(\\d|[{other}]|{_GROUP_SPACE})*[{mark}]\\d+([eE][+-]?\\d+)?")
    return f"(regexp_full_match({text}, {number}) AND NOT {_may_be_group(text, mark)})"


def _without_groups(text: str) -> str:
    """SQL that takes out the marks between thousands, where they can be nothing else."""
    cases = []
    for mark, decimal in ((_GROUP_SPACE, "[.,]"), (",", "[.]"), ("[.]", ",")):
        grouped = literal(f"{_LEADING_GROUP}({mark}\\d{{3}})+({decimal}\\d+)?")
        cases.append(
            f"WHEN regexp_full_match({text}, {grouped}) "
            f"THEN regexp_replace({text}, {literal(mark)}, '', 'g')"
        )
    # Most numbers need no change, and with one mark alone they may be decimals.
    plain = f"WHEN regexp_full_match({text}, '[+-]?\\d*[.,]?\\d*') THEN {text}"
    return f"CASE {plain} {' '.join(cases)} ELSE {text} END"


def is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[+\-−]?[\d.,]*\d[.,]?([eE][+-]?\d+)?", cell))


def has_numbers(cells: list[str]) -> bool:
    """Whether a row has the numbers of two points, which no header has."""
    return sum(map(is_number, cells)) >= 4


@contextmanager
def open_table(
    source: Source, is_header: RowTest, is_data: RowTest = has_numbers
) -> Iterator[Table]:
    """Opens a path or a frame.

    ``is_header`` tells the header from any titles above it. If it finds none, the first row is
    the header unless it ``is_data``.
    """
    label = str(source) if is_path(source) else "The frame"
    with connect() as database:
        import duckdb

        try:
            if is_path(source):
                with temporary_copy(label) as copy:
                    yield _from_file(label, copy, is_header, is_data, database)
            else:
                columns = frames.columns_of(source)
                select = partial(frames.select, database, [values for _, values in columns])
                yield Table(label, [name for name, _ in columns], select, database)
        except duckdb.Error as error:
            raise InputError(_explain(label, str(error))) from None


def _from_file(
    path: str,
    copy: Path,
    is_header: RowTest,
    is_data: RowTest,
    database: "duckdb.DuckDBPyConnection",
) -> Table:
    # DuckDB gets a copy: unpacked, with one line ending, and a name that is no pattern or URL.
    with unpacked(path) as stream:
        if stream.peek(4).startswith(b"PAR1"):
            with copy.open("wb") as out:
                shutil.copyfileobj(stream, out)
            names = database.read_parquet(str(copy)).columns
            return Table(path, names, partial(frames.select_parquet, database, copy), database)
        text = as_text(path, stream)
        top = list(itertools.islice(text, _TITLE_LINES))
        first = _first_line(path, top, is_header)
        # The header alone shows the separator best: titles and decimal commas only mislead.
        copy.write_text(top[first], encoding="utf-8")
        dialect = f"{literal(copy)}, {_DIALECT}, all_varchar = true"
        separator = database.sql(f"SELECT Delimiter FROM sniff_csv({dialect})").fetchall()[0][0]
        cells = database.sql(f"FROM read_csv({dialect})").fetchall()[0]
        names = [(cell or "").strip() for cell in cells]
        has_header = is_header(names) or not is_data(names)
        # Without a header there are no titles: a short line at the top is a row with gaps.
        _copy_from(first + 1 if has_header else 0, top, text, copy)

    columns = ", ".join(f"c{column}: 'VARCHAR'" for column in range(len(names)))
    cells_joined = f"concat({', '.join(f'c{column}' for column in range(len(names)))})"
    rows = database.sql(
        f"FROM read_csv({literal(copy)}, {_DIALECT}, delim = {literal(separator)}, "
        f"columns = {{{columns}}}, auto_detect = false, null_padding = true, parallel = false) "
        f"WHERE regexp_matches({cells_joined}, '[^\\s`]')"  # Nor is a code fence a row.
    )

    def select(wanted: list[int]) -> "duckdb.DuckDBPyRelation":
        return rows.select(", ".join(f"c{column}" for column in wanted))

    return Table(path, names, select, database, has_header, separator, _last_label(copy, separator))


def _first_line(path: str, lines: list[str], is_header: RowTest) -> int:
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


def _last_label(copy: Path, separator: str) -> str:
    with copy.open("rb") as stream:
        stream.seek(max(copy.stat().st_size - _TAIL_BYTES, 0))
        tail = stream.read().decode(errors="replace").rstrip(separator + " \n")
    return tail.rpartition("\n")[2].partition(separator)[0].strip(' "')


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
