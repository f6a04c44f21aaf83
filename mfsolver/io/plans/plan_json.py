"""Our JSON plan format: the result's summary, each route's jobs by id, and where those are."""

import itertools
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from mfsolver.errors import InputError, alert
from mfsolver.evaluation import Itinerary
from mfsolver.io.files import read_text, replacing
from mfsolver.io.plans import identity
from mfsolver.io.plans.identity import Places
from mfsolver.io.plans.stops import known_stops
from mfsolver.model import Instance, Solution, arrays
from mfsolver.model.arrays import Ints

FORMAT, VERSION = "mfsolver-solution", 1
_DEPOT_IN_WORDS = re.compile(r"The depot is (?:the median pickup, (\S+),(\S+) \(|node (.+), the )")
_SAME_LENGTH = 1e-5  # Relative. A depot that is known only in words has nine digits.


def write_json(
    path: str | os.PathLike[str], instance: Instance, solution: Solution, summary: dict[str, Any]
) -> None:
    itinerary, ids = Itinerary(instance, solution), instance.jobs.ids
    jobs, offsets = solution.to_jobs(instance)
    starts = instance.metric.describe(itinerary.place[itinerary.starts])
    columns = {
        "vehicle": itinerary.vehicles.tolist(),
        "distance": itinerary.per_route(itinerary.leg).tolist(),
        **{f"start_{axis}": values.tolist() for axis, values in starts.items()},
        "jobs": _split(ids[jobs], offsets),
    }
    if not np.array_equal(Solution.from_jobs(instance, jobs, offsets).stops, solution.stops):
        columns["stops"] = _split(ids[itinerary.job], solution.offsets)
    routes = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    # Apart from the routes, so that a job can be moved by hand from one route to another.
    places = {"job": ids[jobs].tolist()}
    for step, action in enumerate(instance.jobs.actions):
        for axis, values in instance.metric.describe(instance.jobs.places[jobs, step]).items():
            places[f"{action}_{axis}"] = values.tolist()
    document = {"format": FORMAT, "version": VERSION, **summary, "routes": routes, "places": places}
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
    with _expecting(path, '"routes" must list objects with a "vehicle" and "jobs"'):
        routes = document["routes"]
        fleet = [str(route["vehicle"]) for route in routes]
        lengths = np.array([route.get("distance") for route in routes], float)
        visits = [
            route.get("stops") or np.repeat(np.array([*route["jobs"]], object), width).tolist()
            for route in routes
        ]
        names = list(map(str, itertools.chain.from_iterable(visits)))
    # A shipment's first mention is its pickup, and its second the drop-off.
    steps = arrays.occurrences(identity.find_names(np.array(names, object), names)) % width
    with _expecting(path, '"places" must hold lists with one entry for each "job"'):
        stated = _stated_places(document.get("places"), instance, names, steps)

    def fault_among(values: list[str]) -> identity.Fault:
        return lambda at, remedy: InputError(f"{path}: {values[at]!r} {remedy}.")

    stops = identity.find_stops(instance, names, steps, stated, fault_among(names), lenient)
    types, numbers = identity.find_vehicles(instance, fleet, fault_among(fleet), lenient)
    offsets = arrays.offsets_of([len(route) for route in visits])
    starts = _starts(path, document, instance)

    def depot_fault(at: int, axis: str, remedy: str) -> InputError:
        return InputError(f"{path}, vehicle {fleet[at]}: {starts[axis].item(at)!r} {remedy}.")

    if not lenient:
        identity.check_starts(instance, types, starts, depot_fault)
        return known_stops(stops, offsets, types, numbers)
    identity.warn_of_moved_depot(instance, starts)
    if not stated and identity.is_named_by_row(instance):
        types = _of_same_length(path, instance, stops, offsets, types, lengths)
    return known_stops(stops, offsets, types, numbers)


def read_json_starts(path: str | os.PathLike[str], instance: Instance) -> Places:
    return _starts(path, load_json(path, FORMAT, VERSION), instance)


def _starts(path: str | os.PathLike[str], document: dict[str, Any], instance: Instance) -> Places:
    """Where each route starts. A plan without places may still tell of an assumed depot."""
    axes = identity.axes_of(instance)
    with _expecting(path, '"routes" must list objects, whose starts are places'):
        in_words: dict[str, str] = {}
        for note in document.get("assumptions", ()):
            if match := _DEPOT_IN_WORDS.match(note):
                words = [word for word in match.groups() if word is not None]
                in_words = dict(zip(axes, words, strict=True)) if len(words) == len(axes) else {}
        return {
            axis: _column(
                [route.get(f"start_{axis}", in_words.get(axis)) for route in document["routes"]],
                like=values,
            )
            for axis, values in axes.items()
        }


def _stated_places(places: Any, instance: Instance, names: list[str], steps: Ints) -> Places:
    """Where the plan has each of its stops."""
    if places is None:
        return {}
    rows, stated = identity.find_names(np.array(places["job"], object), names), {}
    for axis, values in identity.axes_of(instance).items():
        keys = [f"{action}_{axis}" for action in instance.jobs.actions]
        if all(key in places for key in keys):
            # The row -1, of a job that is not listed, is the unknown place at the end.
            table = np.stack([_column([*places[key], None], like=values) for key in keys])
            stated[axis] = table[steps, rows]
    return stated


def _column(values: list[Any], like: np.ndarray) -> np.ndarray:
    if like.dtype == object:
        return np.array(["" if value is None else str(value) for value in values], object)
    return np.array(values, float)


def _of_same_length(
    path: str | os.PathLike[str],
    instance: Instance,
    stops: Ints,
    offsets: Ints,
    types: Ints,
    lengths: np.ndarray,
) -> Ints:
    """``types``, with -1 for the routes whose row numbers may by now name other trips.

    Without places, only its length can vouch for a route.
    """
    remedy = "Give the trips an id column, or use a plan that mfsolver has written as .csv."
    if np.isnan(lengths).any():
        message = f"{path} holds no places, so its jobs are taken by row number, unchecked."
        alert(f"{message} {remedy}")
        return types
    sizes = np.diff(offsets)
    itinerary = Itinerary(instance, Solution(stops.clip(0), offsets, types.clip(0)))
    is_same = sizes == 0
    is_same[sizes > 0] = np.isclose(
        itinerary.per_route(itinerary.leg), lengths[sizes > 0], rtol=_SAME_LENGTH, atol=0
    )
    is_same[arrays.segment_of(offsets)[stops < 0]] = False
    if not is_same.all():
        message = (
            f"{path} holds no places, and by row number {np.count_nonzero(~is_same):,} of its "
            f"{len(sizes):,} routes are not what they were. Those are planned afresh, not locked."
        )
        alert(f"{message} {remedy}")
    return np.where(is_same, types, -1)


@contextmanager
def _expecting(path: str | os.PathLike[str], rule: str) -> Iterator[None]:
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{path}: {rule} ({error!r}).") from None


def _split(values: np.ndarray, offsets: Ints) -> list[list[Any]]:
    flat = values.tolist()
    return [flat[first:last] for first, last in itertools.pairwise(offsets.tolist())]
