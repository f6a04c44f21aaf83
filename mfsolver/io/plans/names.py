"""Names as they come back from a spreadsheet, from pandas or from an editor."""

import unicodedata

import numpy as np

from mfsolver.model.arrays import Ints

_MOST_DIGITS = 15  # Every such number is exact as a float, which the model's checks make of it.


def find_names(known: list, names: list[str]) -> Ints:
    """Each name's position among the ``known`` ones, or -1. The exact spelling comes first."""
    position_of = dict(zip(map(str, known), range(len(known)), strict=True))
    found = list(map(position_of.get, names))
    if None in found:
        loosely = {unicodedata.normalize("NFC", name): at for name, at in position_of.items()}
        found = [position_of.get(name, loosely.get(_tidied(name), -1)) for name in names]
    return np.array(found, np.int64)


def numbers_in(names: list[str]) -> Ints:
    """The whole number that each name spells, or -1."""
    numbers = [
        int(digits) if digits.isdecimal() and len(digits) <= _MOST_DIGITS else -1
        for digits in map(_tidied, names)
    ]
    return np.array(numbers, np.int64)


def _tidied(name: str) -> str:
    """Without stray spaces, accents as separate marks, or the ``.0`` that pandas adds."""
    return unicodedata.normalize("NFC", name.strip().removesuffix(".0"))
