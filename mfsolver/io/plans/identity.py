"""Which of an instance's jobs, vehicles and depots a plan means, by their names and places."""

import unicodedata
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from mfsolver.errors import InputError, alert
from mfsolver.model import Instance, Shipments
from mfsolver.model.arrays import Bools, Ints, occurrences

ASSUMED_DEPOT = "The depot is "
"""How the assumption begins that an instance has where no depot was given."""

Places: TypeAlias = dict[str, np.ndarray]
"""Columns like those of ``Metric.describe``. NaN or an empty name stands for an unknown place."""

Fault: TypeAlias = Callable[[int, str], InputError]
"""Makes the error for the name at a position, from what is wrong with it."""

_REMEDY = "Check that the two files belong together"
_ROUNDED = 1e-6  # Relative: what a coordinate may lose when another program saves it.
_NEAR = 1e-3  # Of the map's width: a stop that has moved by less is still the same stop.


def axes_of(instance: Instance) -> Places:
    """The columns that describe a place, without rows."""
    return instance.metric.describe(np.empty(0, np.int64))


def is_named_by_row(instance: Instance) -> bool:
    """Whether deleting a row of the input would rename the trips below it."""
    jobs = instance.jobs
    return isinstance(jobs, Shipments) and np.array_equal(jobs.ids, jobs.rows + 1)


def has_assumed_depot(instance: Instance) -> bool:
    return any(note.startswith(ASSUMED_DEPOT) for note in instance.assumptions)


def find_stops(
    instance: Instance, names: list[str], steps: Ints, stated: Places, fault: Fault, lenient: bool
) -> Ints:
    """The instance's stops for a plan's: each a job's name, a step of that job, and a place.

    A job that is unknown or elsewhere is a fault or, if ``lenient``, gets negative stops.
    """
    width, by_row = instance.jobs.stops_per_job, lenient and is_named_by_row(instance)
    jobs = find_names(instance.jobs.ids, names)
    if (jobs < 0).any() and not (lenient and (jobs >= 0).any()):
        raise fault(int(jobs.argmin()), f"is no usable job of this instance. {_REMEDY}")
    stops = jobs * width + steps
    actual = instance.metric.describe(instance.jobs.places.ravel()[stops.clip(0)])
    is_off = differ(stated, actual, share_of_map=_NEAR)
    has_moved = np.isin(jobs, jobs[is_off & (jobs >= 0)])
    if has_moved.any() and not lenient:
        raise fault(int(has_moved.argmax()), f"is at other places in the instance. {_REMEDY}")
    is_shifted = (jobs < 0) | differ(stated, actual)
    jobs[has_moved] = -1
    if by_row and is_shifted.any() and set(actual) <= set(stated):
        jobs = _found_by_place(instance, names, steps, stated, jobs, is_shifted)
    return jobs * width + steps


def find_vehicles(
    instance: Instance, names: list[str], fault: Fault, lenient: bool
) -> tuple[Ints, Ints]:
    """The fleet's row, or -1 if ``lenient``, and a number for each vehicle's name or number."""
    if instance.fleet.ids is not None:
        rows = find_names(instance.fleet.ids, names)
        numbers = rows + 1
    else:
        numbers = _numbers(names)
        rows = np.where(numbers < 0, -1, instance.fleet.types_of(numbers))
    if (rows < 0).any() and not (lenient and (rows >= 0).any()):
        raise fault(int(rows.argmin()), f"is no vehicle of this fleet. {_REMEDY}")
    return rows, numbers


def find_names(ids: np.ndarray, names: list[str]) -> Ints:
    """Each name's position among ``ids``, or -1."""
    index = dict(zip(map(str, ids.tolist()), range(len(ids)), strict=True))
    found = list(map(index.get, names))
    if None in found:
        plain = {unicodedata.normalize("NFC", name): at for name, at in index.items()}
        found = [index.get(name, plain.get(_plain(name), -1)) for name in names]
    return np.array(found, np.int64)


def check_starts(
    instance: Instance, types: Ints, stated: Places, fault: Callable[[int, str, str], InputError]
) -> None:
    """A plan that was made for another depot would get another cost without a word.

    ``fault`` makes the error from a route's position, an axis, and what is wrong.
    """
    for axis, actual in instance.metric.describe(instance.fleet.start[types]).items():
        if (wrong := np.flatnonzero(differ(stated, {axis: actual}, absolute=_ROUNDED))).size:
            place = spell({axis: actual[wrong[:1]]})
            remedy = f"is not the depot's {axis}, {place}. Give the plan's own --depot"
            raise fault(int(wrong[0]), axis, remedy)


def warn_of_moved_depot(instance: Instance, starts: Places) -> None:
    """For an earlier plan. A depot that the user gave is where they want it."""
    today = instance.metric.describe(instance.fleet.start[:1])
    if has_assumed_depot(instance) and (moved := differ(starts, today)).any():
        earlier = spell({axis: values[moved] for axis, values in starts.items()})
        message = f"The depot has moved from {earlier} to {spell(today)} (set --depot)."
        alert(message)


def spell(places: Places) -> str:
    """The first of ``places``, as ``--depot`` takes it."""
    first = [values[0] for values in places.values()]
    return ",".join(f"{value:.12g}" if isinstance(value, float) else str(value) for value in first)


def differ(
    stated: Places,
    actual: Places,
    relative: float = _ROUNDED,
    absolute: float = 0,
    share_of_map: float = 0,
) -> Bools:
    """Whether each place is off. Coordinates get some slack, and nodes get none."""
    is_off = np.zeros(len(next(iter(actual.values()))), bool)
    for axis, values in actual.items():
        if axis not in stated or not len(values):
            continue
        if object in (values.dtype, stated[axis].dtype):
            names = stated[axis].astype(str)
            is_off = is_off | (names != values.astype(str)) & (names != "")
            continue
        slack = 0
        if values.dtype.kind == "f":
            slack = absolute + share_of_map * np.ptp(values) + relative * np.abs(values)
        is_off = is_off | (np.abs(stated[axis] - values) > slack)
    return is_off


def _found_by_place(
    instance: Instance, names: list[str], steps: Ints, stated: Places, jobs: Ints, is_shifted: Bools
) -> Ints:
    """Each stop's job, where rows have come and gone so that their numbers name other trips.

    Above the first such row, the numbers hold. From there on, a trip is the one at its very
    places, and trips at the same places pair off in their order. Failing that, it is the one of
    ``jobs``, which is near enough by its number, if no other trip has taken that.
    """
    rows, first, trip = np.unique(_numbers(names), return_index=True, return_inverse=True)
    if rows[0] < 0:
        return jobs  # The plan's own names are not row numbers.
    columns = []
    for step in range(instance.jobs.stops_per_job):
        stop_of = first.copy()
        stop_of[trip[steps == step]] = np.flatnonzero(steps == step)
        for axis, values in instance.metric.describe(instance.jobs.places[:, step]).items():
            columns.append(np.concatenate([stated[axis][stop_of], values]))
    labels = _labels(columns)
    before, now = labels[: len(rows)], labels[len(rows) :]
    first_shifted = rows[trip[is_shifted]].min()
    earlier = np.flatnonzero(rows >= first_shifted)
    today = np.flatnonzero(instance.jobs.ids >= first_shifted)
    _, same, twin = np.intersect1d(
        before[earlier] + len(labels) * occurrences(before[earlier]),
        now[today] + len(labels) * occurrences(now[today]),
        return_indices=True,
    )
    found = jobs[first]
    found[np.isin(found, today[twin])] = -1
    found[earlier[same]] = today[twin]
    if (unsure := rows[(found < 0) & np.isin(before, now)]).size:
        message = (
            f"The plan's job {unsure[0]} is taken to be gone, but that may be another trip between "
            "the same places. Give the trips an id column."
        )
        alert(message)
    return found[trip]


def _labels(columns: list[np.ndarray]) -> Ints:
    """One number for each distinct row, below the number of rows."""
    labels = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        if column.dtype == object:
            column = column.astype(str)
        elif column.dtype.kind == "f":  # A spreadsheet keeps 15 digits, and we write up to 17.
            mantissa, exponent = np.frexp(column)
            column = np.ldexp(np.round(mantissa * 2**36), exponent)
        codes = np.unique(column, return_inverse=True)[1]
        labels = np.unique(labels * len(column) + codes, return_inverse=True)[1]
    return labels


def _plain(name: str) -> str:
    """Without stray spaces, accents as separate marks, or the ``.0`` that pandas adds."""
    return unicodedata.normalize("NFC", name.strip().removesuffix(".0"))


def _numbers(names: list[str]) -> Ints:
    """The whole number that each name spells, or -1."""
    digits = map(_plain, names)
    return np.array([int(n) if n.isdecimal() and len(n) < 16 else -1 for n in digits], np.int64)
