"""Reads a table's times as minutes: numbers, times of day, or dates as people spell them."""

import datetime
import re
from collections.abc import Mapping
from enum import Enum, auto

import numpy as np

from mfsolver.errors import InputError
from mfsolver.io.tables.table import Table
from mfsolver.model.arrays import Bools, Floats

DAY = 24 * 60

_TWELVE_HOURS = ("%I:%M:%S %p", "%I:%M %p", "%I:%M:%S%p", "%I:%M%p", "%I %p", "%I%p")
_HOURS = ("%H:%M:%S", "%H:%M", "%H:%M:%S.%f", "%I:%M:%S %p", "%I:%M %p")
_DAYS = {
    "month first": ("%m/%d/%y", "%m/%d/%Y", "%m-%d-%Y"),
    "day first": ("%d/%m/%y", "%d/%m/%Y", "%d-%m-%Y"),
    "plain": ("%d.%m.%y", "%d.%m.%Y", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%d %B %Y", "%B %d, %Y"),
}
_ZONE = r":\d\d(?:\.\d+)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)$"
_SERIALS = (36_526, 55_000)  # How spreadsheets store the days from 2000 to 2050.
_UNIX_SECONDS = (5e8, 5e9)  # From 1985 to 2128.
_NO_NUMBER = r"(?i)\d[-/:. ]\w+[-/. ]\d|:|\d ?[ap]m$"
_TIME_OF_DAY = r"(?i)(\d+ days?,? )?\d{1,3}(:\d\d?){1,2}(\.\d+)?|\d+ days?|\d\d?(:\d\d){0,2} ?[ap]m"
_PACKED_DATE = r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])([0-2]\d([0-5]\d){0,2})?(\.0)?"
_REMEDY = "Write it like 2024-03-31 08:30"
_NO_COLON = "is ambiguous: it may be a time of day without its colon. Write it like 08:30"
_NO_COINCIDENCE = 12  # So many different minutes all end in 00 to 59 one time in 500.
_NO_DATE = "Write dates like 2024-03-31 and times like 08:30, or leave the column out"


class _Kind(Enum):
    NUMBER = auto()
    TIME_OF_DAY = auto()
    DATE = auto()


class Clock:
    """Reads the times of a trip table, and then of its fleet, onto one scale.

    Attributes
    ----------
    zero
        Where dates count from: the midnight before the first column's first date.
    has_clock_times
        Whether there were dates or times of day, which make every time a number of minutes.
    has_undated_times
        Whether some times of day had no date, and so were put on the first day.
    """

    def __init__(self, is_in_minutes: bool) -> None:
        self._is_in_minutes = is_in_minutes
        self._has_times_of_day = False
        self._doubt: InputError | None = None  # About numbers, should clock times turn up.
        self.zero: datetime.datetime | None = None
        self.has_clock_times = self.has_undated_times = False
        self._has_bare_minutes = self._has_several_offsets = False

    def read(
        self, table: Table, columns: Mapping[str, int], date: int | None
    ) -> tuple[dict[str, Floats], bool]:
        """Each role's minutes, NaN where a time is missing, and whether ``date`` was used.

        A time of day is on the day of its row: in the column ``date``, or else of another time.
        """
        kinds, times = {}, {}
        for role, column in columns.items():
            kinds[role], times[role] = self._column(table, column)
        given = [role for role in columns if not np.isnan(times[role]).all()]
        dated = [times[role] for role in given if kinds[role] is _Kind.DATE]
        of_day = [role for role in given if kinds[role] is _Kind.TIME_OF_DAY]
        self._has_times_of_day |= bool(of_day)
        self.has_clock_times |= bool(dated or of_day)
        if self._doubt and self.has_clock_times:
            raise self._doubt
        days = None
        if date is not None and of_day:
            is_needed = ~np.isnan(np.fmin.reduce([times[role] for role in of_day]))
            days = self._days(table, date, is_needed)
        elif date is not None and given and not dated and varies(table, date):
            remedy = (
                f"is ambiguous: the times are numbers, which may or may not hold it. {_NO_DATE}"
            )
            table.refuse(date, f"c{date} IS NOT NULL", remedy)
        uses_date = days is not None
        if days is None and dated:
            days = np.nan_to_num(np.fmin.reduce(dated) // DAY * DAY)
        if of_day and days is not None and self._has_several_offsets:
            remedy = "is ambiguous: the clocks change among the dates. Give it its date and offset"
            table.refuse(columns[of_day[0]], f"c{columns[of_day[0]]} IS NOT NULL", remedy)
        self.has_undated_times |= bool(of_day) and days is None
        if days is not None:
            times |= {role: times[role] + days for role in of_day}
        return times, uses_date

    def notes(self) -> list[str]:
        notes = []
        if self._has_bare_minutes:
            notes.append("Times that are bare numbers are minutes, so 845 is 14:05.")
        if self.zero is None:
            return notes
        notes.append(f"Times are in minutes since {self.zero}.")
        if self._has_times_of_day and self.zero.tzinfo:
            notes.append(f"Times of day are in the dates' own zone, {self.zero.tzinfo}.")
        return notes

    def _column(self, table: Table, column: int) -> tuple[_Kind, Floats]:
        table.clear_missing(column)
        text = _text(column)
        if not table.has(f"regexp_matches({text}, '{_NO_NUMBER}')"):
            return self._from_numbers(table, column)
        if is_time_of_day(table, column):
            # As an interval, since hours past 24 are usual in timetables.
            seconds = (
                f"CASE WHEN regexp_matches({text}, '(?i)m$') "
                f"THEN epoch(try_strptime({text}, {list(_TWELVE_HOURS)})::TIME) "
                f"ELSE epoch(try_cast(replace({text}, ',', '') AS INTERVAL)) END"
            )
            minutes = table.fetch(f"coalesce({seconds} / 60, 'nan'::DOUBLE)")
            if np.isnan(minutes).any():
                remedy = "is no time of day. Write it like 08:30"
                table.refuse(column, f"{text} IS NOT NULL AND {seconds} IS NULL", remedy)
            return _Kind.TIME_OF_DAY, minutes
        seconds_since_1970 = _seconds(table, column, text, f"is no date and time. {_REMEDY}")
        zone = _zone(table, column, int(np.nanargmin(seconds_since_1970)))
        if zone is not None:
            offsets = f"count(DISTINCT regexp_extract({text}, '{_ZONE}', 1))"
            self._has_several_offsets |= table.value(offsets) > 1
        return _Kind.DATE, self._since_zero(table, column, seconds_since_1970, zone)

    def _from_numbers(self, table: Table, column: int) -> tuple[_Kind, Floats]:
        values = table.numbers(column)
        known = values[~np.isnan(values)]
        if not len(known):
            return _Kind.NUMBER, values
        _refuse_disguised_dates(table, column, known)
        low, high = _UNIX_SECONDS
        for per_second in (1, 1e3, 1e6, 1e9) if self._is_in_minutes else ():
            if known.min() / per_second > low and known.max() / per_second < high:
                seconds = values / per_second
                return _Kind.DATE, self._since_zero(table, column, seconds, datetime.UTC)
        row, largest = int(np.nanargmax(values)), float(known.max())
        if largest > low and self._is_in_minutes:
            remedy = "is too large for minutes, and not all of the column is Unix time"
            raise table.fault(row, column, largest, f"{remedy}. {_REMEDY}")
        if self._is_in_minutes:
            _refuse_disguised_hours(table, column, known)
            self._has_bare_minutes = True
        are_whole_hours = not (known % 60).any() and (known % 100).any()  # Such as 1440.
        if largest > low or 0 < largest <= 24 or (_may_lack_colons(known) and not are_whole_hours):
            remedy = "is ambiguous beside dates or times of day: it may not be minutes"
            self._doubt = table.fault(row, column, largest, f"{remedy}. Write it like the others")
        return _Kind.NUMBER, values

    def _days(self, table: Table, column: int, is_needed: Bools) -> Floats | None:
        """The minutes at which each row's day begins, or ``None`` if the column does not matter."""
        day = f"regexp_replace({_text(column)}, '[ T]\\d\\d?:\\d\\d.*', '')"
        day = f"regexp_replace({day}, '^(\\d{{4}})(\\d\\d)(\\d\\d)$', '\\1-\\2-\\3')"
        try:
            seconds = _seconds(table, column, f"({day} || ' 00:00:00')", f"is no date. {_NO_DATE}")
        except InputError:
            if varies(table, column):
                raise
            return None  # All rows are on one day, whichever that is.
        if np.isnan(seconds).all():
            return None
        if (is_lacking := np.isnan(seconds) & is_needed).any():
            raise table.fault(
                int(is_lacking.argmax()), column, "", "is empty. Give the time's date"
            )
        if self.zero is None:
            self.zero = _midnight(seconds, None)
        return (seconds - self.zero.replace(tzinfo=datetime.UTC).timestamp()) / 60

    def _since_zero(
        self, table: Table, column: int, seconds: Floats, zone: datetime.tzinfo | None
    ) -> Floats:
        if self.zero is None:
            self.zero = _midnight(seconds, zone)
        elif (zone is None) != (self.zero.tzinfo is None):
            remedy = "must have a UTC offset exactly if the other times do"
            table.refuse(column, f"c{column} IS NOT NULL", remedy)
        return (
            seconds - self.zero.replace(tzinfo=self.zero.tzinfo or datetime.UTC).timestamp()
        ) / 60


def is_time_of_day(table: Table, column: int) -> bool:
    """Whether every cell that is not empty looks like one."""
    return not table.has(f"NOT regexp_full_match({_text(column)}, '{_TIME_OF_DAY}')")


def overnight(
    table: Table, column: int, starts: Floats, ends: Floats, noun: str, notes: list[str]
) -> Floats:
    """The ``ends`` read from ``column``. A time of day before its start is on the next day."""
    is_early = ends < starts
    if not is_early.any() or not is_time_of_day(table, column):
        return ends
    notes.append(
        f"A {noun} that ends before it starts ends on the next day: "
        f"{is_early.sum():,} in all, the first in row {is_early.argmax() + 1}."
    )
    return np.where(is_early, ends + DAY, ends)


def require_order(table: Table, column: int, starts: Floats, ends: Floats, noun: str) -> None:
    if (is_early := ends < starts).any():
        row = int(is_early.argmax())
        remedy = f"ends the {noun} before it starts. Mend the row's times"
        raise table.fault(row, column, table.texts(column)[row], remedy)


def varies(table: Table, column: int) -> bool:
    return table.value(f"count(DISTINCT {_text(column)})") > 1


def _text(column: int) -> str:
    return f"nullif(trim(c{column}::VARCHAR), '')"


def _midnight(seconds: Floats, zone: datetime.tzinfo | None) -> datetime.datetime:
    first = datetime.datetime.fromtimestamp(float(np.nanmin(seconds)), zone or datetime.UTC)
    return datetime.datetime.combine(first.date(), datetime.time(), zone)


def _refuse_disguised_dates(table: Table, column: int, known: Floats) -> None:
    """Refuses numbers that are likely to be dates or times of day in another notation."""
    text, low, high = _text(column), known.min(), known.max()
    notation = None
    if _SERIALS[0] < low and high < min(low + 400, _SERIALS[1]) and (known % 1).any():
        notation = "a spreadsheet's day number"
    elif low > 1e7 and not table.has(f"NOT regexp_full_match({text}, '{_PACKED_DATE}')"):
        notation = "a date without its separators"
    if notation:
        remedy = f"is ambiguous: it may be {notation}. {_REMEDY}"
        table.refuse(column, f"{text} IS NOT NULL", remedy)
    if _may_lack_colons(known):
        table.refuse(column, f"regexp_full_match({text}, '0[1-9]\\d\\d')", _NO_COLON)


def _refuse_disguised_hours(table: Table, column: int, known: Floats) -> None:
    """Refuses would-be minutes that all read as times of day, like 8.30 or 845."""
    text = _text(column)
    has_points = not table.has(f"NOT regexp_full_match({text}, '[012]?\\d[.,][0-5]\\d')")
    if has_points or (_may_lack_colons(known) and len(np.unique(known)) >= _NO_COINCIDENCE):
        table.refuse(column, f"{text} IS NOT NULL", _NO_COLON)


def _may_lack_colons(known: Floats) -> bool:
    return bool(100 <= known.max() <= 2400 and ((known % 100 < 60) & (known % 1 == 0)).all())


def _zone(table: Table, column: int, row: int) -> datetime.tzinfo | None:
    """The offset from UTC in ``row``. All rows must have one, or none."""
    text = _text(column)
    if not table.has(f"regexp_matches({text}, '{_ZONE}')"):
        return None
    remedy = "is ambiguous: other rows have a UTC offset. Give it one too"
    table.refuse(column, f"NOT regexp_matches({text}, '{_ZONE}')", remedy)
    spelt = re.findall(_ZONE, str(table.cell(row, column)).strip())[0]
    hours, minutes = [*map(int, re.findall(r"\d\d", spelt)), 0, 0][:2]
    offset = datetime.timedelta(hours=hours % 24, minutes=minutes % 60)
    return datetime.timezone(-offset if spelt.startswith("-") else offset)


def _seconds(table: Table, column: int, text: str, complaint: str) -> Floats:
    """Since 1970, by the one spelling of the day that fits all rows."""
    # A plain timestamp drops an offset, and a zoned one would use the machine's zone without one.
    zoned = f"CASE WHEN regexp_matches({text}, '{_ZONE}') THEN {text} ELSE {text} || '+00' END"
    full = f"regexp_replace({zoned}, '([ T]\\d\\d?:\\d\\d)( ?[-+Z])', '\\1:00\\2')"
    year_first = f"regexp_matches({text}, '^\\d{{4}}')"
    iso = f"CASE WHEN {year_first} THEN epoch(try_cast({full} AS TIMESTAMPTZ)) END"
    readings = [iso]
    if table.value(f"count({iso}) < count({text})"):
        readings = []
        for order in ("month first", "day first"):
            days = (*_DAYS[order], *_DAYS["plain"])
            formats = [f"{day} {hour}" for hour in _HOURS for day in days]
            formats += [f"%Y-%m-%d {hour}" for hour in _TWELVE_HOURS]
            readings.append(f"coalesce({iso}, epoch(try_strptime({text}, {formats})))")
    seconds = [table.fetch(f"coalesce({reading}, 'nan'::DOUBLE)") for reading in readings]
    gaps = [np.isnan(one).sum() for one in seconds]
    best = int(np.argmin(gaps))
    if gaps[best] > table.value(f"count(*) - count({text})"):
        table.refuse(column, f"{text} IS NOT NULL AND {readings[best]} IS NULL", complaint)
    if gaps[1:] == gaps[:1]:
        remedy = f"is ambiguous: the day or the month may come first. {_REMEDY}"
        table.refuse(column, f"{readings[0]} <> {readings[1]}", remedy)
    return seconds[best]
