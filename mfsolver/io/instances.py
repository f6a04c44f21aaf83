"""Writes instances as VRPLIB or as our own JSON, and reads the latter."""

import dataclasses
import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from mfsolver.errors import InputError, UnsupportedError
from mfsolver.features import TIMED, Feature, features
from mfsolver.io.database import suffix_of
from mfsolver.io.fields import VEHICLE_KEYS
from mfsolver.io.files import replacing
from mfsolver.io.numbering import depot_places
from mfsolver.io.options import ReadOptions
from mfsolver.io.plan_json import load_json
from mfsolver.model import (
    OPEN,
    Deliveries,
    Fleet,
    GreatCircle,
    Instance,
    Matrix,
    Objective,
    Plane,
    RoadGraph,
    Rounding,
    Shipments,
    Tsplib,
    Unserved,
)

FORMAT, VERSION = "mfsolver-instance", 1
_METRICS = {kind.__name__: kind for kind in (Plane, GreatCircle, Matrix, Tsplib, RoadGraph)}
_JOBS = {kind.__name__: kind for kind in (Shipments, Deliveries)}
_NEVER = 10**9  # VRPLIB has no word for "no limit".


def write_instance(instance: Instance, path: str | os.PathLike[str]) -> None:
    """Writes ``.json``, which holds any instance, or ``.vrp``, which vrplib and PyVRP read."""
    is_json = suffix_of(path, [".json", ".vrp"]) == ".json"
    content = _document(instance) if is_json else _vrplib_fields(instance)
    with replacing(path) as scratch:
        if is_json:
            scratch.write_text(json.dumps(content, default=_plain) + "\n", encoding="utf-8")
        else:
            import vrplib

            vrplib.write_instance(scratch, content)


def read_json_instance(path: str, options: ReadOptions) -> Instance:
    """Our own JSON."""
    options.refuse_table_options(path, "rounding")
    document = load_json(path, FORMAT, VERSION)
    try:
        fields = {key: value for key, value in document.items() if key not in ("format", "version")}
        metric, jobs = dict(fields.pop("metric")), dict(fields.pop("jobs"))
        if isinstance(metric.get("rounding"), dict):
            metric["rounding"] = Rounding(**metric["rounding"])
        instance = Instance(
            _METRICS[metric.pop("kind")](**metric),
            _JOBS[jobs.pop("kind")](**jobs),
            Fleet(**fields.pop("fleet")),
            unserved=[Unserved(*pair) for pair in fields.pop("unserved", ())],
            **{"name": Path(path).name, **fields},
        )
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (KeyError, TypeError, ValueError) as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is not a whole {FORMAT}: {cause}.") from None
    return instance.under(options)


def _document(instance: Instance) -> dict[str, Any]:
    metric = instance.metric
    return {
        "format": FORMAT,
        "version": VERSION,
        **vars(instance),
        "metric": {"kind": type(metric).__name__, **metric.arguments()},
        "jobs": {"kind": type(instance.jobs).__name__, **_columns(instance.jobs, "places")},
        "fleet": _columns(instance.fleet, "start"),
    }


def _columns(table: Any, kept: str) -> dict[str, Any]:
    """A column that is one number throughout is written as that number."""
    columns = {name: column for name, column in vars(table).items() if column is not None}
    return {
        name: np.asarray(column.flat[0])
        if name not in (kept, "ids", "rows") and column.size and (column == column.flat[0]).all()
        else column
        for name, column in columns.items()
    }


def _plain(value: Any) -> Any:
    if isinstance(value, Rounding):
        return dataclasses.asdict(value)
    if value.dtype.kind == "f" and np.isinf(value).any():  # JSON has no infinity.
        words = np.where(value > 0, "inf", "-inf").astype(object)
        return np.where(np.isinf(value), words, value.astype(object)).tolist()
    return value.tolist()


def _vrplib_fields(instance: Instance) -> dict[str, Any]:
    present, jobs, fleet = features(instance), instance.jobs, instance.fleet
    paired, depots = isinstance(jobs, Shipments), depot_places(instance)
    _require_expressible(instance)
    places = np.append(depots, jobs.places)
    start = np.searchsorted(depots, fleet.start)

    def by_node(values: np.ndarray, at_depots: Any) -> np.ndarray:
        column = np.append(np.zeros(len(depots)), values)
        column[start] = at_depots
        return np.clip(column, -_NEVER, _NEVER) if np.isinf(column).any() else column

    kind = "OVRP" if Feature.OPEN_ROUTES in present else "VRP"
    if paired:
        kind = "PDPTW" if instance.objective is Objective.VEHICLES else "PDP"
    head: dict[str, Any] = {"NAME": "instance", "TYPE": kind, "DIMENSION": len(places)}
    sections: dict[str, Any] = {}
    _add_vehicles(instance, start, head, sections)
    _add_metric(instance, places, head, sections)
    window = [by_node(jobs.earliest, fleet.earliest), by_node(jobs.latest, fleet.latest)]
    service = by_node(jobs.service, 0)
    if paired:
        nodes = len(depots) + 1 + np.arange(jobs.places.size).reshape(-1, 2)
        demand = by_node(jobs.load[:, None] * [1, -1], 0)
        partners = [by_node(nodes[:, ::-1] * side, 0) for side in ([0, 1], [1, 0])]
        sections["PICKUP_AND_DELIVERY"] = np.column_stack([demand, *window, service, *partners])
    else:
        sections["DEMAND"] = by_node(jobs.load, 0)
        sections |= {"SERVICE_TIME": service} if service.any() else {}
        sections |= (
            {"TIME_WINDOW": np.column_stack(window)} if Feature.TIME_WINDOWS in present else {}
        )
    sections["DEPOT"] = np.append(np.arange(len(depots)) + 1, -1)
    return head | {f"{name}_SECTION": _tidy(table) for name, table in sections.items()}


def _require_expressible(instance: Instance) -> None:
    present, fleet = features(instance), instance.fleet
    lost = set(present & {Feature.OTHER_END, Feature.TRAVEL_TIMES, Feature.MAKESPAN})
    shifts = np.unique([fleet.start, fleet.earliest, fleet.latest], axis=1)
    is_paired, is_open = Feature.SHIPMENTS in present, fleet.end == OPEN
    others = {
        "open routes": is_open.any() and (is_paired or not is_open.all()),
        "the fewest-vehicles objective": Feature.FEWEST_VEHICLES in present and not is_paired,
        "a speed": instance.speed != 1 and present & TIMED,
        "shifts that differ at one depot": shifts.shape[1] > len(np.unique(fleet.start)),
    }
    if names := sorted([*lost, *(name for name, has in others.items() if has)]):
        raise UnsupportedError(f"VRPLIB cannot hold {', '.join(names)}. Write .json instead.")


def _add_vehicles(instance: Instance, start: np.ndarray, head: dict, sections: dict) -> None:
    fleet = instance.fleet
    counts = fleet.usable(instance.num_jobs)
    if fleet.num_types > 1 or np.isfinite(fleet.count[0]) or isinstance(instance.jobs, Shipments):
        head["VEHICLES"] = max(int(counts.sum()), 1)
    if fleet.num_types > 1:
        sections["VEHICLES_DEPOT"] = np.repeat(start + 1, counts)
    for key, (name, default) in VEHICLE_KEYS.items():
        column = getattr(fleet, name)
        if (column != column[0]).any():
            sections[key.upper()] = np.repeat(np.where(np.isinf(column), _NEVER, column), counts)
        elif column[0] != default:
            head[key.upper()] = _tidy(column)[0]


def _add_metric(instance: Instance, places: np.ndarray, head: dict, sections: dict) -> None:
    metric = instance.metric
    if type(metric) is Plane:
        mode, scale = metric.rounding.mode, metric.rounding.scale
        kinds = {"floor": "FLOOR_2D", "ceil": "CEIL_2D"}
        head["EDGE_WEIGHT_TYPE"] = kinds.get(mode, "EUC_2D")
        head["SCALE"] = _NEVER if mode == "none" else int(scale)
        sections["NODE_COORD"] = metric.points[places]
    else:
        head |= {"EDGE_WEIGHT_TYPE": "EXPLICIT", "EDGE_WEIGHT_FORMAT": "FULL_MATRIX"}
        sections["EDGE_WEIGHT"] = metric.block(places, places)


def _tidy(table: np.ndarray) -> list[Any]:
    """Python's numbers, and whole ones without a point."""
    is_whole = (table == np.floor(table)) & (np.abs(table) < 2**53)
    whole = np.where(is_whole, table, 0).astype(np.int64).astype(object)
    return np.where(is_whole, whole, table.astype(object)).tolist()
