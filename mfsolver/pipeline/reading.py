"""``read``: from a file, a frame or a peer's data to an instance."""

import os
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from numpy.typing import ArrayLike

from mfsolver.errors import Author, PluginError, blame
from mfsolver.io import ReadOptions, Source, detect_format
from mfsolver.model import Instance
from mfsolver.registry import Registry, default_registry


def read(
    source: Source,
    *,
    format: str | None = None,
    max_jobs: float | None = None,
    vehicles: int | None = None,
    depots: ArrayLike | None = None,
    fleet: Source = None,
    capacity: float | None = None,
    open: bool = False,
    objective: str | None = None,
    roads: Any = None,
    weight: str | None = None,
    columns: Mapping[str, str | int | None] | str | None = None,
    rounding: str | None = None,
    strict: bool = False,
    speed: float | None = None,
    pickup_service: float | None = None,
    dropoff_service: float | None = None,
    max_wait: float | None = None,
    max_duration: float | None = None,
    max_distance: float | None = None,
    registry: Registry | None = None,
) -> Instance:
    """Reads an instance. Keywords override what the source says.

    Parameters
    ----------
    source
        A path, a pandas or polars frame, a vrplib dictionary, or PyVRP's data or model.
    format, registry
        The name of a reader, and where to look it up. By default the content decides.
    max_jobs, max_distance, max_duration
        Limits on one route. If a trip table's routes have no limit at all, ``max_jobs`` is 15,
        or as many as the fleet needs.
    vehicles
        The size of the fleet, spread evenly over the depots. For trips it is unlimited by default.
    depots
        Where vehicles start and end, as (lat, lon), (x, y) or nodes. By default the median pickup.
    fleet
        A table with one row per vehicle, instead of ``depots`` and ``vehicles``.
    capacity
        The load that a vehicle carries at once. For trips, by default one job.
    open
        Whether vehicles stay at their last stop.
    objective
        ``"distance"``, ``"vehicles"`` or ``"makespan"``.
    roads, weight
        A GraphML file or a networkx graph to drive on, and the attribute with its edges' lengths.
    columns
        Which column plays which role, by name or by position from 1, where the names do not
        tell: ``{"pickup_lat": "A", "pickup_lon": 3}``. ``None`` gives a role no column.
    rounding
        ``"round"``, ``"dimacs"``, ``"exact"`` or ``"none"``. By default the format's own.
    strict
        Refuse a table with unusable rows, instead of listing those as unserved.
    speed
        For latitudes and longitudes, and on a map in metres or km, in km an hour, and times are
        then in minutes. Otherwise distance per unit of time, by default 1.
    pickup_service, dropoff_service
        The time that each stop takes.
    max_wait
        How long after the table's time for it a job may be picked up.
    """
    given = locals()
    options = ReadOptions(**{field.name: given[field.name] for field in fields(ReadOptions)})
    return read_with(source, format, options, registry or default_registry())


def read_with(
    source: Source, format: str | None, options: ReadOptions, registry: Registry
) -> Instance:
    format = format or detect_format(source)
    reader = registry.get("reader", format)
    with blame(Author.of("reader", format, reader)):
        instance = reader(os.fspath(source) if isinstance(source, os.PathLike) else source, options)
    if not isinstance(instance, Instance):
        raise PluginError(f"The reader {format!r} returned {instance!r}, not an Instance.")
    return instance
