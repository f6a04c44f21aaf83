"""All that a worker needs for one instance."""

from dataclasses import dataclass
from typing import Any, TypeAlias

from mfsolver.backends import Backend
from mfsolver.batch.attachments import Attached
from mfsolver.io.options import ReadOptions
from mfsolver.model import Instance
from mfsolver.pipeline.options import SearchOptions
from mfsolver.pipeline.selection import listed
from mfsolver.registry import Registry, default_registry
from mfsolver.registry.manager import Kind

Registered: TypeAlias = dict[tuple[Kind, str], Any]
"""Things from a registry, by their kind and name."""

_NO_BACKENDS = ("auto", "none")  # These are words of `backend` and `refine`, and not registered.


@dataclass(frozen=True, kw_only=True)
class BatchSettings:
    """How each instance of a batch is read, solved and written. Its options' files are attached.

    Attributes
    ----------
    registered
        What the names in the other fields stand for. A worker may not have the caller's plugins.
    suffix
        Of the plan's file, if one is wanted.
    keeps_result
        Whether the outcome holds the whole result.
    """

    format: str | None
    reading: ReadOptions
    backend: str | Backend
    search: SearchOptions
    registered: Registered
    suffix: str | None
    keeps_result: bool

    def registry(self) -> Registry:
        return default_registry().including(self.registered)


@dataclass(frozen=True, kw_only=True)
class BatchTask:
    """One instance. If that was read before the task was sent, the last two fields tell of it."""

    name: str
    source: Attached | Instance
    best_known: Attached | None
    settings: BatchSettings
    seconds_spent: float = 0.0
    warnings: tuple[str, ...] = ()


def look_up_names(
    format: str | None, backend: str | Backend, search: SearchOptions, registry: Registry
) -> Registered:
    """What the settings name. A name that is misspelt so fails once, and not for each instance."""
    backends = [one for one in [backend, *listed(search.refine)] if one not in _NO_BACKENDS]
    wanted: dict[Kind, list[Any]] = {
        "backend": backends,
        "clusterer": [search.clusterer],
        "postprocessor": listed(search.postprocess),
        "reader": [format],
    }
    return {
        (kind, name): registry.get(kind, name)
        for kind, names in wanted.items()
        for name in names
        if isinstance(name, str)
    }
