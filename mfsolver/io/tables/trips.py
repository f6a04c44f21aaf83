"""Reads a trip table: one row per job, with where it starts and where it ends."""

import dataclasses
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mfsolver.errors import InputError, alert
from mfsolver.io.maps.roads import read_roads
from mfsolver.io.options import ReadOptions, Source, is_path
from mfsolver.io.tables import columns, places, times, trip_columns
from mfsolver.io.tables.columns import LAT_LON, NODE, X_Y, Axes
from mfsolver.io.tables.fleets import has_capacities, open_fleet, read_fleet
from mfsolver.io.tables.table import Table, open_table
from mfsolver.io.tables.trip_columns import ENDS, TIMES
from mfsolver.model import Fleet, Instance, RoadNetwork, Unserved, arrays, units
from mfsolver.model.arrays import Bools, Floats
from mfsolver.model.snapping import Points


@dataclasses.dataclass
class _Trips:
    """A table's rows, usable or not.

    ``per_job`` holds keywords of :meth:`Instance.from_trips`, and ``faults`` the rows with each.
    """

    label: str
    axes: Axes
    clock: times.Clock
    load_name: str | None = None
    per_job: dict[str, np.ndarray] = dataclasses.field(default_factory=dict)
    faults: dict[str, Bools] = dataclasses.field(default_factory=dict)
    notes: list[str] = dataclasses.field(default_factory=list)


def read_trips(source: Source, options: ReadOptions) -> Instance:
    """Trip tables: CSV, TSV and Parquet files, and frames."""
    if options.weight is not None and options.roads is None:
        raise InputError("--weight belongs to a map. Give --roads too, or leave it out.")
    if options.rounding not in (None, "none") and options.roads is not None:
        raise InputError("--rounding does not apply to a map's own weights; leave it out.")
    network = None if options.roads is None else read_roads(options.roads, options.weight)
    keywords: dict[str, Any] = {**options.rules, "depots": options.depots}
    with open_fleet(options) as fleet:
        wants_load = options.capacity is not None or has_capacities(fleet)
        trips = _read_rows(source, options, network, wants_load)
        usable, unserved = _sift(trips, options.strict)
        if fleet is not None:
            keywords["fleet"], keywords["depots"] = read_fleet(
                fleet, options, trips.axes, trips.load_name, trips.clock, trips.notes
            )
            _require_one_night(trips, keywords["fleet"])
            keywords |= dict.fromkeys(("capacity", "max_jobs", "max_distance", "max_duration"))
            keywords["open"] = False
    is_in_degrees, clock = places.is_in_degrees(trips.axes), trips.clock
    keywords |= {name: column[usable] for name, column in trips.per_job.items()}
    if trips.axes != NODE:
        keywords |= {end: Points(keywords[end], is_in_degrees) for end in ("pickups", "dropoffs")}
    metric = "great_circle" if is_in_degrees else "plane"
    instance = Instance.from_trips(
        metric=metric if network is None else network,
        rounding=options.rounding or "none",
        rows=np.flatnonzero(usable),
        in_minutes=clock.has_clock_times,
        **keywords,
    )
    if options.strict and instance.unserved:
        job, reason = instance.unserved[0]
        raise InputError(f"{trips.label}, job {job}: {reason}. Mend it, or drop --strict.")
    return dataclasses.replace(
        instance,
        name=Path(source).name if is_path(source) else "",
        unserved=[*unserved, *instance.unserved],
        assumptions=[*instance.assumptions, *clock.notes(), *trips.notes],
        time_zero=clock.zero.isoformat(" ") if clock.zero else None,
    )


def _read_rows(
    source: Source, options: ReadOptions, network: RoadNetwork | None, wants_load: bool
) -> _Trips:
    wishes = trip_columns.parse_wishes(options.columns)
    is_header = partial(trip_columns.is_header, wishes=wishes)
    is_data = partial(trip_columns.is_data, wishes=wishes, network=network)
    wants_time = options.max_wait is not None
    with open_table(source, is_header, is_data) as table:
        axes, column_of = trip_columns.find_roles(
            table, wishes, network is not None, wants_time, wants_load
        )
        table.load(column_of.values())
        columns.refuse_totals(table, column_of[f"pickup_{axes[0]}"], column_of.get("id"))
        is_in_minutes = places.is_in_degrees(axes) if network is None else units.in_minutes(network)
        trips = _Trips(table.label, axes, times.Clock(is_in_minutes))
        if network is not None and axes == NODE:
            _add_nodes(trips, table, column_of, network)
        else:
            _add_points(trips, table, column_of)
        _add_ids(trips, table, column_of)
        _add_windows(trips, table, column_of, options.max_wait)
        if trips.clock.has_clock_times and trips.clock.zero is None and "date" not in wishes:
            trip_columns.require_one_day(table, column_of)
        if "load" in column_of:
            _add_loads(trips, table, column_of["load"])
        elif not wants_load and (wishes.get("load") or "load" in map(columns.squash, table.names)):
            note = "A vehicle carries one job at a time, whatever its load (set --capacity)."
            trips.notes.append(note)
        trips.notes += columns.account(table, column_of, wishes, "These columns")
        minds_loads = wants_load and wishes.get("load", "") is not None
        words = trip_columns.rule_words(minds_loads, trips.clock.has_clock_times)
        columns.warn_of_rules(table, column_of, words)
    return trips


def _add_nodes(
    trips: _Trips, table: Table, column_of: dict[str, int], network: RoadNetwork
) -> None:
    for end in ENDS:
        column = column_of[f"{end}_node"]
        names = table.texts(column)
        is_unknown = network.find(names) < 0
        is_missing = is_unknown.copy()
        if is_unknown.any():
            is_missing &= table.fetch(table.is_missing(column))
        if (is_wrong := is_unknown & ~is_missing).any():
            row = int(is_wrong.argmax())
            remedy = "is no node of the map. Check that the two files belong together"
            raise table.fault(row, column, names[row], remedy)
        trips.per_job[f"{end}s"] = names
        trips.faults[f"{end}_node is missing"] = is_missing


def _add_points(trips: _Trips, table: Table, column_of: dict[str, int]) -> None:
    ends = [places.read_points(table, column_of, end, trips.axes, trips.notes) for end in ENDS]
    trips.per_job["pickups"], trips.per_job["dropoffs"] = ends
    values, is_in_degrees = np.hstack(ends), places.is_in_degrees(trips.axes)
    zero = _placeholders(values) if is_in_degrees else np.zeros(values.shape, bool)
    for axis, role in enumerate(columns.roles_of(ENDS, LAT_LON if is_in_degrees else X_Y)):
        trips.faults[f"{role} is missing"] = np.isnan(values[:, axis])
        trips.faults[f"{role} is 0, a placeholder"] = zero[:, axis]


def _add_ids(trips: _Trips, table: Table, column_of: dict[str, int]) -> None:
    """Takes ``id`` out of ``column_of`` if that column cannot name the jobs."""
    count = len(trips.per_job["pickups"])
    trips.per_job["ids"] = np.arange(1, count + 1)
    if "id" not in column_of:
        return
    ids = table.ids(column_of["id"])
    if len(set(ids.tolist()) - {""}) == count:
        trips.per_job["ids"] = ids
    else:
        name = table.title(column_of.pop("id"))
        trips.notes.append(f"Jobs are named by row number: column {name} has gaps or repeats.")


def _add_windows(
    trips: _Trips, table: Table, column_of: dict[str, int], max_wait: float | None
) -> None:
    """Takes ``date`` out of ``column_of`` if the times have no need of it."""
    present = {role: column_of[role] for role in TIMES if role in column_of}
    if not present:
        return
    minutes, uses_date = trips.clock.read(table, present, column_of.get("date"))
    if not uses_date:
        column_of.pop("date", None)
    unknown = np.full(len(trips.per_job["pickups"]), np.nan)
    asked, opens, latest = (minutes.get(role, unknown) for role in TIMES)
    earliest = np.fmax(opens, asked)
    if "latest" in present:
        starts = np.where(np.isnan(opens), asked, opens)
        latest = times.overnight(table, present["latest"], starts, latest, "window", trips.notes)
        times.require_order(table, present["latest"], earliest, latest, "window")
    if max_wait is not None:
        role = "pickup_time" if "pickup_time" in present else "earliest"
        latest = np.fmin(latest, minutes[role] + arrays.floats("max_wait", max_wait, (), minimum=0))
        times.require_order(table, present[role], earliest, latest, "window, with --max-wait,")
        trips.faults[f"{role} is missing"] = np.isnan(latest)
    trips.per_job["earliest"] = np.where(np.isnan(earliest), -np.inf, earliest)
    trips.per_job["latest"] = np.where(np.isnan(latest), np.inf, latest)


def _require_one_night(trips: _Trips, fleet: Fleet) -> None:
    """A shift from 22:00 to 06:00 begins on the first day, so it misses that day's 01:00."""
    latest = trips.per_job.get("latest")
    if latest is None or not trips.clock.has_undated_times:
        return
    is_missed = (latest < fleet.earliest.min()) & (latest + times.DAY <= fleet.latest.max())
    if np.isfinite(fleet.latest).all() and is_missed.any():
        raise InputError(
            f"{trips.label}, row {is_missed.argmax() + 1}: the time is before every shift, and "
            "ambiguous: it may be in the night that a shift runs into. Give the trips and the "
            "fleet a date column, or write times after midnight like 25:00."
        )


def _add_loads(trips: _Trips, table: Table, column: int) -> None:
    loads = table.numbers(column)
    if (is_negative := loads < 0).any():
        row = int(is_negative.argmax())
        raise table.fault(row, column, float(loads[row]), "is negative. Give a load of 0 or more")
    trips.per_job["loads"], trips.load_name = loads, table.names[column]
    trips.faults["load is missing"] = np.isnan(loads)


def _sift(trips: _Trips, strict: bool) -> tuple[Bools, list[Unserved]]:
    """Which rows are usable, and the first fault of each other one."""
    faulty, ids = np.array(list(trips.faults.values())), trips.per_job["ids"]
    rows = np.flatnonzero(unusable := faulty.sum(axis=0) > 0)
    why = np.array(list(trips.faults), object)[faulty[:, rows].argmax(axis=0)]
    if len(rows):
        count = f"{len(rows):,} of {len(ids):,} rows cannot be routed"
        first = f"row {rows[0] + 1}: {why[0]}"
        if strict:
            raise InputError(f"{trips.label}: {count}; {first}. Mend them, or drop --strict.")
        message = f"{trips.label}: {count} and are listed as unserved. The first is {first}."
        alert(message)
    return ~unusable, list(map(Unserved, ids[rows].tolist(), why))


def _placeholders(values: Floats) -> Bools:
    """The zeros that mean "unknown". One alone is real where other trips come that close to it."""
    zero = values == 0
    both = np.repeat(zero[:, 0::2] & zero[:, 1::2], 2, axis=1)
    away = np.where(zero | np.isnan(values), np.inf, np.abs(values)).reshape(-1, 2)
    crossed = (away < 1).sum(axis=0) > 0.01 * np.isfinite(away).sum(axis=0)
    return both | (zero & ~np.tile(crossed, 2))
