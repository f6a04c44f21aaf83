"""Puts the times of a trip table and of its fleet on one scale, in minutes."""

import datetime
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from mfsolver.errors import InputError
from mfsolver.io.tables import time_notations as notations
from mfsolver.io.tables.table import Table
from mfsolver.io.tables.time_notations import HOW_TO_WRITE_A_MOMENT, HOW_TO_WRITE_DAYS
from mfsolver.model.arrays import Bools, Floats

DAY = 24 * 60


class Windows(NamedTuple):
    """For each row of a table, in minutes."""

    earliest: Floats
    latest: Floats

    @classmethod
    def open_where_missing(cls, earliest: Floats, latest: Floats) -> "Windows":
        return cls(
            np.where(np.isnan(earliest), -np.inf, earliest),
            np.where(np.isnan(latest), np.inf, latest),
        )


class _Kind(Enum):
    NUMBER = auto()
    TIME_OF_DAY = auto()
    DATE = auto()


class _TimeColumn(NamedTuple):
    """Times of day count from their own midnight, and dates from the clock's zero."""

    position: int
    kind: _Kind
    minutes: Floats


class Clock:
    """Reads the times of a trip table, and then of its fleet, onto one scale.

    Parameters
    ----------
    is_in_minutes
        Whether bare numbers must be minutes, as on the globe. Otherwise they may be in any unit.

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
        self.zero: datetime.datetime | None = None
        self.has_clock_times = False
        self.has_undated_times = False
        self._is_in_minutes = is_in_minutes
        self._has_times_of_day = False
        self._has_bare_minutes = False
        self._has_several_offsets = False
        self._doubt: InputError | None = None  # About numbers, should clock times turn up.

    def read(
        self, table: Table, column_of: dict[str, int], roles: Sequence[str], date_role: str
    ) -> dict[str, Floats]:
        """Each role's minutes, NaN where a time or its whole column is missing.

        A time of day is on the day of its row: in the column of ``date_role``, or else of another
        time. That role is taken out of ``column_of`` if the times have no need of it.
        """
        found = {role: self._column(table, column_of[role]) for role in roles if role in column_of}
        given = [column for column in found.values() if not np.isnan(column.minutes).all()]
        dated = [column for column in given if column.kind is _Kind.DATE]
        of_day = [column for column in given if column.kind is _Kind.TIME_OF_DAY]
        self._has_times_of_day |= bool(of_day)
        self.has_clock_times |= bool(dated or of_day)
        if self._doubt is not None and self.has_clock_times:
            raise self._doubt

        days = None
        if date_role in column_of and of_day:
            days = self._days(table, column_of[date_role], is_needed=~np.isnan(_first(of_day)))
        elif date_role in column_of and given and not dated:
            _refuse_days_beside_numbers(table, column_of[date_role])
        if days is None:
            column_of.pop(date_role, None)
            if dated:
                days = np.nan_to_num(_first(dated) // DAY * DAY)

        if of_day and days is None:
            self.has_undated_times = True
        elif of_day and self._has_several_offsets:
            remedy = "is ambiguous: the clocks change among the dates. Give it its date and offset"
            table.refuse_any(of_day[0].position, remedy)
        minutes = dict.fromkeys(roles, np.broadcast_to(np.nan, table.num_rows))
        for role, column in found.items():
            minutes[role] = column.minutes
            if column.kind is _Kind.TIME_OF_DAY and days is not None:
                minutes[role] = column.minutes + days
        return minutes

    def notes(self) -> list[str]:
        """What was assumed about all the times that have been read."""
        notes = []
        if self._has_bare_minutes:
            notes.append("Times that are bare numbers are minutes, so 845 is 14:05.")
        if self.zero is None:
            return notes
        notes.append(f"Times are in minutes since {self.zero}.")
        if self._has_times_of_day and self.zero.tzinfo:
            notes.append(f"Times of day are in the dates' own zone, {self.zero.tzinfo}.")
        return notes

    def _column(self, table: Table, column: int) -> _TimeColumn:
        table.clear_missing(column)
        if notations.are_numbers(table, column):
            return self._from_numbers(table, column)
        if notations.are_times_of_day(table, column):
            return _TimeColumn(column, _Kind.TIME_OF_DAY, notations.minutes_of_day(table, column))
        seconds = notations.seconds_of_moments(table, column)
        zone = notations.zone_of(table, column, row=int(np.nanargmin(seconds)))
        if zone is not None and notations.has_several_offsets(table, column):
            self._has_several_offsets = True
        return self._from_dates(table, column, seconds, zone)

    def _from_numbers(self, table: Table, column: int) -> _TimeColumn:
        values = table.numbers(column)
        known = values[~np.isnan(values)]
        if not len(known):
            return _TimeColumn(column, _Kind.NUMBER, values)
        notations.refuse_disguised_dates(table, column, known)
        row, largest = int(np.nanargmax(values)), float(known.max())
        if self._is_in_minutes:
            ticks_per_second = notations.unix_ticks_per_second(known)
            if ticks_per_second is not None:
                return self._from_dates(table, column, values / ticks_per_second, datetime.UTC)
            if largest > notations.FIRST_UNIX_SECOND:
                remedy = "is too large for minutes, and not all of the column is Unix time"
                raise table.fault(row, column, largest, f"{remedy}. {HOW_TO_WRITE_A_MOMENT}")
            notations.refuse_disguised_hours(table, column, known)
            self._has_bare_minutes = True
        if notations.may_be_no_minutes(known):
            remedy = "is ambiguous beside dates or times of day: it may not be minutes"
            self._doubt = table.fault(row, column, largest, f"{remedy}. Write it like the others")
        return _TimeColumn(column, _Kind.NUMBER, values)

    def _from_dates(
        self, table: Table, column: int, seconds: Floats, zone: datetime.tzinfo | None
    ) -> _TimeColumn:
        """``seconds`` count from 1970, and dates without a ``zone`` count as UTC."""
        if self.zero is None:
            self.zero = _midnight(seconds, zone)
        elif (zone is None) != (self.zero.tzinfo is None):
            table.refuse_any(column, "must have a UTC offset exactly if the other times do")
        zero = self.zero.replace(tzinfo=self.zero.tzinfo or datetime.UTC)
        return _TimeColumn(column, _Kind.DATE, (seconds - zero.timestamp()) / 60)

    def _days(self, table: Table, column: int, is_needed: Bools) -> Floats | None:
        """The minutes at which each row's day begins, or ``None`` if the column does not matter."""
        try:
            seconds = notations.seconds_of_days(table, column)
        except InputError:
            if notations.has_several_values(table, column):
                raise
            return None  # All rows are on one day, whichever that is.
        if np.isnan(seconds).all():
            return None
        is_lacking = np.isnan(seconds) & is_needed
        if is_lacking.any():
            row = int(is_lacking.argmax())
            raise table.fault(row, column, "", "is empty. Give the time's date")
        if self.zero is None:
            self.zero = _midnight(seconds, None)
        # A day is in the zone of the other dates, so the offset plays no part.
        return (seconds - self.zero.replace(tzinfo=datetime.UTC).timestamp()) / 60


def overnight(
    table: Table, column: int, starts: Floats, ends: Floats, noun: str, notes: list[str]
) -> Floats:
    """The ``ends`` read from ``column``. A time of day before its start is on the next day."""
    is_early = ends < starts
    if not is_early.any() or not notations.are_times_of_day(table, column):
        return ends
    notes.append(
        f"A {noun} that ends before it starts ends on the next day: "
        f"{is_early.sum():,} in all, the first in row {is_early.argmax() + 1}."
    )
    return np.where(is_early, ends + DAY, ends)


def require_order(table: Table, column: int, starts: Floats, ends: Floats, noun: str) -> None:
    is_early = ends < starts
    if is_early.any():
        remedy = f"ends the {noun} before it starts. Mend the row's times"
        table.refuse_rows(is_early, column, table.texts(column), remedy)


def _first(columns: Sequence[_TimeColumn]) -> Floats:
    """Each row's least time, or NaN if it has none."""
    return np.fmin.reduce([column.minutes for column in columns])


def _refuse_days_beside_numbers(table: Table, date: int) -> None:
    if notations.has_several_values(table, date):
        remedy = "is ambiguous: the times are numbers, which may or may not hold it"
        table.refuse_any(date, f"{remedy}. {HOW_TO_WRITE_DAYS}")


def _midnight(seconds: Floats, zone: datetime.tzinfo | None) -> datetime.datetime:
    first = datetime.datetime.fromtimestamp(float(np.nanmin(seconds)), zone or datetime.UTC)
    return datetime.datetime.combine(first.date(), datetime.time(), zone)
