"""The benchmark formats are all lines of words, each followed by lines of numbers."""

import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mfsolver.errors import InputError
from mfsolver.io.files import read_text
from mfsolver.model.arrays import Floats

_HEADING = re.compile(r"^[^\S\n]*([^\W\d].*)$", re.MULTILINE)
_COMMENT = re.compile(r"^[^\S\n]*#.*$", re.MULTILINE)


@dataclass(frozen=True)
class Block:
    """A ``heading`` on line ``line``, counted from 1, and the text up to the next one."""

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
        return self.heading.partition(":")[2].strip()

    def fault(self, message: str, row: int | None = None) -> InputError:
        """The error for the heading, or for one of the body's rows."""
        line = self.line if row is None else [number for number, _ in self._lines()][row]
        return InputError(f"{self.path}, line {max(line, 1)}: {message}")

    def numbers(self) -> Floats:
        """All the body's numbers, however they are wrapped."""
        try:
            return _finite(np.array(self.body.split(), float))
        except ValueError:
            raise self._first_fault(None) from None

    def rows(self, width: int | None = None) -> Floats:
        """The body as a table. Every row is as wide as ``width``, or else as the first."""
        if not self.body.strip():
            raise self.fault(f"no rows follow {self.heading[:40]!r}. Is the file cut short?")
        try:
            table = _finite(np.loadtxt(io.StringIO(self.body), ndmin=2, comments=None))
        except ValueError:
            raise self._first_fault(width or len(next(self._lines())[1])) from None
        if width not in (None, table.shape[1]):
            raise self._first_fault(width)
        return table

    def split_first_row(self) -> tuple["Block", "Block"]:
        line, _ = next(self._lines(), (self.line + 1, None))
        *head, rest = [*self.body.split("\n", line - self.line + 1), ""][: line - self.line + 2]
        return (
            Block(self.path, self.line, self.heading, "\n".join(head)),
            Block(self.path, line, "the first row", "\n" + rest),
        )

    def _lines(self) -> Iterator[tuple[int, list[str]]]:
        for number, line in enumerate(self.body.split("\n"), self.line):
            if words := line.split():
                yield number, words

    def _first_fault(self, width: int | None) -> InputError:
        for row, (_, words) in enumerate(self._lines()):
            for word in words:
                if to_number(word) is None:
                    remedy = "Write numbers like 1234.5, with spaces between them."
                    return self.fault(f"{word[:40]!r} is not a usable number. {remedy}", row)
            if width not in (None, len(words)):
                cause = "Is the file cut short?" if len(words) < (width or 0) else "Mend the row."
                return self.fault(f"{len(words)} numbers where {width} belong. {cause}", row)
        return self.fault("the rows below cannot be read as numbers.")


def read_blocks(path: str) -> list[Block]:
    """The blocks up to ``EOF``. Numbers before the first heading are a block with none."""
    text = "\n" + _COMMENT.sub("", read_text(path))
    parts = ["", *_HEADING.split(text)]
    blocks, line = [], 0
    for heading, body in zip(parts[::2], parts[1::2], strict=True):
        if heading.strip(" \t.:").upper() == "EOF":
            break
        if heading or body.strip():
            blocks.append(Block(path, line, heading.strip(), body))
        line += body.count("\n")
    if not blocks:
        raise InputError(f"{path} is empty.")
    return blocks


def to_number(word: str) -> float | None:
    try:
        number = float(word)
    except ValueError:
        return None
    return number if math.isfinite(number) and abs(number) < 1e100 else None


def _finite(numbers: Floats) -> Floats:
    if not (np.abs(numbers) < 1e100).all():
        raise ValueError
    return numbers
