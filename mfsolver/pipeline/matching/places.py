"""Whether a plan's places are the instance's."""

import numpy as np

from mfsolver.io.plans.stated import Places
from mfsolver.model.arrays import Bools, Ints

# The share of a coordinate that it may lose when another program saves it. A rule of thumb:
# single precision keeps seven digits.
RESAVED = 1e-6

# Of a coordinate, where it must be the very same. That is 11 digits: we write up to 17, a
# spreadsheet keeps 15, and the four to spare make it rare that the two round apart.
_BITS_COMPARED = 36


def is_elsewhere(
    stated: Places,
    actual: Places,
    *,
    relative: float = RESAVED,
    absolute: float = 0,
    share_of_map: float = 0,
) -> Bools:
    """Whether each stated place is known to differ. One ``actual`` place stands for all.

    Nodes must be the same. A coordinate may be off by the sum of the three tolerances, where the
    map is as wide as the ``actual`` places are spread.
    """
    num_places = len(next(iter(actual.values())))
    is_off = np.zeros(num_places, bool)
    if num_places == 0:
        return is_off
    for axis, values in actual.items():
        if axis not in stated:
            continue
        if values.dtype == object or stated[axis].dtype == object:
            names = stated[axis].astype(str)
            is_off_on_axis = (names != values.astype(str)) & (names != "")
        else:
            slack = 0
            if values.dtype.kind == "f":
                slack = absolute + share_of_map * np.ptp(values) + relative * np.abs(values)
            is_off_on_axis = np.abs(stated[axis] - values) > slack  # Never for NaN.
        is_off = is_off | is_off_on_axis
    return is_off


def label_rows(columns: list[np.ndarray]) -> Ints:
    """One number for each distinct row of coordinates or nodes, below the number of rows."""
    num_rows = len(columns[0])
    labels = np.zeros(num_rows, np.int64)
    for column in columns:
        _, codes = np.unique(_comparable(column), return_inverse=True)
        _, labels = np.unique(labels * num_rows + codes, return_inverse=True)
    return labels


def _comparable(column: np.ndarray) -> np.ndarray:
    if column.dtype == object:
        return column.astype(str)
    if column.dtype.kind == "f":
        mantissa, exponent = np.frexp(column)
        return np.ldexp(np.round(mantissa * 2**_BITS_COMPARED), exponent)
    return column
