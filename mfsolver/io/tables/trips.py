"""Makes an instance of a trip table: one row per job, with where it starts and where it ends."""

from pathlib import Path

import numpy as np

from mfsolver.errors import InputError, alert
from mfsolver.io.maps.roads import read_roads
from mfsolver.io.options import ReadOptions, Source, is_path
from mfsolver.io.tables import places
from mfsolver.io.tables.columns import NODE, Axes
from mfsolver.io.tables.fleet_columns import has_capacities
from mfsolver.io.tables.fleets import FleetRows, open_fleet, read_fleet
from mfsolver.io.tables.times import DAY
from mfsolver.io.tables.trip_rows import TripRows, read_trip_rows
from mfsolver.model import Fleet, Instance, RoadNetwork, Unserved
from mfsolver.model.arrays import Bools, Floats
from mfsolver.model.points import Points
from mfsolver.model.trips import Trips, gather_parts


def read_trips(source: Source, options: ReadOptions) -> Instance:
    """Trip tables: CSV, TSV and Parquet files, and frames."""
    network = _read_network(options)
    with open_fleet(options) as fleet_table:
        wants_load = options.capacity is not None or has_capacities(fleet_table)
        rows = read_trip_rows(source, options, network, wants_load)
        is_usable, unusable = _sift(rows, options.strict)
        if fleet_table is None:
            vehicles, rules = FleetRows(None, options.depots, notes=[]), options
        else:
            vehicles = read_fleet(fleet_table, options, rows)
            rules = options.without_fleet_columns()  # They have filled its empty cells.
    if vehicles.fleet is not None:
        _require_one_night(rows, vehicles.fleet)

    parts = gather_parts(_trips(rows, is_usable, vehicles, network, options), rules)
    if options.strict and parts.unserved:
        first = parts.unserved[0]
        raise InputError(
            f"{rows.label}, job {first.job}: {first.reason}. Mend it, or drop --strict."
        )
    return Instance(
        metric=parts.metric,
        jobs=parts.jobs,
        fleet=parts.fleet,
        objective=parts.objective,
        speed=parts.speed,
        name=Path(source).name if is_path(source) else "",
        unserved=[*unusable, *parts.unserved],
        assumptions=[*parts.assumptions, *rows.clock.notes(), *rows.notes, *vehicles.notes],
        time_zero=None if rows.clock.zero is None else rows.clock.zero.isoformat(" "),
    )


def _read_network(options: ReadOptions) -> RoadNetwork | None:
    if options.roads is None:
        if options.weight is not None:
            raise InputError("--weight belongs to a map. Give --roads too, or leave it out.")
        return None
    if options.rounding not in (None, "none"):
        raise InputError("--rounding does not apply to a map's own weights; leave it out.")
    return read_roads(options.roads, options.weight)


def _sift(rows: TripRows, strict: bool) -> tuple[Bools, list[Unserved]]:
    """Which rows are usable, and the first fault of each other one."""
    has_fault = np.array(list(rows.faults.values()))  # (faults, rows)
    is_usable: Bools = ~np.asarray(has_fault.any(axis=0))
    unusable = np.flatnonzero(~is_usable)
    reasons = np.array(list(rows.faults), object)[has_fault[:, unusable].argmax(axis=0)]
    if len(unusable):
        count = f"{len(unusable):,} of {len(rows.ids):,} rows cannot be routed"
        first = f"row {unusable[0] + 1}: {reasons[0]}"
        if strict:
            raise InputError(f"{rows.label}: {count}; {first}. Mend them, or drop --strict.")
        alert(f"{rows.label}: {count} and are listed as unserved. The first is {first}.")
    return is_usable, list(map(Unserved, rows.ids[unusable].tolist(), reasons))


def _require_one_night(rows: TripRows, fleet: Fleet) -> None:
    """A shift from 22:00 to 06:00 begins on the first day, so it misses that day's 01:00."""
    if not rows.clock.has_undated_times or not np.isfinite(fleet.latest).all():
        return
    latest = rows.windows.latest
    is_missed = (latest < fleet.earliest.min()) & (latest + DAY <= fleet.latest.max())
    if is_missed.any():
        raise InputError(
            f"{rows.label}, row {is_missed.argmax() + 1}: the time is before every shift, and "
            "ambiguous: it may be in the night that a shift runs into. Give the trips and the "
            "fleet a date column, or write times after midnight like 25:00."
        )


def _trips(
    rows: TripRows,
    is_usable: Bools,
    vehicles: FleetRows,
    network: RoadNetwork | None,
    options: ReadOptions,
) -> Trips:
    """The usable rows, as :meth:`Instance.from_trips` would be given them."""
    off_roads = "great_circle" if places.is_in_degrees(rows.axes) else "plane"
    return Trips(
        pickups=_marked(rows.pickups[is_usable], rows.axes),
        dropoffs=_marked(rows.dropoffs[is_usable], rows.axes),
        depots=vehicles.depots,
        loads=_of_rows(rows.loads, is_usable),
        earliest=_of_rows(rows.windows.earliest, is_usable),
        latest=_of_rows(rows.windows.latest, is_usable),
        fleet=vehicles.fleet,
        metric=off_roads if network is None else network,
        rounding=options.rounding or "none",
        ids=rows.ids[is_usable],
        rows=np.flatnonzero(is_usable),
        in_minutes=rows.clock.has_clock_times,
    )


def _of_rows(column: Floats, is_chosen: Bools) -> Floats:
    """One value for all rows stays one value, and so takes no memory for each job."""
    return column if column.ndim == 0 else column[is_chosen]


def _marked(stops: np.ndarray, axes: Axes) -> np.ndarray | Points:
    """Points with what the header says of them, which a map could otherwise only guess."""
    return stops if axes == NODE else Points(stops, places.is_in_degrees(axes))
