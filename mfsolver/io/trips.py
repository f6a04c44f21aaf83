"""Reads a trip table: one row per job, with where it starts and where it ends."""

import dataclasses
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mfsolver.errors import InputError, InputWarning
from mfsolver.io import columns
from mfsolver.io.fleets import has_capacities, read_fleet
from mfsolver.io.options import ReadOptions, Source, is_path
from mfsolver.io.roads import read_roads
from mfsolver.io.table import Table, open_table
from mfsolver.io.times import Clock
from mfsolver.model import GreatCircle, Instance, RoadNetwork, Unserved, arrays
from mfsolver.model.arrays import Bools, Floats


def read_trips(source: Source, options: ReadOptions) -> Instance:
    """Trip tables: CSV, TSV and Parquet files, and frames."""
    if options.weight is not None and options.roads is None:
        raise InputError("--weight belongs to a map. Give --roads too, or leave it out.")
    if options.rounding not in (None, "none") and options.roads is not None:
        raise InputError("--rounding does not apply to a map's own weights; leave it out.")
    network = None if options.roads is None else read_roads(options.roads, options.weight)
    wishes = columns.parse_wishes(options.columns)
    notes: list[str] = []
    with open_table(source, partial(columns.is_header, wishes=wishes)) as table:
        wants_time = options.max_wait is not None
        roles, column_of = columns.find_roles(table, wishes, network is not None, wants_time)
        if unused := columns.unused_limits(table, column_of):
            notes.append(f"These columns are not used: {', '.join(unused)}.")
        table.load(column_of.values())
        clock = Clock(is_in_minutes=roles == columns.GLOBE)
        ends, faults = _places(table, roles, column_of, network)
        ids = _ids(table, column_of.get("id"), len(ends[0]), notes)
        per_job = _windows(table, column_of, options, clock, faults)
        if "load" in column_of:
            per_job |= _loads(table, column_of["load"], options, faults, notes)
    usable, unserved = _sift(table.label, faults, ids, options.strict)

    keywords = {**options.rules, "depots": options.depots}
    if options.fleet is not None:
        axes = tuple(role.removeprefix("pickup_") for role in roles[: len(roles) // 2])
        keywords["fleet"], keywords["depots"] = read_fleet(options, axes, clock, notes)
        keywords |= dict.fromkeys(("capacity", "max_jobs", "max_distance", "max_duration"))
        keywords["open"] = False
    metric = "great_circle" if roles == columns.GLOBE else "plane"
    instance = Instance.from_trips(
        ends[0][usable],
        ends[1][usable],
        metric=metric if network is None else _matching(network, roles),
        rounding=options.rounding or "none",
        ids=ids[usable],
        rows=np.flatnonzero(usable),
        **{name: column[usable] for name, column in per_job.items()},
        **keywords,
    )
    if clock.zero:
        notes.append(f"Times are in minutes since {clock.zero}.")
    return dataclasses.replace(
        instance,
        name=Path(source).name if is_path(source) else "",
        unserved=unserved,
        assumptions=[*instance.assumptions, *notes],
        time_zero=clock.zero.isoformat(" ") if clock.zero else None,
    )


def _places(
    table: Table, roles: tuple[str, ...], column_of: dict[str, int], network: RoadNetwork | None
) -> tuple[list[np.ndarray], dict[str, Bools]]:
    """The pickups and the drop-offs, and the rows that have each fault."""
    if network is not None and roles == columns.NODES:
        ends = [table.texts(column_of[role]) for role in roles]
        for role, names in zip(roles, ends, strict=True):
            for row in np.flatnonzero((network.find(names) < 0) & (names != ""))[:1]:
                remedy = "is no node of the map. Check that the two files belong together"
                raise table.fault(row, column_of[role], names[row], remedy)
        return ends, {f"{r} is missing": end == "" for r, end in zip(roles, ends, strict=True)}
    on_globe = roles == columns.GLOBE
    values = np.column_stack([table.numbers(column_of[role], not on_globe) for role in roles])
    if on_globe:
        _check_degrees(table, [column_of[role] for role in roles], values)
    zero, faults = _placeholders(values) if on_globe else np.zeros(values.shape, bool), {}
    for axis, role in enumerate(roles):
        faults[f"{role} is missing"] = np.isnan(values[:, axis])
        faults[f"{role} is 0, a placeholder"] = zero[:, axis]
    return [values[:, :2], values[:, 2:]], faults


def _matching(network: RoadNetwork, roles: tuple[str, ...]) -> RoadNetwork:
    """``network``, if its coordinates are of the table's kind or can be taken so."""
    points, is_geographic = network.points, network.kind is GreatCircle
    if points is None or roles == columns.NODES or is_geographic == (roles == columns.GLOBE):
        return network
    if is_geographic or (np.abs(points[:, ::-1]) <= GreatCircle.LIMITS).all():
        changes: dict[str, Any] = {"points": points[:, ::-1], "is_geographic": not is_geographic}
        changes |= {} if is_geographic else {"unit": "m"}
        return RoadNetwork(**network.arguments() | changes)
    raise InputError("The table is in degrees, and the map is not. Save the map unprojected.")


def _windows(
    table: Table,
    column_of: dict[str, int],
    options: ReadOptions,
    clock: Clock,
    faults: dict[str, Bools],
) -> dict[str, Any]:
    present = [role for role in columns.TIMES if role in column_of]
    times = {role: clock.minutes(table, column_of[role]) for role in present}
    if not times:
        return {}
    unknown = np.full(len(times[present[0]]), np.nan)
    earliest = np.fmax(times.get("earliest", unknown), times.get("pickup_time", unknown))
    latest = times.get("latest", unknown)
    for row in np.flatnonzero(latest < earliest)[:1]:
        remedy = "ends the window before it starts. Mend the row's times"
        raise table.fault(row, column_of["latest"], table.texts(column_of["latest"])[row], remedy)
    if options.max_wait is not None:
        wait = arrays.floats("max_wait", options.max_wait, (), minimum=0)
        latest = np.fmin(latest, times[present[0]] + wait)
        faults[f"{present[0]} is missing"] = np.isnan(latest)
    return {
        "earliest": np.where(np.isnan(earliest), -np.inf, earliest),
        "latest": np.where(np.isnan(latest), np.inf, latest),
    }


def _loads(
    table: Table, column: int, options: ReadOptions, faults: dict[str, Bools], notes: list[str]
) -> dict[str, Any]:
    if options.capacity is None and not has_capacities(options):
        notes.append("A vehicle carries one job at a time, whatever its load (set --capacity).")
        return {}
    loads = table.numbers(column)
    for row in np.flatnonzero(loads < 0)[:1]:
        raise table.fault(row, column, float(loads[row]), "is negative. Give a load of 0 or more")
    faults["load is missing"] = np.isnan(loads)
    return {"loads": loads}


def _sift(
    label: str, faults: dict[str, Bools], ids: np.ndarray, strict: bool
) -> tuple[Bools, list[Unserved]]:
    """Which rows are usable, and the first fault of each other one."""
    faulty = np.array(list(faults.values()))
    rows = np.flatnonzero(unusable := faulty.sum(axis=0) > 0)
    why = np.array(list(faults), object)[faulty[:, rows].argmax(axis=0)]
    if len(rows):
        count = f"{len(rows):,} of {len(ids):,} rows cannot be routed"
        first = f"row {rows[0] + 1}: {why[0]}"
        if strict:
            raise InputError(f"{label}: {count}; {first}. Mend them, or drop --strict.")
        message = f"{label}: {count} and are listed as unserved. The first is {first}."
        warnings.warn(message, InputWarning, stacklevel=5)
    return ~unusable, list(map(Unserved, ids[rows].tolist(), why))


def _ids(table: Table, column: int | None, count: int, assumptions: list[str]) -> np.ndarray:
    if column is not None:
        ids = table.ids(column)
        if len(set(ids.tolist()) - {""}) == count:
            return ids
        name = repr(table.names[column]) if table.has_header else column + 1
        assumptions.append(f"Jobs are named by row number: column {name} has gaps or repeats.")
    return np.arange(1, count + 1)


def _check_degrees(table: Table, positions: list[int], values: Floats) -> None:
    limits = np.tile(GreatCircle.LIMITS, 2)
    for row, axis in np.argwhere(np.abs(values) > limits)[:1]:
        kind = ("latitude", "longitude")[axis % 2]
        remedy = f"is no {kind}: those lie within ±{limits[axis]}. Mend it, or check the columns"
        raise table.fault(row, positions[axis], float(values[row, axis]), remedy)


def _placeholders(values: Floats) -> Bools:
    """The zeros that mean "unknown". One alone is real where other trips come that close to it."""
    zero = values == 0
    both = np.repeat(zero[:, 0::2] & zero[:, 1::2], 2, axis=1)
    away = np.where(zero | np.isnan(values), np.inf, np.abs(values)).reshape(-1, 2)
    crossed = (away < 1).sum(axis=0) > 0.01 * np.isfinite(away).sum(axis=0)
    return both | (zero & ~np.tile(crossed, 2))
