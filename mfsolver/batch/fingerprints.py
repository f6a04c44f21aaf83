"""Tells whether a task is the one that an earlier run finished.

Fingerprints are stored, so a release must give a task the same one as the release before it did.
"""

import dataclasses
import hashlib
import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from mfsolver.batch.attachments import Attached
from mfsolver.batch.tasks import BatchSettings, BatchTask
from mfsolver.errors import name_of
from mfsolver.io.options import ReadOptions

# The options that the stored format began with, in its order. Never change these lists: an option
# that is not in them counts once it differs from its default.
_FIRST_READ_OPTIONS = (
    "max_jobs",
    "vehicles",
    "capacity",
    "open",
    "objective",
    "speed",
    "pickup_service",
    "dropoff_service",
    "max_distance",
    "max_duration",
    "depots",
    "columns",
    "strict",
    "rounding",
    "max_wait",
    "fleet",
    "roads",
    "weight",
)
_FIRST_SEARCH_OPTIONS = (
    "refine",
    "time_limit",
    "effort",
    "seed",
    "threads",
    "clusterer",
    "clusters",
    "checkpoint",
    "device",
    "prefer",
    "postprocess",
    "allow_unserved",
)


def fingerprint_of(task: BatchTask) -> str:
    """It changes with the input and with every option that can change the plan's file."""
    settings = task.settings
    reading, search = _reading(settings.reading), _search(settings)
    parts = [task.source, task.best_known, settings.format, reading, search, settings.suffix]
    return hashlib.sha256(_as_json(parts).encode()).hexdigest()


def _reading(options: ReadOptions) -> list[Any]:
    return ["ReadOptions", _without_none(_options_that_count(options, _FIRST_READ_OPTIONS))]


def _search(settings: BatchSettings) -> dict[str, Any]:
    options = _options_that_count(settings.search, _FIRST_SEARCH_OPTIONS)
    del options["threads"]  # A rerun may have another machine.
    return {"backend": settings.backend, **options}


def _options_that_count(options: Any, first: Sequence[str]) -> dict[str, Any]:
    """The ``first`` ones, and then by name the later ones that are set."""
    given, defaults = vars(options), vars(type(options)())
    later = sorted(given.keys() - set(first))
    changed = [name for name in later if _as_json(given[name]) != _as_json(defaults[name])]
    return {name: given[name] for name in [*first, *changed]}


def _without_none(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _as_json(thing: Any) -> str:
    return json.dumps(thing, default=_essence)


def _essence(thing: Any) -> Any:
    """What makes ``thing``, which JSON does not know, the same in another process."""
    if isinstance(thing, Attached):
        return hashlib.sha256(thing.content).hexdigest()
    if isinstance(thing, np.ndarray | np.generic):
        return thing.tolist()
    if hasattr(thing, "__code__"):
        return _essence_of_function(thing)
    if hasattr(thing, "arguments"):  # A metric or a street map.
        return thing.arguments()
    if dataclasses.is_dataclass(thing):
        # Leaving out what is unset lets a later release give a backend more fields.
        return [_name_of_class(type(thing)), _without_none(vars(thing))]
    if hasattr(thing, "columns"):  # A frame.
        return thing.to_dict()
    return repr(thing)


def _name_of_class(kind: type) -> str:
    """A ``name`` that is a property would print with its address, which each process changes."""
    name = getattr(kind, "name", None)
    return name if isinstance(name, str) and name else kind.__name__


def _essence_of_function(function: Any) -> list[Any]:
    """Its code, with the plain values that it states or has captured."""
    code = function.__code__
    captured = [cell.cell_contents for cell in function.__closure__ or ()]
    plain = [one for one in [*code.co_consts, *captured] if isinstance(one, int | float | str)]
    return [name_of(function), code.co_code.hex(), code.co_names, plain]
