"""Patterns and SQL for numbers as people write them, with decimal commas and grouped thousands.

``text`` is always SQL for a cell's text, and a ``mark`` is a comma or a point.
"""

import re

from mfsolver.io.database import literal

NUMBERS_OF_A_TRIP = 4  # Two points.

_OTHER_MARK = {",": ".", ".": ","}
_LEADING_GROUP = r"[+-]?[1-9]\d{0,2}"
_GROUP_SPACE = "[ '\u2019\u00a0\u202f]"
_DECIMAL_MARK_BESIDE = {_GROUP_SPACE: "[.,]", ",": "[.]", "[.]": ","}  # By the thousands' mark.


def is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[+\-−]?[\d.,]*\d[.,]?([eE][+-]?\d+)?", cell))


def has_numbers(cells: list[str]) -> bool:
    """Whether a row has the numbers of two points, which no header has."""
    return sum(map(is_number, cells)) >= NUMBERS_OF_A_TRIP


def may_be_group(text: str, mark: str) -> str:
    """Whether a number's one ``mark`` may set off thousands as well as decimals: 1,200."""
    return f"regexp_full_match({text}, '{_LEADING_GROUP}[{mark}]\\d{{3}}')"


def shows_groups(text: str, mark: str) -> str:
    """Whether a cell is a number in which ``mark`` can only set off thousands: 2,500.25."""
    group = f"[{mark}]\\d{{3}}"
    number = f"{_LEADING_GROUP}({group})+({group}|[{_OTHER_MARK[mark]}]\\d+)"
    return f"regexp_full_match({text}, '{number}')"


def shows_decimal(text: str, mark: str) -> str:
    """Whether a cell is a number in which ``mark`` can only set off decimals: 2,5."""
    whole_part = f"[+-]?(\\d|[{_OTHER_MARK[mark]}]|{_GROUP_SPACE})*"
    number = literal(f"{whole_part}[{mark}]\\d+([eE][+-]?\\d+)?")
    return f"(regexp_full_match({text}, {number}) AND NOT {may_be_group(text, mark)})"


def without_groups(text: str) -> str:
    """The text without its marks between thousands, where they can be nothing else."""
    # Most numbers need no change, and with one mark alone they may be decimals.
    cases = [f"WHEN regexp_full_match({text}, '[+-]?\\d*[.,]?\\d*') THEN {text}"]
    for mark, decimal in _DECIMAL_MARK_BESIDE.items():
        grouped = literal(f"{_LEADING_GROUP}({mark}\\d{{3}})+({decimal}\\d+)?")
        cases.append(
            f"WHEN regexp_full_match({text}, {grouped}) "
            f"THEN regexp_replace({text}, {literal(mark)}, '', 'g')"
        )
    return f"CASE {' '.join(cases)} ELSE {text} END"
