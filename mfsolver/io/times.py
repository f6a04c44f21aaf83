"""Reads a table's times as minutes: numbers, times of day, or dates as people spell them."""

import datetime
import re

import numpy as np

from mfsolver.io.table import Table
from mfsolver.model.arrays import Floats

_HOURS = ("%H:%M:%S", "%H:%M", "%H:%M:%S.%f", "%I:%M:%S %p", "%I:%M %p")
_DAYS = {
    "month first": ("%m/%d/%y", "%m/%d/%Y", "%m-%d-%Y"),
    "day first": ("%d/%m/%y", "%d/%m/%Y", "%d-%m-%Y"),
    "plain": ("%d.%m.%y", "%d.%m.%Y", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%d %B %Y", "%B %d, %Y"),
}
_ZONE = r":\d\d(?:\.\d+)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)$"
_SERIALS = (36_526, 55_000)  # How spreadsheets store the days from 2000 to 2050.
_REMEDY = "Write it like 2024-03-31 08:30"


class Clock:
    """Dates count from ``zero``: the midnight before the first column's first date."""

    def __init__(self, is_in_minutes: bool) -> None:
        self._is_in_minutes = is_in_minutes
        self.zero: datetime.datetime | None = None

    def minutes(self, table: Table, column: int) -> Floats:
        """NaN where a time is missing."""
        text = f"nullif(trim(c{column}::VARCHAR), '')"
        if not table.value(f"count_if(regexp_matches({text}, '\\d[-/:. ]\\w+[-/. ]\\d|:'))"):
            return self._from_numbers(table, column)
        of_day = f"epoch(try_strptime({text}, {list(_HOURS)})::TIME)"
        if table.value(f"count({of_day}) = count({text})"):
            return table.fetch(f"coalesce({of_day} / 60, 'nan'::DOUBLE)")
        zone = _zone(table, column, text)
        return self._since_zero(table, column, _seconds(table, column, text), zone)

    def _from_numbers(self, table: Table, column: int) -> Floats:
        values = table.numbers(column)
        known = values[~np.isnan(values)]
        if not len(known):
            return values
        if (
            _SERIALS[0] < known.min()
            and known.max() < min(known.min() + 400, _SERIALS[1])
            and (known % 1).any()
        ):
            remedy = f"is ambiguous: it may be a spreadsheet's day number. {_REMEDY}"
            table.refuse(column, f"c{column} IS NOT NULL", remedy)
        for per_second in (1, 1e3, 1e6, 1e9) if self._is_in_minutes else ():
            if known.min() / per_second > 5e8 and known.max() / per_second < 5e9:  # Unix time.
                return self._since_zero(table, column, values / per_second, datetime.UTC)
        return values

    def _since_zero(
        self, table: Table, column: int, seconds: Floats, zone: datetime.tzinfo | None
    ) -> Floats:
        if self.zero is None:
            first = datetime.datetime.fromtimestamp(float(np.nanmin(seconds)), zone or datetime.UTC)
            self.zero = datetime.datetime.combine(first.date(), datetime.time(), zone)
        elif (zone is None) != (self.zero.tzinfo is None):
            remedy = "must have a UTC offset exactly if the other times do"
            table.refuse(column, f"c{column} IS NOT NULL", remedy)
        return (
            seconds - self.zero.replace(tzinfo=self.zero.tzinfo or datetime.UTC).timestamp()
        ) / 60


def _zone(table: Table, column: int, text: str) -> datetime.tzinfo | None:
    """The first offset from UTC. All rows must have one, or none."""
    spelt = f"nullif(regexp_extract({text}, '{_ZONE}', 1), '')"
    if (
        first := table.value(f"first({spelt} ORDER BY rowid) FILTER ({spelt} IS NOT NULL)")
    ) is None:
        return None
    remedy = "is ambiguous: other rows have a UTC offset. Give it one too"
    table.refuse(column, f"{text} IS NOT NULL AND {spelt} IS NULL", remedy)
    hours, minutes = [*map(int, re.findall(r"\d\d", first)), 0, 0][:2]
    offset = datetime.timedelta(hours=hours % 24, minutes=minutes % 60)
    return datetime.timezone(-offset if first.startswith("-") else offset)


def _seconds(table: Table, column: int, text: str) -> Floats:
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
            readings.append(f"coalesce({iso}, epoch(try_strptime({text}, {formats})))")
    seconds = [table.fetch(f"coalesce({reading}, 'nan'::DOUBLE)") for reading in readings]
    gaps = [np.isnan(one).sum() for one in seconds]
    best = int(np.argmin(gaps))
    if gaps[best] > table.value(f"count(*) - count({text})"):
        table.refuse(
            column,
            f"{text} IS NOT NULL AND {readings[best]} IS NULL",
            f"is no date and time. {_REMEDY}",
        )
    if gaps[1:] == gaps[:1]:
        remedy = f"is ambiguous: the day or the month may come first. {_REMEDY}"
        table.refuse(column, f"{readings[0]} <> {readings[1]}", remedy)
    return seconds[best]
