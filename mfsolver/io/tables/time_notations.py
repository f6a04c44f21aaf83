"""Reads one column of times as people spell them, and refuses numbers that may be other times."""

import datetime
import re

import numpy as np

from mfsolver.io.tables.table import Table
from mfsolver.model.arrays import Floats

HOW_TO_WRITE_A_MOMENT = "Write it like 2024-03-31 08:30"
HOW_TO_WRITE_DAYS = "Write dates like 2024-03-31 and times like 08:30, or leave the column out"
_NO_COLON = "is ambiguous: it may be a time of day without its colon. Write it like 08:30"

# Formats for strptime.
_TWELVE_HOURS = ("%I:%M:%S %p", "%I:%M %p", "%I:%M:%S%p", "%I:%M%p", "%I %p", "%I%p")
_HOURS = ("%H:%M:%S", "%H:%M", "%H:%M:%S.%f", "%I:%M:%S %p", "%I:%M %p")
_MONTH_FIRST = ("%m/%d/%y", "%m/%d/%Y", "%m-%d-%Y")
_DAY_FIRST = ("%d/%m/%y", "%d/%m/%Y", "%d-%m-%Y")
_CLEAR_DAYS = ("%d.%m.%y", "%d.%m.%Y", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%d %B %Y", "%B %d, %Y")

# Patterns for a cell.
_ZONE = r":\d\d(?:\.\d+)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)$"
_NO_NUMBER = r"(?i)\d[-/:. ]\w+[-/. ]\d|:|\d ?[ap]m$"
_TIME_OF_DAY = r"(?i)(\d+ days?,? )?\d{1,3}(:\d\d?){1,2}(\.\d+)?|\d+ days?|\d\d?(:\d\d){0,2} ?[ap]m"
_PACKED_DATE = r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])([0-2]\d([0-5]\d){0,2})?(\.0)?"
_HOURS_WITH_POINT = r"[012]?\d[.,][0-5]\d"  # 8.30
_HOURS_WITH_ZERO = r"0[1-9]\d\d"  # 0830

# Numbers between these are taken for Unix time, in seconds or in a finer unit.
FIRST_UNIX_SECOND = 5e8  # In 1985.
_LAST_UNIX_SECOND = 5e9  # In 2128.
_UNIX_TICKS_PER_SECOND = (1, 1e3, 1e6, 1e9)

# Spreadsheets store a moment as a number of days, with a fraction.
_FIRST_SERIAL_DAY = 36_526  # In 2000.
_LAST_SERIAL_DAY = 55_000  # In 2050.
_MOST_SERIAL_DAYS = 400  # A table of trips spans about a year at most. A rule of thumb.

_LEAST_PACKED_DATE = 1e7  # 20240331 has eight digits.
_NO_COINCIDENCE = 12  # So many different minutes all end in 00 to 59 one time in 500.


def are_numbers(table: Table, column: int) -> bool:
    """Whether no cell looks like a date or a time of day."""
    return not table.has(f"regexp_matches({_text(column)}, '{_NO_NUMBER}')")


def are_times_of_day(table: Table, column: int) -> bool:
    return _all_match(table, column, _TIME_OF_DAY)


def has_several_values(table: Table, column: int) -> bool:
    return table.value(f"count(DISTINCT {_text(column)})") > 1


def has_several_offsets(table: Table, column: int) -> bool:
    return table.value(f"count(DISTINCT regexp_extract({_text(column)}, '{_ZONE}', 1))") > 1


def minutes_of_day(table: Table, column: int) -> Floats:
    """Since midnight, and NaN for an empty cell."""
    text = _text(column)
    # As an interval, since hours past 24 are usual in timetables.
    seconds = (
        f"CASE WHEN regexp_matches({text}, '(?i)m$') "
        f"THEN epoch(try_strptime({text}, {list(_TWELVE_HOURS)})::TIME) "
        f"ELSE epoch(try_cast(replace({text}, ',', '') AS INTERVAL)) END"
    )
    minutes = table.fetch_floats(f"{seconds} / 60")
    if np.isnan(minutes).any():
        remedy = "is no time of day. Write it like 08:30"
        table.refuse(column, f"{text} IS NOT NULL AND {seconds} IS NULL", remedy)
    return minutes


def seconds_of_moments(table: Table, column: int) -> Floats:
    """Since 1970, for dates with a time. One without an offset counts as UTC."""
    return _seconds(table, column, _text(column), f"is no date and time. {HOW_TO_WRITE_A_MOMENT}")


def seconds_of_days(table: Table, column: int) -> Floats:
    """From 1970 to the midnight in UTC with which each date begins. Its time is ignored."""
    day = f"regexp_replace({_text(column)}, '[ T]\\d\\d?:\\d\\d.*', '')"
    with_hyphens = f"regexp_replace({day}, '^(\\d{{4}})(\\d\\d)(\\d\\d)$', '\\1-\\2-\\3')"
    midnight = f"({with_hyphens} || ' 00:00:00')"
    return _seconds(table, column, midnight, f"is no date. {HOW_TO_WRITE_DAYS}")


def zone_of(table: Table, column: int, row: int) -> datetime.tzinfo | None:
    """The offset from UTC in ``row``. All rows must have one, or none."""
    text = _text(column)
    if not table.has(f"regexp_matches({text}, '{_ZONE}')"):
        return None
    remedy = "is ambiguous: other rows have a UTC offset. Give it one too"
    table.refuse(column, f"NOT regexp_matches({text}, '{_ZONE}')", remedy)
    spelt = re.findall(_ZONE, str(table.cell(row, column)).strip())[0]
    digits = re.sub(r"\D", "", spelt).ljust(4, "0")  # Z is 0000, and +02 is 0200.
    offset = datetime.timedelta(hours=int(digits[:2]) % 24, minutes=int(digits[2:]) % 60)
    return datetime.timezone(-offset if spelt.startswith("-") else offset)


def unix_ticks_per_second(known: Floats) -> float | None:
    """The unit in which all these numbers are Unix time, if there is one."""
    for ticks in _UNIX_TICKS_PER_SECOND:
        if known.min() / ticks > FIRST_UNIX_SECOND and known.max() / ticks < _LAST_UNIX_SECOND:
            return ticks
    return None


def refuse_disguised_dates(table: Table, column: int, known: Floats) -> None:
    """Refuses numbers that are likely to be dates or times of day in another notation.

    ``known`` are the column's numbers, without those that are missing.
    """
    low, high = known.min(), known.max()
    may_be_serial_days = (
        low > _FIRST_SERIAL_DAY
        and high < min(low + _MOST_SERIAL_DAYS, _LAST_SERIAL_DAY)
        and (known % 1).any()
    )
    if may_be_serial_days:
        _refuse_as(table, column, "a spreadsheet's day number")
    if low > _LEAST_PACKED_DATE and _all_match(table, column, _PACKED_DATE):
        _refuse_as(table, column, "a date without its separators")
    if _may_lack_colons(known):
        table.refuse(column, f"regexp_full_match({_text(column)}, '{_HOURS_WITH_ZERO}')", _NO_COLON)


def refuse_disguised_hours(table: Table, column: int, known: Floats) -> None:
    """Refuses would-be minutes that all read as times of day, like 8.30 or 845."""
    lack_colons = _may_lack_colons(known) and len(np.unique(known)) >= _NO_COINCIDENCE
    if lack_colons or _all_match(table, column, _HOURS_WITH_POINT):
        table.refuse(column, f"{_text(column)} IS NOT NULL", _NO_COLON)


def may_be_no_minutes(known: Floats) -> bool:
    """Whether numbers may as well be Unix time, hours, or times of day without their colons."""
    if known.max() > FIRST_UNIX_SECOND or 0 < known.max() <= 24:
        return True
    are_whole_hours = not (known % 60).any() and (known % 100).any()  # Such as 1440.
    return _may_lack_colons(known) and not are_whole_hours


def _text(column: int) -> str:
    """SQL for the column as text, and NULL where it is blank."""
    return f"nullif(trim(c{column}::VARCHAR), '')"


def _all_match(table: Table, column: int, pattern: str) -> bool:
    """Whether every cell that is not empty does."""
    return not table.has(f"NOT regexp_full_match({_text(column)}, '{pattern}')")


def _refuse_as(table: Table, column: int, notation: str) -> None:
    remedy = f"is ambiguous: it may be {notation}. {HOW_TO_WRITE_A_MOMENT}"
    table.refuse(column, f"{_text(column)} IS NOT NULL", remedy)


def _may_lack_colons(known: Floats) -> bool:
    """Whether all of the numbers read as hours and minutes, up to 2400."""
    return bool(100 <= known.max() <= 2400 and ((known % 100 < 60) & (known % 1 == 0)).all())


def _seconds(table: Table, column: int, text: str, complaint: str) -> Floats:
    """Since 1970, by the one spelling of the day that fits all rows. ``text`` is SQL."""
    iso = _iso_seconds(text)
    if not table.value(f"count({iso}) < count({text})"):
        return table.fetch_floats(iso)

    month_first = f"coalesce({iso}, {_spelt_seconds(text, _MONTH_FIRST)})"
    day_first = f"coalesce({iso}, {_spelt_seconds(text, _DAY_FIRST)})"
    seconds = {reading: table.fetch_floats(reading) for reading in (month_first, day_first)}
    num_gaps = {reading: np.isnan(values).sum() for reading, values in seconds.items()}
    best = day_first if num_gaps[day_first] < num_gaps[month_first] else month_first
    num_empty = table.value(f"count(*) - count({text})")
    if num_gaps[best] > num_empty:
        table.refuse(column, f"{text} IS NOT NULL AND {best} IS NULL", complaint)
    if num_gaps[day_first] == num_gaps[month_first]:
        remedy = f"is ambiguous: the day or the month may come first. {HOW_TO_WRITE_A_MOMENT}"
        table.refuse(column, f"{month_first} <> {day_first}", remedy)
    return seconds[best]


def _iso_seconds(text: str) -> str:
    """SQL for the seconds since 1970 of a moment in ISO 8601, and NULL for any other text."""
    # A plain timestamp drops an offset, and a zoned one would use the machine's zone without one.
    zoned = f"CASE WHEN regexp_matches({text}, '{_ZONE}') THEN {text} ELSE {text} || '+00' END"
    with_seconds = f"regexp_replace({zoned}, '([ T]\\d\\d?:\\d\\d)( ?[-+Z])', '\\1:00\\2')"
    is_year_first = f"regexp_matches({text}, '^\\d{{4}}')"
    return f"CASE WHEN {is_year_first} THEN epoch(try_cast({with_seconds} AS TIMESTAMPTZ)) END"


def _spelt_seconds(text: str, unclear_days: tuple[str, ...]) -> str:
    """Likewise for the other spellings, given how to read those like 01/02/2024."""
    formats = [f"{day} {hour}" for hour in _HOURS for day in (*unclear_days, *_CLEAR_DAYS)]
    formats += [f"%Y-%m-%d {hour}" for hour in _TWELVE_HOURS]
    return f"epoch(try_strptime({text}, {formats}))"
