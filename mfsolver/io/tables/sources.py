"""Finds the header and the rows of a file or a frame, and offers them to DuckDB."""

import itertools
import re
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple, TypeAlias

from mfsolver.errors import InputError
from mfsolver.io.database import literal
from mfsolver.io.files import as_text, is_parquet, unpacked
from mfsolver.io.tables import frames
from mfsolver.io.tables.numerals import NUMBERS_OF_A_TRIP

if TYPE_CHECKING:
    import duckdb

RowTest: TypeAlias = Callable[[list[str]], bool]

_TITLE_LINES = 100  # How far down the header may be.
_TAIL_BYTES = 2**16  # Enough for the last row, and the empty ones below it.
_COPY_CHARACTERS = 2**20  # At one time.
_DIALECT = "header = false, quote = '\"', escape = '\"', comment = ''"


class Contents(NamedTuple):
    """A table whose rows have not been read yet.

    Attributes
    ----------
    names
        The header or, where ``has_header`` is false, the first row.
    select
        Gives the columns at some positions, named c0, c1 and so on by those positions.
    separator
        Between the fields of a text file, and otherwise empty.
    last_label
        The first field of a text file's last row, whether that column is loaded or not.
    """

    names: list[str]
    select: Callable[[list[int]], "duckdb.DuckDBPyRelation"]
    has_header: bool = True
    separator: str = ""
    last_label: str = ""


def frame_contents(database: "duckdb.DuckDBPyConnection", frame: Any) -> Contents:
    columns = frames.columns_of(frame)
    values = {position: column.values for position, column in enumerate(columns)}
    return Contents([column.name for column in columns], partial(frames.select, database, values))


def file_contents(
    database: "duckdb.DuckDBPyConnection",
    path: str,
    copy: Path,
    is_header: RowTest,
    is_data: RowTest,
) -> Contents:
    """DuckDB reads a ``copy``: unpacked, with one line ending, and named like no pattern or URL."""
    with unpacked(path) as stream:
        if is_parquet(stream):
            with copy.open("wb") as out:
                shutil.copyfileobj(stream, out)
            names = database.read_parquet(str(copy)).columns
            return Contents(names, partial(frames.select_parquet, database, copy))
        text = as_text(path, stream)
        top = list(itertools.islice(text, _TITLE_LINES))
        first = _first_line(path, top, is_header)
        # The header alone shows the separator best: titles and decimal commas only mislead.
        copy.write_text(top[first], encoding="utf-8")
        separator, names = _split_line(database, copy)
        has_header = is_header(names) or not is_data(names)
        # Without a header there are no titles: a short line at the top is a row with gaps.
        _copy_from(first + 1 if has_header else 0, top, text, copy)
    rows = _text_rows(database, copy, separator, len(names))

    def select(wanted: list[int]) -> "duckdb.DuckDBPyRelation":
        return rows.select(", ".join(f"c{column}" for column in wanted))

    return Contents(names, select, has_header, separator, _last_label(copy, separator))


def explain(label: str, message: str) -> str:
    """An error ``message`` of DuckDB's, in the user's terms."""
    line = re.search(r"Error on Line: (\d+)", message)
    where = f"{label}, line {line[1]}" if line else label
    expected = re.search(r"Expected Number of Columns: (\d+) Found", message)
    if expected:
        return (
            f"{where}: there are more than the header's {expected[1]} fields. "
            "Put quotes around values that hold the separator."
        )
    if "unterminated quote" in message:
        return f"{where}: a quote is not closed. Close it, and double any quote inside a value."
    _, _, cause = message.splitlines()[0].partition(": ")
    cause = re.sub(r"""["']\S*table["']""", "it", cause)  # The user never saw the copy's name.
    return f"{where} cannot be read as a table: {cause}"


def _first_line(path: str, lines: list[str], is_header: RowTest) -> int:
    """The header or, failing that, the first line that is wide enough, or that holds anything."""
    rough = [[cell.strip(' "\n') for cell in re.split("[,;\t|]", line)] for line in lines]
    for fits in (is_header, _is_wide_enough, any):
        for index, cells in enumerate(rough):
            if fits(cells):
                return index
    raise InputError(f"{path} is empty.")


def _is_wide_enough(cells: list[str]) -> bool:
    return len([cell for cell in cells if cell]) >= NUMBERS_OF_A_TRIP


def _split_line(database: "duckdb.DuckDBPyConnection", path: Path) -> tuple[str, list[str]]:
    """The separator and the cells of a file of one line."""
    arguments = f"{literal(path)}, {_DIALECT}, all_varchar = true"
    (separator,) = database.sql(f"SELECT Delimiter FROM sniff_csv({arguments})").fetchall()[0]
    cells = database.sql(f"FROM read_csv({arguments})").fetchall()[0]
    return separator, [(cell or "").strip() for cell in cells]


def _copy_from(first: int, top: list[str], rest: IO[str], copy: Path) -> None:
    with copy.open("w", encoding="utf-8", newline="\n") as out:
        out.writelines(["\n"] * first + top[first:])  # Line numbers in errors stay the user's.
        shutil.copyfileobj(rest, out, _COPY_CHARACTERS)


def _text_rows(
    database: "duckdb.DuckDBPyConnection", path: Path, separator: str, width: int
) -> "duckdb.DuckDBPyRelation":
    """All cells as text. A blank line is no row, and nor is a code fence."""
    names = [f"c{column}" for column in range(width)]
    types = ", ".join(f"{name}: 'VARCHAR'" for name in names)
    return database.sql(
        f"FROM read_csv({literal(path)}, {_DIALECT}, delim = {literal(separator)}, "
        f"columns = {{{types}}}, auto_detect = false, null_padding = true, parallel = false) "
        f"WHERE regexp_matches(concat({', '.join(names)}), '[^\\s`]')"
    )


def _last_label(copy: Path, separator: str) -> str:
    with copy.open("rb") as stream:
        stream.seek(max(copy.stat().st_size - _TAIL_BYTES, 0))
        tail = stream.read().decode(errors="replace").rstrip(separator + " \n")
    _, _, last_line = tail.rpartition("\n")
    label, _, _ = last_line.partition(separator)
    return label.strip(' "')
