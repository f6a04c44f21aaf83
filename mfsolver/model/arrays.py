"""Turns what users pass into read-only arrays, or says which value is wrong."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mfsolver.errors import InputError

# The names are for readers. NumPy's own stubs lose track of a dtype after nearly every operation.
Floats: TypeAlias = NDArray[Any]
Ints: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[Any]
Row: TypeAlias = int | np.integer[Any]

MAX_MAGNITUDE = 1e100
"""Of a coordinate or a table's number. Their squares, and sums of those, must stay finite."""

_MAX_INDEX = 2**53  # Indices arrive as doubles, which hold every whole number below this.
_SINGLE_DIGITS = 6  # So many decimal digits always survive single precision.


def require(ok: ArrayLike, name: str, values: ArrayLike, remedy: str) -> None:
    """Raises an :class:`InputError` that names the first of ``values`` that is not ``ok``."""
    if np.all(ok):
        return
    index = np.unravel_index(np.argmin(ok), np.shape(ok))
    where = f"[{', '.join(map(str, index))}]" if np.size(ok) > 1 else ""
    raise InputError(f"{name}{where} is {np.asarray(values)[index]:g}; {remedy}.")


def floats(
    name: str,
    values: ArrayLike,
    shape: tuple[int, ...] | None = None,
    minimum: float = -np.inf,
    finite: bool = True,
) -> Floats:
    """A validated read-only copy of ``values``, broadcast to ``shape`` where one is given."""
    try:
        first = _first_leaf(values)  # It shows the type, so a long list is converted only once.
        given = np.asarray(first)
        if given.dtype.kind in "mM":  # NumPy would count their ticks, whatever those are.
            raise TypeError("give dates and durations in minutes, or read them from a table")
        array = np.array(given if first is values else values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must hold numbers only ({error}).") from None
    if given.dtype == np.float32 and array.shape[1:] <= (2,):  # Columns, and no large matrix.
        array = _as_decimals(array)
    require(np.isfinite(array) if finite else ~np.isnan(array), name, array, "give a finite number")
    require(array >= minimum, name, array, f"it must be at least {minimum:g}")
    try:
        return np.broadcast_to(array, array.shape if shape is None else shape)
    except ValueError:
        raise InputError(f"{name} has shape {array.shape}; expected {shape}.") from None


def _first_leaf(values: Any) -> Any:
    """The first element of nested lists. An array or a column is a leaf itself."""
    while isinstance(values, list | tuple) and values:
        values = values[0]
    return values


def _as_decimals(singles: Floats) -> Floats:
    """The numbers that were meant: 0.1 in single precision is 0.1000000015, which is above 0.1."""
    with np.errstate(all="ignore"):
        scale = 10.0 ** (_SINGLE_DIGITS - 1 - np.floor(np.log10(np.abs(singles))))
        decimals = np.round(singles * scale) / scale
    return np.where(decimals.astype(np.float32) == singles, decimals, singles)


def counts(name: str, values: ArrayLike, shape: tuple[int, ...], minimum: int) -> Floats:
    """Whole numbers, held as floats so that infinity can stand for no limit."""
    array = floats(name, values, shape, minimum, finite=False)
    require(array == np.floor(array), name, array, "give a whole number")
    return array


def indices(
    name: str, values: ArrayLike, shape: tuple[int, ...] | None = None, minimum: int = 0
) -> Ints:
    """A validated read-only array of 64-bit integers."""
    array = floats(name, values, shape, minimum)
    require((array == np.floor(array)) & (array < _MAX_INDEX), name, array, "give an index")
    return np.broadcast_to(array.astype(np.int64), array.shape)


def points(name: str, values: ArrayLike) -> Floats:
    """A validated (n, 2) array of coordinates."""
    array = floats(name, values)
    if array.size == 0:
        return array.reshape(0, 2)
    if array.ndim != 2 or array.shape[1] != 2:
        raise InputError(f"{name} has shape {array.shape}; expected (n, 2), one point a row.")
    require(np.abs(array) < MAX_MAGNITUDE, name, array, "use a larger unit of distance")
    return array


def set_fields(frozen: object, **fields: object) -> None:
    """Stores the validated fields of a frozen dataclass."""
    for name, value in fields.items():
        object.__setattr__(frozen, name, value)


def offsets_of(lengths: ArrayLike) -> Ints:
    """Where each of consecutive segments starts, followed by the total length."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def occurrences(values: Ints) -> Ints:
    """For each value, how often it has come before."""
    order = np.argsort(values, kind="stable")
    in_order = values[order]
    earlier = np.empty_like(order)
    earlier[order] = np.arange(len(order)) - np.searchsorted(in_order, in_order)
    return earlier


def segment_of(offsets: Ints) -> Ints:
    """For each element of consecutive segments, the segment that holds it."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
