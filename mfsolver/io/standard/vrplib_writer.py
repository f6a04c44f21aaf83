"""Writes VRPLIB that is one and the same problem to us, to vrplib and to ``pyvrp.read``.

The two ignore ``SCALE``, ``TYPE`` and keys that they do not know, and vrplib leaves ``EUC_2D``
unrounded. So distances are written out in full, and a rule that either would miss is refused.
The file's nodes are the depots, and then the stops.
"""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mfsolver.errors import alert
from mfsolver.io.files import replacing
from mfsolver.io.standard.fields import VEHICLE_KEYS, PairedColumns, limits_for_file
from mfsolver.io.standard.numbering import depot_places
from mfsolver.io.standard.sections import fits_as_matrix
from mfsolver.io.standard.vrplib_limits import are_whole, cannot_hold, require_expressible
from mfsolver.model import OPEN, Instance, Plane, Shipments
from mfsolver.model.arrays import Floats, Ints
from mfsolver.model.features import Feature, features

# Up to this many nodes a matrix is always written. Unrounded, their distances take 75 MB of text.
_HANDY_MATRIX = 2000
_FORMULAS = {"none": "EUC_2D", "floor": "FLOOR_2D", "ceil": "CEIL_2D"}  # As vrplib computes them.
_FINEST_SCALE = 10**9  # The largest SCALE that we read.

# vrplib gets a distance by subtracting squares. Whole coordinates below this limit have squares
# that fit 64-bit integers. With decimals, the squares keep 16 digits, so two points must be at
# least this share of the largest coordinate apart for their distance to keep any.
_WHOLE_LIMIT = 1e9
_LEAST_SEPARATION = 1e-7


class _Part(NamedTuple):
    """Some of a file: lines of ``KEY: value``, and tables by the name of their section."""

    head: dict[str, Any]
    sections: dict[str, Floats]


def write_vrplib(instance: Instance, path: str | os.PathLike[str]) -> None:
    require_expressible(instance)
    depots = depot_places(instance)
    places = np.append(depots, instance.jobs.places)  # One for each node of the file.
    metric = _metric(instance, places, len(depots))
    delay = _delay(instance, metric)
    vehicles = _vehicles(instance, depots)
    problem = _Part(
        head=vehicles.head | metric.head,
        sections=vehicles.sections | metric.sections | _node_sections(instance, depots, delay),
    )
    notes = _notes(problem, delay)
    head: dict[str, Any] = {"NAME": "instance"}
    if notes:
        head["COMMENT"] = " ".join(notes)
    head |= {"TYPE": _type(instance), "DIMENSION": len(places), **problem.head}
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as out:
        out.writelines(f"{line}\n" for line in _lines(head, problem.sections, len(depots)))
    for note in notes:
        alert(f"{path}: {note}")


def _notes(problem: _Part, delay: int) -> list[str]:
    """What whoever reads the file must know."""
    notes = []
    if delay:
        notes.append(f"All times are {delay} later than in the input, so that none is below 0.")
    numbers = [value for value in problem.head.values() if not isinstance(value, str)]
    numbers += [table for key, table in problem.sections.items() if key != "NODE_COORD"]
    if problem.head["EDGE_WEIGHT_TYPE"] == "EUC_2D" or not all(map(are_whole, numbers)):
        notes.append('PyVRP cuts off decimals, so give pyvrp.read the round_func "exact".')
    return notes


def _has_open_routes(instance: Instance) -> bool:
    return bool((instance.fleet.end == OPEN).all())


def _type(instance: Instance) -> str:
    if isinstance(instance.jobs, Shipments):
        return "PDP"  # PDPTW would put the fewest vehicles first.
    return "OVRP" if _has_open_routes(instance) else "VRP"


def _vehicles(instance: Instance, depots: Ints) -> _Part:
    """A value that all vehicles share is a key, and any other a section with a row for each."""
    fleet = instance.fleet
    counts = fleet.usable(instance.num_jobs)
    part = _Part({}, {})
    if fleet.num_types > 1 or np.isfinite(fleet.count[0]) or isinstance(instance.jobs, Shipments):
        part.head["VEHICLES"] = counts.sum()
    if fleet.num_types > 1:
        starts = np.searchsorted(depots, fleet.start) + 1
        part.sections["VEHICLES_DEPOT"] = np.repeat(starts, counts)
    for key, column in VEHICLE_KEYS.items():
        values = getattr(fleet, column.name)
        if column.name == "max_jobs":  # A limit that binds was refused.
            continue
        if (values == column.default).all():
            continue
        if (values == values[0]).all():
            part.head[key.upper()] = values[0]
        else:
            part.sections[key.upper()] = np.repeat(limits_for_file(values), counts)
    return part


def _metric(instance: Instance, places: Ints, num_depots: int) -> _Part:
    metric = instance.metric
    sections = {}
    if type(metric) is Plane:
        points = metric.points[places]
        sections["NODE_COORD"] = points
        rounding = metric.rounding.name
        can_do_without_matrix = len(places) > _HANDY_MATRIX and not _has_open_routes(instance)
        if can_do_without_matrix and _vrplib_can_compute(points, rounding):
            head: dict[str, Any] = {"EDGE_WEIGHT_TYPE": _FORMULAS[rounding]}
            if rounding == "none":
                head["SCALE"] = _FINEST_SCALE  # Or our own reader would round.
            return _Part(head, sections)
    sections["EDGE_WEIGHT"] = _distances(instance, places, num_depots)
    return _Part({"EDGE_WEIGHT_TYPE": "EXPLICIT", "EDGE_WEIGHT_FORMAT": "FULL_MATRIX"}, sections)


def _distances(instance: Instance, places: Ints, num_depots: int) -> Floats:
    size = len(places)
    if not fits_as_matrix(size):
        raise cannot_hold(f"these distances but as a matrix, and {size:,} nodes are too many")
    distances = np.empty((size, size))
    for row, place in enumerate(places):  # Unlike ``block``, ``pairs`` owns up to a missing road.
        distances[row] = instance.metric.pairs(place, places)
    if _has_open_routes(instance):
        distances[:, :num_depots] = 0
    if np.isinf(distances).any():
        raise cannot_hold("stops between which there is no road")
    return distances


def _vrplib_can_compute(points: Floats, rounding: str) -> bool:
    """Whether it gets our distances from the coordinates, and no NaN for points that are close."""
    from scipy.spatial import KDTree

    largest = np.abs(points).max()
    if are_whole(points) and largest < _WHOLE_LIMIT:
        return rounding in _FORMULAS
    if rounding != "none":
        return False
    to_nearest_other, _ = KDTree(points).query(points, k=[2])
    return bool(to_nearest_other.min() > _LEAST_SEPARATION * largest)


def _delay(instance: Instance, metric: _Part) -> int:
    """What to add to all times, so that no plan needs to begin before 0, which PyVRP forbids."""
    jobs, fleet = instance.jobs, instance.fleet
    times = np.concatenate([jobs.earliest, jobs.latest, fleet.earliest, fleet.latest], axis=None)
    first = times[np.isfinite(times)].min(initial=np.inf)
    has_deadlines = np.isfinite(jobs.latest).any() or np.isfinite(fleet.latest).any()
    may_leave_at_any_time = np.isinf(fleet.earliest).any()
    if has_deadlines and may_leave_at_any_time:
        ready = jobs.earliest[:, 0]
        if np.isfinite(ready).all():
            from_depots = instance.metric.block(np.unique(fleet.start), jobs.places[:, 0])
            first = min(first, (ready - from_depots).min())
        else:  # A vehicle may serve any number of jobs before the first time that is stated.
            first -= (jobs.places.size + 1) * _longest_leg(metric) + jobs.service.sum()
    return int(np.ceil(max(-first, 0)))


def _longest_leg(metric: _Part) -> float:
    if "EDGE_WEIGHT" in metric.sections:
        return float(metric.sections["EDGE_WEIGHT"].max())
    width, height = np.ptp(metric.sections["NODE_COORD"], axis=0)
    return float(np.ceil(np.hypot(width, height)))


def _node_sections(instance: Instance, depots: Ints, delay: int) -> dict[str, Floats]:
    """Loads and times. A depot's window is the shift of its vehicles."""
    jobs, fleet = instance.jobs, instance.fleet

    def by_node(at_stops: np.ndarray, at_starts: ArrayLike = 0) -> Floats:
        column = np.append(np.zeros(len(depots)), at_stops)
        column[np.searchsorted(depots, fleet.start)] = at_starts
        return column

    earliest = np.maximum(by_node(jobs.earliest, fleet.earliest) + delay, 0)
    latest = limits_for_file(by_node(jobs.latest, fleet.latest) + delay)
    service = by_node(jobs.service)
    if isinstance(jobs, Shipments):
        pickups = len(depots) + 1 + 2 * np.arange(len(jobs))  # Each one's delivery follows it.
        no_partner = np.zeros(len(jobs))
        paired = PairedColumns(
            demand=by_node(np.column_stack([jobs.load, -jobs.load])),
            earliest=earliest,
            latest=latest,
            service=service,
            pickup=by_node(np.column_stack([no_partner, pickups])),
            delivery=by_node(np.column_stack([pickups + 1, no_partner])),
        )
        return {"PICKUP_AND_DELIVERY": np.column_stack(paired)}
    sections = {"DEMAND": by_node(jobs.load)}
    if service.any():
        sections["SERVICE_TIME"] = service
    if Feature.TIME_WINDOWS in features(instance):
        sections["TIME_WINDOW"] = np.column_stack([earliest, latest])
    return sections


def _lines(head: dict[str, Any], sections: dict[str, Floats], num_depots: int) -> Iterator[str]:
    """One at a time, since vrplib's writer would hold a matrix as Python's numbers and as text."""
    for key, value in head.items():
        yield f"{key}: {value if isinstance(value, str) else _as_text([float(value)])}"
    for name, table in sections.items():
        yield f"{name}_SECTION"
        if name != "EDGE_WEIGHT":
            table = np.column_stack([np.arange(1.0, len(table) + 1), table])
        yield from (_as_text(row.tolist()) for row in table)
    yield from ["DEPOT_SECTION", *map(str, range(1, num_depots + 1)), "-1", "EOF"]


def _as_text(numbers: list[float]) -> str:
    """Whole numbers get no point, or PyVRP could not use them as node numbers."""
    return (" ".join(map(repr, numbers)) + " ").replace(".0 ", " ").rstrip()
