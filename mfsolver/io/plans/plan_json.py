"""Our JSON plan format: the result's summary, each route's jobs by id, and where those are."""

import itertools
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from mfsolver.errors import InputError
from mfsolver.evaluation import Itinerary
from mfsolver.io.documents import load_json
from mfsolver.io.files import replacing
from mfsolver.io.plans.names import find_names
from mfsolver.io.plans.stated import (
    Fault,
    Places,
    StatedPlan,
    StatedStarts,
    StatedStops,
    StatedVehicles,
    Vocabulary,
)
from mfsolver.model import Instance, Solution, arrays
from mfsolver.model.arrays import Ints
from mfsolver.model.assumptions import depot_named_in
from mfsolver.model.solution import split_by_route

FORMAT = "mfsolver-solution"
VERSION = 1


def write_json_plan(
    path: str | os.PathLike[str], instance: Instance, solution: Solution, summary: dict[str, Any]
) -> None:
    document = {
        "format": FORMAT,
        "version": VERSION,
        **summary,
        "routes": _routes_entry(instance, solution),
        # Apart from the routes, so that a job can be moved by hand from one route to another.
        "places": _places_entry(instance, solution),
    }
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(document) + "\n", encoding="utf-8")


def _routes_entry(instance: Instance, solution: Solution) -> list[dict[str, Any]]:
    itinerary = Itinerary(instance, solution)
    ids = instance.jobs.ids
    jobs, offsets = solution.to_jobs(instance)
    starts = instance.metric.describe(itinerary.place[itinerary.starts])
    columns = {
        "vehicle": itinerary.vehicles.tolist(),
        "distance": itinerary.per_route(itinerary.leg).tolist(),
        **{f"start_{axis}": values.tolist() for axis, values in starts.items()},
        "jobs": split_by_route(ids[jobs], offsets),
    }
    one_at_a_time = Solution.from_jobs(instance, jobs, offsets)
    if not np.array_equal(one_at_a_time.stops, solution.stops):
        columns["stops"] = split_by_route(ids[itinerary.job], solution.offsets)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _places_entry(instance: Instance, solution: Solution) -> dict[str, list[Any]]:
    jobs, _ = solution.to_jobs(instance)
    columns = {"job": instance.jobs.ids[jobs].tolist()}
    for step, action in enumerate(instance.jobs.actions):
        for axis, values in instance.metric.describe(instance.jobs.places[jobs, step]).items():
            columns[f"{action}_{axis}"] = values.tolist()
    return columns


def read_json_plan(path: str | os.PathLike[str], vocabulary: Vocabulary) -> StatedPlan:
    document = load_json(path, FORMAT, VERSION)
    stops_per_job = len(vocabulary.actions)
    with _expecting(path, '"routes" must list objects with a "vehicle" and "jobs"'):
        routes = document["routes"]
        vehicles = [str(route["vehicle"]) for route in routes]
        lengths = np.array([route.get("distance") for route in routes], float)
        visits = [_job_at_each_stop(route, stops_per_job) for route in routes]
        jobs = list(map(str, itertools.chain.from_iterable(visits)))
    # Where a shipment is first named is its pickup, and the second time its drop-off.
    steps = arrays.occurrences(find_names(jobs, jobs)) % stops_per_job
    with _expecting(path, '"places" must hold lists with one entry for each "job"'):
        places = _places_of_stops(document.get("places"), vocabulary, jobs, steps)
    route_of_stop = arrays.segment_of(arrays.offsets_of([len(route) for route in visits]))
    starts = _places_of_starts(path, document, vocabulary)

    def fault_among(names: list[str]) -> Fault:
        return lambda at, complaint: InputError(f"{path}: {names[at]!r} {complaint}.")

    def start_fault(route: int, axis: str, complaint: str) -> InputError:
        value = starts[axis].item(route)
        return InputError(f"{path}, vehicle {vehicles[route]}: {value!r} {complaint}.")

    return StatedPlan(
        label=str(path),
        vehicles=StatedVehicles(fault_among(vehicles), names=vehicles),
        stops=StatedStops(jobs, steps, places, route_of_stop, fault_among(jobs)),
        starts=StatedStarts(starts, np.arange(len(vehicles)), start_fault),
        lengths=lengths,
    )


def read_json_starts(path: str | os.PathLike[str], vocabulary: Vocabulary) -> Places:
    return _places_of_starts(path, load_json(path, FORMAT, VERSION), vocabulary)


def _job_at_each_stop(route: dict[str, Any], stops_per_job: int) -> list[Any]:
    """A route has ``stops`` only if it carries several jobs at once."""
    if route.get("stops"):
        return route["stops"]
    return np.repeat(np.array([*route["jobs"]], object), stops_per_job).tolist()


def _places_of_stops(entry: Any, vocabulary: Vocabulary, jobs: list[str], steps: Ints) -> Places:
    if entry is None:
        return {}
    rows = find_names(np.array(entry["job"], object).tolist(), jobs)
    places = {}
    for axis, like in vocabulary.axes.items():
        keys = [f"{action}_{axis}" for action in vocabulary.actions]
        if all(key in entry for key in keys):
            # A job that is not listed has the row -1, so an unknown place is put at the end.
            by_step_and_row = np.stack([_column([*entry[key], None], like) for key in keys])
            places[axis] = by_step_and_row[steps, rows]
    return places


def _places_of_starts(
    path: str | os.PathLike[str], document: dict[str, Any], vocabulary: Vocabulary
) -> Places:
    places = {}
    with _expecting(path, '"routes" must list objects, whose starts are places'):
        depot = _depot_in_words(document.get("assumptions", ()), list(vocabulary.axes))
        for axis, like in vocabulary.axes.items():
            values = [route.get(f"start_{axis}", depot.get(axis)) for route in document["routes"]]
            places[axis] = _column(values, like)
    return places


def _depot_in_words(assumptions: list[str], axes: list[str]) -> dict[str, str]:
    """By axis. Nothing if no depot was assumed, or one on a map of another kind.

    The plans of release 0.1.0 hold no starts, and tell of an assumed depot only in words.
    """
    for assumption in assumptions:
        words = depot_named_in(assumption)
        if len(words) == len(axes):
            return dict(zip(axes, words, strict=True))
    return {}


def _column(values: list[Any], like: np.ndarray) -> np.ndarray:
    """``None`` becomes an unknown place."""
    if like.dtype == object:
        return np.array(["" if value is None else str(value) for value in values], object)
    return np.array(values, float)


@contextmanager
def _expecting(path: str | os.PathLike[str], rule: str) -> Iterator[None]:
    """Reports JSON of another shape than the block expects as a breach of ``rule``."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{path}: {rule} ({error!r}).") from None
