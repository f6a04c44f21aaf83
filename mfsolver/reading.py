"""``read``: from a file or a frame to an instance."""

import os
from collections.abc import Mapping

from numpy.typing import ArrayLike

from mfsolver.errors import PluginError, blame
from mfsolver.io import ReadOptions, Source
from mfsolver.model import Instance
from mfsolver.registry import Registry, default_registry


def read(
    source: Source,
    *,
    format: str | None = None,
    max_jobs: float | None = None,
    vehicles: int | None = None,
    depots: ArrayLike | None = None,
    columns: Mapping[str, str | int] | str | None = None,
    strict: bool = False,
    registry: Registry | None = None,
) -> Instance:
    """Reads a trip table: a CSV, TSV or Parquet file, maybe packed, or a pandas or polars frame.

    Parameters
    ----------
    source
        A path or a frame.
    format
        The name of a reader, such as one from a plugin.
    max_jobs, vehicles, depots
        As in :meth:`Instance.from_trips`. Depots are (lat, lon) or (x, y), like the table.
    columns
        Which column plays which role, by name or by position from 1, where the names do not
        tell: ``{"pickup_lat": "A", "pickup_lon": 3}``.
    strict
        Refuse a table with unusable rows, instead of listing those as unserved.
    registry
        Where to look ``format`` up.
    """
    format = format or "trips"
    reader = (registry or default_registry()).get("reader", format)
    options = ReadOptions(max_jobs, vehicles, depots, columns, strict)
    with blame("reader", format):
        instance = reader(os.fspath(source) if isinstance(source, os.PathLike) else source, options)
    if not isinstance(instance, Instance):
        raise PluginError(f"The reader {format!r} returned {instance!r}, not an Instance.")
    return instance
