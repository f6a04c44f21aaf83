"""Our JSON plan format: the result's summary, and each route's jobs by id."""

import itertools
import json
import os
from typing import Any

import numpy as np

from mfsolver.errors import InputError
from mfsolver.evaluation import Itinerary
from mfsolver.io.files import read_text, replacing
from mfsolver.io.stops import NO_SUCH_JOB, NO_SUCH_VEHICLE, find_jobs, find_vehicles, known_stops
from mfsolver.model import Instance, Solution, arrays

FORMAT, VERSION = "mfsolver-solution", 1


def write_json(
    path: str | os.PathLike[str], instance: Instance, solution: Solution, summary: dict[str, Any]
) -> None:
    itinerary, ids = Itinerary(instance, solution), instance.jobs.ids
    jobs, offsets = solution.to_jobs(instance)
    columns = {
        "vehicle": itinerary.vehicles.tolist(),
        "distance": itinerary.per_route(itinerary.leg).tolist(),
        "jobs": _split(ids[jobs], offsets),
    }
    if not np.array_equal(Solution.from_jobs(instance, jobs, offsets).stops, solution.stops):
        columns["stops"] = _split(ids[itinerary.job], solution.offsets)
    routes = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    document = {"format": FORMAT, "version": VERSION, **summary, "routes": routes}
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(document) + "\n", encoding="utf-8")


def load_json(path: str | os.PathLike[str], expected_format: str, version: int) -> dict[str, Any]:
    """One of our own documents, of a version that this release can read."""
    try:
        document = json.loads(read_text(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from None
    if not isinstance(document, dict) or document.get("format") != expected_format:
        raise InputError(f'{path} lacks "format": "{expected_format}". Is it the right file?')
    if document.get("version") != version:
        raise InputError(
            f"{path} has version {document.get('version')!r}, and this mfsolver reads {version}. "
            "Upgrade mfsolver."
        )
    return document


def read_json(path: str | os.PathLike[str], instance: Instance, lenient: bool) -> Solution:
    document = load_json(path, FORMAT, VERSION)
    width = instance.jobs.stops_per_job
    try:
        routes = document["routes"]
        fleet = [str(route["vehicle"]) for route in routes]
        visits = [
            route.get("stops") or np.repeat(np.array([*route["jobs"]], object), width).tolist()
            for route in routes
        ]
        names = list(map(str, itertools.chain.from_iterable(visits)))
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f'{path}: "routes" must list objects with a "vehicle" and "jobs" ({error!r}).'
        ) from None
    jobs = find_jobs(
        instance, names, lambda at: InputError(f"{path}: {names[at]!r} {NO_SUCH_JOB}."), lenient
    )
    # A shipment's first mention is its pickup, and its second the drop-off.
    order = np.argsort(jobs, kind="stable")
    step = np.empty_like(jobs)
    step[order] = (np.arange(len(jobs)) - np.searchsorted(jobs[order], jobs[order])) % width
    offsets = arrays.offsets_of([len(route) for route in visits])
    types, numbers = find_vehicles(
        instance, fleet, lambda at: InputError(f"{path}: {fleet[at]!r} {NO_SUCH_VEHICLE}."), lenient
    )
    return known_stops(width * jobs + step, offsets, types, numbers)


def _split(values: np.ndarray, offsets: arrays.Ints) -> list[list[Any]]:
    flat = values.tolist()
    return [flat[first:last] for first, last in itertools.pairwise(offsets.tolist())]
