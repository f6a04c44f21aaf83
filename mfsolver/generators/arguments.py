"""Checks the numbers that a generator is given."""

from mfsolver.errors import InputError
from mfsolver.model import arrays

MAX_SEED = 2**32


def count_within(name: str, value: int, minimum: int, maximum: int) -> int:
    """``value``, which must be a whole number in the closed range."""
    if arrays.counts(name, value, (), minimum=minimum) > maximum:
        raise InputError(f"{name} is {value:,}; the limit is {maximum:,}.")
    return int(value)
