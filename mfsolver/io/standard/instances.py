"""Writes instances as VRPLIB or as our own JSON, and reads the latter."""

import dataclasses
import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from mfsolver.errors import InputError
from mfsolver.io.database import suffix_of
from mfsolver.io.files import replacing
from mfsolver.io.options import ReadOptions
from mfsolver.io.plans.geojson import GeoMatrix
from mfsolver.io.plans.plan_json import load_json
from mfsolver.io.standard.vrplib_writer import write_vrplib
from mfsolver.model import (
    Deliveries,
    Fleet,
    GreatCircle,
    Instance,
    Matrix,
    Plane,
    RoadGraph,
    Rounding,
    Shipments,
    Tsplib,
    Unserved,
)

FORMAT, VERSION = "mfsolver-instance", 1
_METRICS = {
    kind.__name__: kind for kind in (Plane, GreatCircle, Matrix, GeoMatrix, Tsplib, RoadGraph)
}
_JOBS = {kind.__name__: kind for kind in (Shipments, Deliveries)}


def write_instance(instance: Instance, path: str | os.PathLike[str]) -> None:
    """Writes ``.json``, which holds any instance, or ``.vrp``, which vrplib and PyVRP read."""
    if suffix_of(path, [".json", ".vrp"]) == ".vrp":
        write_vrplib(instance, path)
        return
    text = json.dumps(_document(instance), default=_plain)
    with replacing(path) as scratch:
        scratch.write_text(text + "\n", encoding="utf-8")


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
