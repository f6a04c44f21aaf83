"""A plan in its own words: by names and places, and not yet by an instance's numbers."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from mfsolver.errors import InputError
from mfsolver.model import Instance
from mfsolver.model.arrays import Floats, Ints

Places: TypeAlias = dict[str, np.ndarray]
"""Columns by axis, like those of ``Metric.describe``. NaN or an empty name is an unknown place."""

Fault: TypeAlias = Callable[[int, str], InputError]
"""Makes the error for the entry at a position, from what is wrong with it.

Only the plan's source knows where that entry stands, such as in which row and column.
"""


class Vocabulary(NamedTuple):
    """All that a reader is told of the instance: the words and columns that its plans have."""

    actions: tuple[str, ...]  # What a job's stops are called, in order.
    axes: Places  # Without rows. A column of objects holds names, and any other numbers.
    has_vehicle_names: bool

    @classmethod
    def of(cls, instance: Instance) -> "Vocabulary":
        axes = instance.metric.describe(np.empty(0, np.int64))
        return cls(instance.jobs.actions, axes, instance.fleet.ids is not None)


class StatedVehicles(NamedTuple):
    """Each *mention* of a vehicle: one for each route, or in a table one for each row.

    There are ``names`` or ``numbers``, or both. Only a result knows ``types``, its fleet's rows.
    """

    fault: Fault
    names: list[str] | None = None
    numbers: Ints | None = None
    types: Ints | None = None


class StatedStops(NamedTuple):
    """One entry for each stop, in the order of the source."""

    jobs: list[str]  # The name of the stop's job.
    steps: Ints  # Its position among that job's stops.
    places: Places  # Empty if the plan holds none.
    mentions: Ints  # Of its vehicle.
    fault: Fault


class StatedStarts(NamedTuple):
    """One entry for each start of a route."""

    places: Places
    mentions: Ints  # Of its vehicle.
    fault: Callable[[int, str, str], InputError]  # Like a Fault, with the axis in second place.


class StatedPlan(NamedTuple):
    """A plan that names its jobs: a table of stops, our JSON, or an earlier result.

    Attributes
    ----------
    label
        What messages call the plan.
    ranks
        (stops,) for a table, whose rows may come in any order. A vehicle's route is then all of its
        stops, by rising rank. Without ranks, each mention is a route, and its stops are in order.
    lengths
        (routes,) the distances that a JSON plan states, with NaN for one that it leaves out.
    """

    label: str
    vehicles: StatedVehicles
    stops: StatedStops
    starts: StatedStarts
    ranks: Ints | None = None
    lengths: Floats | None = None


def take_places(places: Places, chosen: np.ndarray) -> Places:
    return {axis: column[chosen] for axis, column in places.items()}
