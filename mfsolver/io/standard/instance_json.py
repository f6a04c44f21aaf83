"""Our JSON instance format: the arguments of each of an instance's classes."""

import dataclasses
import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from mfsolver.errors import InputError
from mfsolver.io.documents import load_json
from mfsolver.io.files import replacing
from mfsolver.io.options import ReadOptions
from mfsolver.model import (
    Deliveries,
    Fleet,
    GreatCircle,
    Instance,
    Jobs,
    Matrix,
    Plane,
    RoadGraph,
    Rounding,
    Shipments,
    Tsplib,
    Unserved,
)
from mfsolver.model.geo_matrix import GeoMatrix

FORMAT = "mfsolver-instance"
VERSION = 1

_METRICS = {
    kind.__name__: kind for kind in (Plane, GreatCircle, Matrix, GeoMatrix, Tsplib, RoadGraph)
}
_JOBS = {kind.__name__: kind for kind in (Shipments, Deliveries)}
_NEVER_SHORTENED = ("places", "start", "ids", "rows")  # They count or name a table's rows.


def read_json_instance(path: str, options: ReadOptions) -> Instance:
    """Our own JSON."""
    options.refuse_table_options(path, "rounding")
    document = load_json(path, FORMAT, VERSION)
    try:
        instance = _instance({"name": Path(path).name, **document})
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except KeyError as error:
        raise InputError(
            f"{path} is not a whole {FORMAT}: {error} is missing or unknown."
        ) from None
    except (TypeError, ValueError) as error:
        raise InputError(f"{path} is not a whole {FORMAT}: {error}.") from None
    return instance.under(options)


def _instance(document: dict[str, Any]) -> Instance:
    arguments = {key: value for key, value in document.items() if key not in ("format", "version")}
    metric = dict(arguments.pop("metric"))
    jobs = dict(arguments.pop("jobs"))
    if isinstance(metric.get("rounding"), dict):
        metric["rounding"] = Rounding(**metric["rounding"])
    return Instance(
        metric=_METRICS[metric.pop("kind")](**metric),
        jobs=_JOBS[jobs.pop("kind")](**jobs),
        fleet=Fleet(**arguments.pop("fleet")),
        unserved=[Unserved(*entry) for entry in arguments.pop("unserved", ())],
        **arguments,
    )


def write_json_instance(instance: Instance, path: str | os.PathLike[str]) -> None:
    document = {
        "format": FORMAT,
        "version": VERSION,
        **vars(instance),
        "metric": {"kind": type(instance.metric).__name__, **instance.metric.arguments()},
        "jobs": {"kind": type(instance.jobs).__name__, **_columns(instance.jobs)},
        "fleet": _columns(instance.fleet),
    }
    text = json.dumps(document, default=_as_json)
    with replacing(path) as scratch:
        scratch.write_text(text + "\n", encoding="utf-8")


def _columns(table: Jobs | Fleet) -> dict[str, np.ndarray]:
    """A column that is one number throughout is shortened to that number."""
    columns = {}
    for name, column in vars(table).items():
        if column is None:
            continue
        if name not in _NEVER_SHORTENED and column.size and (column == column.flat[0]).all():
            columns[name] = np.asarray(column.flat[0])
        else:
            columns[name] = column
    return columns


def _as_json(value: Rounding | np.ndarray) -> Any:
    if isinstance(value, Rounding):
        return dataclasses.asdict(value)
    if value.dtype.kind == "f" and np.isinf(value).any():  # JSON has no infinity.
        words = np.where(value > 0, "inf", "-inf").astype(object)
        return np.where(np.isinf(value), words, value.astype(object)).tolist()
    return value.tolist()
