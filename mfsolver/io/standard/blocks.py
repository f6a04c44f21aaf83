"""The benchmark formats are all lines of words, each followed by lines of numbers."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mfsolver.errors import InputError
from mfsolver.io.files import read_text
from mfsolver.model.arrays import Floats

_HEADING = re.compile(r"^[^\S\n]*([^\W\d].*)$", re.MULTILINE)
_COMMENT = re.compile(r"^[^\S\n]*#.*$", re.MULTILINE)
_TOO_LARGE = 1e100  # As for coordinates in the model: sums of squares must stay finite.


class _Row(NamedTuple):
    line: int
    words: list[str]


@dataclass(frozen=True)
class Block:
    """A ``heading`` on line ``line``, counted from 1, and the text up to the next one.

    The ``body`` begins with the end of the heading's own line.
    """

    path: str
    line: int
    heading: str
    body: str

    @property
    def key(self) -> str:
        """The heading up to its colon, in capitals."""
        return self.heading.partition(":")[0].strip().upper()

    @property
    def value(self) -> str:
        """The heading after its colon."""
        return self.heading.partition(":")[2].strip()

    @property
    def has_rows(self) -> bool:
        return bool(self.body.strip())

    def fault(self, message: str, row: int | None = None) -> InputError:
        """The error for the heading, or for one of the body's rows."""
        line = self.line if row is None else list(self._rows())[row].line
        return InputError(f"{self.path}, line {max(line, 1)}: {message}")

    def numbers(self) -> Floats:
        """All the body's numbers, however they are wrapped."""
        try:
            return _finite(np.array(self.body.split(), float))
        except ValueError:
            raise self._first_fault(None) from None

    def listed_nodes(self) -> Floats:
        """The body's numbers, but for the -1 that ends a list."""
        numbers = self.numbers()
        return numbers[numbers != -1]

    def rows(self, width: int | None = None) -> Floats:
        """The body as a table. Every row is as wide as ``width``, or else as the first."""
        if not self.has_rows:
            raise self.fault(f"no rows follow {self.heading[:40]!r}. Is the file cut short?")
        try:
            table = _finite(np.loadtxt(io.StringIO(self.body), ndmin=2, comments=None))
        except ValueError:
            raise self._first_fault(width or len(next(self._rows()).words)) from None
        if width is not None and table.shape[1] != width:
            raise self._first_fault(width)
        return table

    def split_first_row(self) -> tuple["Block", "Block"]:
        """A block with only the first row, and one with the others. There must be a row."""
        first_line = next(self._rows()).line
        lines = self.body.split("\n")
        cut = first_line - self.line + 1
        return (
            Block(self.path, self.line, self.heading, "\n".join(lines[:cut])),
            Block(self.path, first_line, "the first row", "\n".join(["", *lines[cut:]])),
        )

    def _rows(self) -> Iterator[_Row]:
        for line, text in enumerate(self.body.split("\n"), self.line):
            if words := text.split():
                yield _Row(line, words)

    def _first_fault(self, width: int | None) -> InputError:
        """NumPy reads quickly, but does not say where it failed. This looks word by word."""
        for row, (_, words) in enumerate(self._rows()):
            for word in words:
                if to_number(word) is None:
                    remedy = "Write numbers like 1234.5, with spaces between them."
                    return self.fault(f"{word[:40]!r} is not a usable number. {remedy}", row)
            if width is not None and len(words) != width:
                cause = "Is the file cut short?" if len(words) < width else "Mend the row."
                return self.fault(f"{len(words)} numbers where {width} belong. {cause}", row)
        return self.fault("the rows below cannot be read as numbers.")


def read_blocks(path: str) -> list[Block]:
    """The blocks up to ``EOF``. Numbers before the first heading are a block with none."""
    # An empty heading on a line 0 makes the top of the file a block like any other.
    parts = ["", *_HEADING.split("\n" + _COMMENT.sub("", read_text(path)))]
    headings, bodies = parts[::2], parts[1::2]
    blocks = []
    line = 0
    for heading, body in zip(headings, bodies, strict=True):
        if heading.strip(" \t.:").upper() == "EOF":
            break
        if heading or body.strip():
            blocks.append(Block(path, line, heading.strip(), body))
        line += body.count("\n")
    if not blocks:
        raise InputError(f"{path} is empty.")
    return blocks


def to_number(word: str) -> float | None:
    """``None`` for what is no number, or no finite one of a usable size."""
    try:
        number = float(word)
    except ValueError:
        return None
    return number if abs(number) < _TOO_LARGE else None


def _finite(numbers: Floats) -> Floats:
    if not (np.abs(numbers) < _TOO_LARGE).all():
        raise ValueError
    return numbers
