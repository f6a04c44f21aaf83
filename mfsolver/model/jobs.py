"""The work to be done: shipments between two places, or deliveries from the depot."""

from dataclasses import dataclass, fields
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from mfsolver.errors import InputError
from mfsolver.model import arrays
from mfsolver.model.arrays import Floats, Ints

MAX_JOBS = 5_000_000  # Of one instance, so that a wrong file cannot take all memory.


class Unserved(NamedTuple):
    """A job that is in no route, by its id, and why."""

    job: int | str
    reason: str


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Jobs:
    """Columns with one row per job. Use :class:`Shipments` or :class:`Deliveries`.

    The stops of all jobs are numbered row by row: stop ``s`` is at ``places.flat[s]``.

    Parameters
    ----------
    places
        (jobs, stops per job) indices into the metric.
    load
        (jobs,) room that each job takes in a vehicle.
    earliest, latest, service
        (jobs, stops per job) window in which service must begin, and its duration. For
        deliveries, (jobs,) will do.
    ids
        Unique names, used in files and messages. By default ``rows + 1``.
    rows
        Each job's position in the user's input, from 0 and rising. It differs from the job's
        index only where unusable rows were left out.
    """

    actions: ClassVar[tuple[str, ...]]

    places: Ints
    load: Floats
    earliest: Floats
    latest: Floats
    service: Floats
    ids: np.ndarray
    rows: Ints

    def __init__(
        self,
        places: ArrayLike,
        load: ArrayLike = 1.0,
        earliest: ArrayLike = -np.inf,
        latest: ArrayLike = np.inf,
        service: ArrayLike = 0.0,
        ids: ArrayLike | None = None,
        rows: ArrayLike | None = None,
    ) -> None:
        places = arrays.indices("places", places)
        count = len(np.atleast_1d(places))
        shape = (count, self.stops_per_job)
        if places.size != count * self.stops_per_job:
            raise InputError(f"places has shape {places.shape}; expected {shape}.")
        if count > MAX_JOBS:
            raise InputError(f"There are {count:,} jobs; the limit is {MAX_JOBS:,}. Split them up.")
        rows = np.arange(count) if rows is None else arrays.indices("rows", rows, (count,))
        arrays.require(np.diff(rows, prepend=-1) > 0, "rows", rows, "rows must rise")
        arrays.set_fields(
            self,
            places=places.reshape(shape),
            load=arrays.floats("load", load, (count,), minimum=0),
            earliest=_by_stop("earliest", earliest, shape, finite=False),
            latest=_by_stop("latest", latest, shape, finite=False),
            service=_by_stop("service", service, shape, minimum=0),
            ids=rows + 1 if ids is None else checked_ids(ids, count),
            rows=rows,
        )
        remedy = "a window cannot end before it starts"
        arrays.require(self.earliest <= self.latest, "latest", self.latest, remedy)

    @property
    def stops_per_job(self) -> int:
        return len(self.actions)

    def __len__(self) -> int:
        return len(self.places)

    def take(self, chosen: Ints) -> Self:
        """The jobs with these rising indices."""
        columns = {field.name: getattr(self, field.name)[chosen] for field in fields(self)}
        return type(self)(**columns)

    def __repr__(self) -> str:
        return f"<{len(self):,} {type(self).__name__.lower()}>"


class Shipments(Jobs):
    """Jobs that one vehicle picks up at ``places[:, 0]`` and drops off at ``places[:, 1]``."""

    actions = ("pickup", "dropoff")


class Deliveries(Jobs):
    """Jobs that are loaded where the vehicle starts and handed over at ``places``."""

    actions = ("delivery",)


def _by_stop(
    name: str,
    values: ArrayLike,
    shape: tuple[int, int],
    minimum: float = -np.inf,
    finite: bool = True,
) -> Floats:
    """A (jobs, stops per job) column. Where jobs have one stop, a flat array goes by job."""
    array = arrays.floats(name, values, minimum=minimum, finite=finite)
    num_jobs, stops_per_job = shape
    if stops_per_job == 1 and array.shape == (num_jobs,):
        array = array[:, None]
    return arrays.floats(name, array, shape, finite=False)


def checked_ids(ids: ArrayLike, count: int) -> np.ndarray:
    """A read-only array of ``count`` unique names: all integers, or else all text."""
    array = np.array(ids, dtype=None if hasattr(ids, "dtype") else object)
    if array.shape != (count,):
        raise InputError(f"ids has shape {array.shape}; expected {count} ids.")
    if array.dtype.kind not in "iu":
        names = array.tolist()
        if all(type(name) is int and abs(name) < 2**63 for name in names):
            array = np.array(names, np.int64)
        else:
            array = np.array(list(map(str, names)), object)
    # Row numbers are the usual ids, and need no set to show that they are unique.
    is_rising = array.dtype.kind in "iu" and (array[1:] > array[:-1]).all()
    if not is_rising and len(set(array.tolist())) < count:
        values, times = np.unique(array, return_counts=True)
        raise InputError(f"ids holds {values[times.argmax()]} more than once; ids must be unique.")
    array.flags.writeable = False
    return array
