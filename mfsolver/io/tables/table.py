"""A table from a file or a frame, whose columns are fetched as numbers or as text."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from mfsolver.errors import InputError
from mfsolver.io.database import connect, literal
from mfsolver.io.files import temporary_copy
from mfsolver.io.options import Source, is_path
from mfsolver.io.tables import numerals, sources
from mfsolver.io.tables.sources import Contents, RowTest
from mfsolver.model.arrays import MAX_MAGNITUDE, Bools, Floats
from mfsolver.model.jobs import MAX_JOBS

if TYPE_CHECKING:
    import duckdb

MAX_ROWS = 4 * MAX_JOBS  # A table of stops has up to four rows a job.
MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "nil", "<na>", "\\n", "-", "--", "?")
"""What a cell holds, in lower case, if it has no value."""

_SAMPLE_ROWS = 1000  # If none of the first so many cells is of some kind, the column is not.
_BLANKS = literal(" \t\u00a0\u200b\ufeff")
_LONGEST_MISSING = max(map(len, MISSING))
_IS_MISSING = f"IN ({', '.join(map(literal, MISSING))})"


class Table:
    """Columns go by position from 0, and in SQL by the names c0, c1 and so on.

    Messages count rows from 1, leaving out the header and any rows that are wholly empty. A
    ``remedy`` continues a sentence that begins with a cell's value, and has no full stop.

    Attributes
    ----------
    label
        What messages call the table.
    names, has_header, separator, last_label
        See :class:`Contents`.
    num_rows
        It is known once the table is loaded.
    """

    def __init__(
        self, label: str, contents: Contents, database: "duckdb.DuckDBPyConnection"
    ) -> None:
        self.label = label
        self.names = contents.names
        self.has_header = contents.has_header
        self.separator = contents.separator
        self.last_label = contents.last_label
        self.num_rows = 0
        self._select = contents.select
        self._database = database
        self._loaded: list[int] = []
        self._decimals: dict[str, bool] = {}  # The answers of _has_decimal so far.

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
        self.num_rows = self.value("count(*)")
        if self.num_rows > MAX_ROWS:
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
        # Few cells are short enough, so the slow test is spared for nearly all.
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
        is_integer = f"{text} = try_cast({text} AS BIGINT)::VARCHAR"
        if self.value(f"count_if(({is_integer}) IS NOT TRUE)"):
            return self.texts(column)
        return self.fetch(f"{text}::BIGINT")

    def numbers(self, column: int, may_group: bool = True) -> Floats:
        """The column as floats, NaN where a value is missing. A decimal comma is understood.

        If the values ``may_group`` thousands, ``1,234.5`` and ``1.234,5`` are understood too, and
        ``1,234`` and ``1.234`` are refused where they can be read either way.
        """
        number = f"try_cast(c{column} AS DOUBLE)"
        text = f"replace({self.trimmed(column)}, '−', '-')"
        if self.value(f"count({number}) < count(c{column})"):  # Some cells are no plain numbers.
            plain = text
            if may_group:
                text = self._without_known_groups(text)
                plain = numerals.without_groups(text)
            number = f"try_cast(replace({plain}, ',', '.') AS DOUBLE)"
            junk = f"{number} IS NULL AND NOT {self.is_missing(column)}"
            self.refuse(column, junk, "is not a number. Write it like 1234.5, or leave it empty")
            if may_group and not self.has(numerals.shows_decimal(text, ",")):
                self._refuse_groups(column, text, ",")
        if may_group and self._may_group_by_points(column):
            self._refuse_groups(column, text, ".")
        values = self.fetch_floats(number)
        if (np.abs(values) >= MAX_MAGNITUDE).any():
            is_huge = f"abs({number}) >= {MAX_MAGNITUDE} AND NOT isnan({number})"
            self.refuse(column, is_huge, "is too large")
        return values

    def _without_known_groups(self, text: str) -> str:
        """SQL that makes 1200 of ``1,200`` if a cell like ``2,500.25`` shows what the mark is."""
        for mark in (",", "."):
            shows_groups = self.has(numerals.shows_groups(text, mark))
            if shows_groups and not self.has(numerals.shows_decimal(text, mark)):
                plain = f"replace({text}, '{mark}', '')"
                return f"CASE WHEN {numerals.may_be_group(text, mark)} THEN {plain} ELSE {text} END"
        return text

    def _refuse_groups(self, column: int, text: str, mark: str) -> None:
        remedy = "may be thousands or decimals. Leave the mark out, or add a 0 to the decimals"
        self.refuse(column, f"{_is_text(column)} AND {numerals.may_be_group(text, mark)}", remedy)

    def _may_group_by_points(self, column: int) -> bool:
        """Whether the table has decimal commas, or only the semicolons that come with them."""
        if self._has_decimal(","):
            return True
        if self.separator != ";" or self._has_decimal("."):
            return False
        # A program that writes three decimals writes them in every row.
        return self.has(f"regexp_full_match({self.trimmed(column)}, '[+-]?\\d+')")

    def _has_decimal(self, mark: str) -> bool:
        """Whether ``mark`` sets off decimals in any loaded column."""
        if mark not in self._decimals:
            tests = [
                f"CASE WHEN {_is_text(column)} AND contains(c{column}::VARCHAR, '{mark}') "
                f"THEN {numerals.shows_decimal(self.trimmed(column), mark)} END"
                for column in self._loaded
            ]
            self._decimals[mark] = self.has(" OR ".join(tests))
        return self._decimals[mark]

    def has(self, condition: str) -> bool:
        """Whether any row meets an SQL condition."""
        query = f"SELECT 1 FROM loaded WHERE {condition} LIMIT 1"
        return bool(self._database.sql(query).fetchall())

    def value(self, aggregate: str) -> Any:
        """An SQL aggregate over the loaded columns."""
        [(value,)] = self._database.sql(f"SELECT {aggregate} FROM loaded").fetchall()
        return value

    def cell(self, row: int, column: int) -> str | None:
        return self.value(f"first(c{column}::VARCHAR) FILTER (rowid = {row})")

    def fetch(self, expression: str) -> np.ndarray:
        """An SQL expression, for each row. It must not be NULL."""
        column = self._database.sql(f"SELECT {expression} AS value FROM loaded").fetchnumpy()
        return np.asarray(column["value"])

    def fetch_floats(self, expression: str) -> Floats:
        """As :meth:`fetch`, with NaN for NULL."""
        return self.fetch(f"coalesce({expression}, 'nan'::DOUBLE)")

    def refuse(self, column: int, condition: str, remedy: str) -> None:
        """Raises the :meth:`fault` of the first row that meets an SQL condition, if any does."""
        query = f"SELECT rowid, c{column} FROM loaded WHERE {condition} ORDER BY rowid LIMIT 1"
        found = self._database.sql(query).fetchall()
        if found:
            [(row, value)] = found
            raise self.fault(row, column, value, remedy)

    def refuse_any(self, column: int, remedy: str) -> None:
        """Refuses a whole column, by its first value."""
        self.refuse(column, f"c{column} IS NOT NULL", remedy)

    def refuse_rows(self, is_wrong: Bools, column: int, values: np.ndarray, remedy: str) -> None:
        """As :meth:`refuse`, for a column whose ``values`` have been fetched."""
        if is_wrong.any():
            row = int(is_wrong.argmax())
            raise self.fault(row, column, values.item(row), remedy)


@contextmanager
def open_table(
    source: Source, is_header: RowTest, is_data: RowTest = numerals.has_numbers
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
                    contents = sources.file_contents(database, label, copy, is_header, is_data)
                    yield Table(label, contents, database)
            else:
                yield Table(label, sources.frame_contents(database, source), database)
        except duckdb.Error as error:
            raise InputError(sources.explain(label, str(error))) from None


def _is_text(column: int) -> str:
    return f"typeof(c{column}) = 'VARCHAR'"
