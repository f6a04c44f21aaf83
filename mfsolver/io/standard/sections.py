"""What the blocks of several formats hold: one number, numbered rows, or a matrix."""

from typing import NamedTuple

import numpy as np

from mfsolver.io.standard.blocks import Block, to_number
from mfsolver.model.arrays import Floats
from mfsolver.model.metric import MAX_BLOCK_BYTES


class NumberedRows(NamedTuple):
    ids: Floats  # The numbers that began the rows, rising.
    values: Floats  # (rows, columns) the rest of each.


class _Triangle(NamedTuple):
    """The part of a symmetric matrix that is listed, row by row."""

    is_upper: bool
    has_diagonal: bool


# Column by column, one side of a symmetric matrix reads as the other side does row by row.
_TRIANGLES = {
    "UPPER_ROW": _Triangle(is_upper=True, has_diagonal=False),
    "LOWER_COL": _Triangle(is_upper=True, has_diagonal=False),
    "LOWER_ROW": _Triangle(is_upper=False, has_diagonal=False),
    "UPPER_COL": _Triangle(is_upper=False, has_diagonal=False),
    "UPPER_DIAG_ROW": _Triangle(is_upper=True, has_diagonal=True),
    "LOWER_DIAG_COL": _Triangle(is_upper=True, has_diagonal=True),
    "LOWER_DIAG_ROW": _Triangle(is_upper=False, has_diagonal=True),
    "UPPER_DIAG_COL": _Triangle(is_upper=False, has_diagonal=True),
}


def text_in(block: Block) -> str:
    """The value of a line like ``NAME: tiny``."""
    if block.has_rows:
        raise block.fault("these numbers belong to no section.", 0)
    return block.value


def number_in(block: Block) -> float:
    """The value of a line like ``CAPACITY: 10``."""
    number = to_number(text_in(block))
    if number is None:
        raise block.fault(f"{block.key} is {block.value[:40]!r}; give a number like 1234.5.")
    return number


def rows_in(block: Block, *, size: int | None = None, width: int | None = None) -> NumberedRows:
    """Rows that each begin with their number, in any order. ``width`` counts that number too."""
    table = block.rows(width)
    if size is not None and len(table) != size:
        cause = "Is the file cut short, or" if len(table) < size else "Is"
        raise block.fault(f"{block.key} has {len(table)} rows, not {size}. {cause} a count wrong?")
    order = np.argsort(table[:, 0], kind="stable")
    ids = table[order, 0]
    counts_from_1 = ids[0] == 1 or ids[-1] >= len(ids)
    expected = np.arange(len(ids)) + (1 if counts_from_1 else 0)
    is_wrong = ids != expected
    if ids[0] == 0:  # One published layout has 0 for the depot, and then 2.
        is_wrong[0] = False
    if is_wrong.any():
        at = is_wrong.argmax()
        message = f"the row is numbered {ids[at]:g}, and {expected[at]} is missing or comes twice."
        raise block.fault(message, order[at])
    return NumberedRows(ids, table[order, 1:])


def matrix_in(block: Block, layout: str, size: int) -> Floats:
    """(size, size) weights, in one of TSPLIB's layouts, however the lines are wrapped."""
    if layout != "FULL_MATRIX" and layout not in _TRIANGLES:
        raise block.fault(f"EDGE_WEIGHT_FORMAT is {layout}; give FULL_MATRIX or a triangle.")
    if not fits_as_matrix(size):
        raise block.fault(f"a matrix of {size:,} nodes is past the limit. Give coordinates.")
    weights = block.numbers()
    count = _num_weights(layout, size)
    if len(weights) != count:
        raise block.fault(
            f"{len(weights):,} weights follow, and a {layout} of {size:,} nodes has {count:,}. "
            "Is the file cut short, or a count wrong?"
        )
    if layout == "FULL_MATRIX":
        return weights.reshape(size, size)
    triangle = _TRIANGLES[layout]
    offset = 0 if triangle.has_diagonal else 1
    if triangle.is_upper:
        rows, columns = np.triu_indices(size, offset)
    else:
        rows, columns = np.tril_indices(size, -offset)
    matrix = np.zeros((size, size))
    matrix[rows, columns] = matrix[columns, rows] = weights
    return matrix


def fits_as_matrix(num_nodes: int) -> bool:
    return np.dtype(float).itemsize * num_nodes**2 <= MAX_BLOCK_BYTES


def _num_weights(layout: str, size: int) -> int:
    if layout == "FULL_MATRIX":
        return size**2
    off_diagonal = size * (size - 1) // 2
    return off_diagonal + size if _TRIANGLES[layout].has_diagonal else off_diagonal
