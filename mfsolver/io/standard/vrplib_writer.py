"""Writes VRPLIB that is one and the same problem to us, to vrplib and to ``pyvrp.read``.

The two ignore ``SCALE``, ``TYPE`` and keys that they do not know, and vrplib leaves ``EUC_2D``
unrounded. So distances are written out in full, and a rule that either would miss is refused.
"""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from mfsolver.errors import UnsupportedError, alert
from mfsolver.io.files import replacing
from mfsolver.io.standard.fields import NO_LIMIT, VEHICLE_KEYS
from mfsolver.io.standard.numbering import depot_places
from mfsolver.model import OPEN, Instance, Plane, Shipments
from mfsolver.model.arrays import Floats, Ints
from mfsolver.model.features import TIMED, Feature, features
from mfsolver.model.metric import MAX_BLOCK_BYTES

_HANDY_MATRIX = 2000  # Nodes. Unrounded, their distances take 75 MB of text.
_FORMULAS = {"none": "EUC_2D", "floor": "FLOOR_2D", "ceil": "CEIL_2D"}  # As vrplib computes them.
_FINEST_SCALE = 10**9
_FOR_PYVRP = 'PyVRP cuts off decimals, so give pyvrp.read the round_func "exact".'


class _Part(NamedTuple):
    """Some of a file: lines of ``KEY: value``, and tables by the name of their section."""

    head: dict[str, Any]
    sections: dict[str, Floats]


def write_vrplib(instance: Instance, path: str | os.PathLike[str]) -> None:
    _require_expressible(instance)
    depots = depot_places(instance)
    places = np.append(depots, instance.jobs.places)  # One for each node of the file.
    metric = _metric(instance, places, len(depots))
    delay = _delay(instance, metric)
    parts = [_vehicles(instance, depots), metric, _stops(instance, depots, delay)]
    head = {key: value for part in parts for key, value in part.head.items()}
    sections = {key: table for part in parts for key, table in part.sections.items()}

    notes = []
    if delay:
        notes.append(f"All times are {delay} later than in the input, so that none is below 0.")
    numbers = [value for value in head.values() if not isinstance(value, str)]
    numbers += [table for key, table in sections.items() if key != "NODE_COORD"]
    if head["EDGE_WEIGHT_TYPE"] == "EUC_2D" or not all(map(_is_whole, numbers)):
        notes.append(_FOR_PYVRP)
    comment = {"COMMENT": " ".join(notes)} if notes else {}
    head = {
        "NAME": "instance",
        **comment,
        "TYPE": _type(instance),
        "DIMENSION": len(places),
        **head,
    }
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as out:
        out.writelines(f"{line}\n" for line in _lines(head, sections, len(depots)))
    for note in notes:
        alert(f"{path}: {note}")


def _require_expressible(instance: Instance) -> None:
    present, fleet, jobs = features(instance), instance.fleet, instance.jobs
    is_open, num_depots = fleet.end == OPEN, len(np.unique(fleet.start))
    num_shifts = np.unique([fleet.start, fleet.earliest, fleet.latest], axis=1).shape[1]
    times = [jobs.earliest, jobs.latest, jobs.service, fleet.earliest, fleet.latest]
    finite = np.concatenate([column[np.isfinite(column)] for column in (*times, jobs.load)])
    is_paired = Feature.SHIPMENTS in present
    obstacles = {
        "routes that end at another depot": Feature.OTHER_END in present,
        "travel times that differ from distances": Feature.TRAVEL_TIMES in present,
        f"the objective '{instance.objective}' (give --objective distance)": (
            present & {Feature.MAKESPAN, Feature.FEWEST_VEHICLES}
        ),
        f"a limit of {fleet.max_jobs.min():g} jobs a route (lift it with --max-jobs {len(jobs)})": (
            fleet.max_jobs.min() < len(jobs)
        ),
        "open and closed routes together": is_open.any() and not is_open.all(),
        "a speed": instance.speed != 1 and present & TIMED,
        "shifts that differ at one depot": num_shifts > num_depots,
        "pickups and deliveries from several depots": is_paired and num_depots > 1,
        "decimals in the loads or times of pickups and deliveries (use a smaller unit)": (
            is_paired and not _is_whole(finite)
        ),
        "decimals in a cost per distance": not _is_whole(fleet.distance_cost),
        f"loads or times of {NO_LIMIT:g} or more (use a larger unit)": (
            (np.abs(finite) >= NO_LIMIT).any()
        ),
        "an instance without jobs or vehicles": not len(jobs) or not fleet.count.any(),
    }
    if names := [name for name, has in obstacles.items() if has]:
        raise _refusal(", or ".join(names))


def _refusal(what: str) -> UnsupportedError:
    return UnsupportedError(
        f"VRPLIB, as vrplib and PyVRP read it, cannot hold {what}. Write .json instead."
    )


def _type(instance: Instance) -> str:
    if isinstance(instance.jobs, Shipments):
        return "PDP"  # PDPTW would put the fewest vehicles first.
    return "OVRP" if instance.fleet.end[0] == OPEN else "VRP"


def _vehicles(instance: Instance, depots: Ints) -> _Part:
    fleet, part = instance.fleet, _Part({}, {})
    counts = fleet.usable(instance.num_jobs)
    if fleet.num_types > 1 or np.isfinite(fleet.count[0]) or isinstance(instance.jobs, Shipments):
        part.head["VEHICLES"] = counts.sum()
    if fleet.num_types > 1:
        part.sections["VEHICLES_DEPOT"] = np.repeat(
            np.searchsorted(depots, fleet.start) + 1, counts
        )
    for key, (name, default) in VEHICLE_KEYS.items():
        column = getattr(fleet, name)
        if name == "max_jobs" or (column == default).all():  # A job limit that binds was refused.
            continue
        if (column == column[0]).all():
            part.head[key.upper()] = column[0]
        else:
            part.sections[key.upper()] = np.repeat(_limited(column), counts)
    return part


def _metric(instance: Instance, places: Ints, num_depots: int) -> _Part:
    metric, is_open = instance.metric, instance.fleet.end[0] == OPEN
    sections = {}
    if type(metric) is Plane:
        sections["NODE_COORD"] = points = metric.points[places]
        rounding = metric.rounding.name
        if len(places) > _HANDY_MATRIX and not is_open and _vrplib_can_compute(points, rounding):
            scale = {"SCALE": _FINEST_SCALE} if rounding == "none" else {}  # Or we would round.
            return _Part({"EDGE_WEIGHT_TYPE": _FORMULAS[rounding], **scale}, sections)
    if 8 * len(places) ** 2 > MAX_BLOCK_BYTES:
        raise _refusal(f"these distances but as a matrix, and {len(places):,} nodes are too many")
    sections["EDGE_WEIGHT"] = distances = np.empty((len(places), len(places)))
    for row, place in enumerate(places):  # Unlike ``block``, ``pairs`` owns up to a missing road.
        distances[row] = metric.pairs(place, places)
    if is_open:
        distances[:, :num_depots] = 0
    if np.isinf(distances).any():
        raise _refusal("stops between which there is no road")
    return _Part({"EDGE_WEIGHT_TYPE": "EXPLICIT", "EDGE_WEIGHT_FORMAT": "FULL_MATRIX"}, sections)


def _vrplib_can_compute(points: Floats, rounding: str) -> bool:
    """It subtracts squares. With decimals, close points then lose their digits, or give NaN."""
    from scipy.spatial import KDTree

    largest = np.abs(points).max()
    if _is_whole(points) and largest < 1e9:
        return rounding in _FORMULAS
    closest = KDTree(points).query(points, k=2)[0][:, 1].min()
    return rounding == "none" and closest > 1e-7 * largest


def _delay(instance: Instance, metric: _Part) -> int:
    """What to add to all times, so that no plan needs to begin before 0, which PyVRP forbids."""
    jobs, fleet = instance.jobs, instance.fleet
    times = np.concatenate([jobs.earliest, jobs.latest, fleet.earliest, fleet.latest], axis=None)
    first = times[np.isfinite(times)].min(initial=np.inf)
    has_deadlines = np.isfinite(jobs.latest).any() or np.isfinite(fleet.latest).any()
    if has_deadlines and np.isinf(fleet.earliest).any():  # A vehicle may leave at any time.
        if np.isfinite(jobs.earliest[:, 0]).all():
            way = instance.metric.block(np.unique(fleet.start), jobs.places[:, 0])
            first = min(first, (jobs.earliest[:, 0] - way).min())
        else:  # It may serve any number of jobs before the first time that is stated.
            first -= (jobs.places.size + 1) * _longest_leg(metric) + jobs.service.sum()
    return int(np.ceil(max(-first, 0)))


def _longest_leg(metric: _Part) -> float:
    if "EDGE_WEIGHT" in metric.sections:
        return float(metric.sections["EDGE_WEIGHT"].max())
    return float(np.ceil(np.hypot(*np.ptp(metric.sections["NODE_COORD"], axis=0))))


def _stops(instance: Instance, depots: Ints, delay: int) -> _Part:
    jobs, fleet = instance.jobs, instance.fleet

    def by_node(at_stops: np.ndarray, at_depots: Any = 0) -> Floats:
        column = np.append(np.zeros(len(depots)), at_stops)
        column[np.searchsorted(depots, fleet.start)] = at_depots
        return column

    earliest = np.maximum(by_node(jobs.earliest, fleet.earliest) + delay, 0)
    latest = _limited(by_node(jobs.latest, fleet.latest) + delay)
    service = by_node(jobs.service)
    if isinstance(jobs, Shipments):
        nodes = len(depots) + 1 + np.arange(jobs.places.size).reshape(-1, 2)
        demand = by_node(jobs.load[:, None] * [1, -1])
        partners = [by_node(nodes[:, ::-1] * side) for side in ([0, 1], [1, 0])]
        table = np.column_stack([demand, earliest, latest, service, *partners])
        return _Part({}, {"PICKUP_AND_DELIVERY": table})
    sections = {"DEMAND": by_node(jobs.load)}
    if service.any():
        sections["SERVICE_TIME"] = service
    if Feature.TIME_WINDOWS in features(instance):
        sections["TIME_WINDOW"] = np.column_stack([earliest, latest])
    return _Part({}, sections)


def _lines(head: dict[str, Any], sections: dict[str, Floats], num_depots: int) -> Iterator[str]:
    """One at a time, since vrplib's writer would hold a matrix as Python's numbers and as text."""
    for key, value in head.items():
        yield f"{key}: {value if isinstance(value, str) else _spell([float(value)])}"
    for name, table in sections.items():
        yield f"{name}_SECTION"
        if name != "EDGE_WEIGHT":
            table = np.column_stack([np.arange(len(table)) + 1.0, table])
        yield from (_spell(row.tolist()) for row in table)
    yield from ["DEPOT_SECTION", *map(str, range(1, num_depots + 1)), "-1", "EOF"]


def _spell(numbers: list[float]) -> str:
    """Whole numbers get no point, or PyVRP could not use them as node numbers."""
    return (" ".join(map(repr, numbers)) + " ").replace(".0 ", " ").rstrip()


def _limited(limits: Floats) -> Floats:
    return np.where(np.isinf(limits), NO_LIMIT, limits)


def _is_whole(numbers: Floats) -> bool:
    return bool(np.all(numbers == np.floor(numbers)))
