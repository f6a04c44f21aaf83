"""What the nodes of the integer model stand for, and how many there are."""

from typing import NamedTuple

import numpy as np

from mfsolver.io.standard.numbering import depot_places
from mfsolver.model import OPEN, Coordinates, Instance, Metric, Tsplib
from mfsolver.model.arrays import Floats, Ints
from mfsolver.model.features import Feature, features
from mfsolver.model.forbidden import longest_real_leg
from mfsolver.model.reductions import FLEET_FEATURES, fits_everywhere
from mfsolver.model.tasks import Tasks
from mfsolver.model.tolerance import SEARCH, allowance

PEER_FEATURES = frozenset(
    {
        Feature.SHIPMENTS,
        Feature.DELIVERIES,
        Feature.SHARED_LOADS,
        Feature.MAX_JOBS,
        Feature.LIMITED_FLEET,
        Feature.MIXED_FLEET,
        Feature.OTHER_END,
        Feature.OPEN_ROUTES,
        Feature.MAX_DISTANCE,
        Feature.MAX_DURATION,
        Feature.TIME_WINDOWS,
        Feature.TRAVEL_TIMES,
        Feature.VEHICLE_COSTS,
        Feature.FEWEST_VEHICLES,
    }
)
"""What the integer model states, and both PyVRP and OR-Tools honour."""

_GIGABYTE = 2**30
_MAX_GIGABYTES = 4  # For a peer's matrices. A rule of thumb: half of a small laptop's memory.


def nodes_per_job(instance: Instance) -> int:
    """1 if each job can be one node, which is by far the better model, or else 2."""
    if fits_everywhere(instance) and Feature.SHARED_LOADS not in features(instance):
        return 1
    return instance.jobs.stops_per_job


def num_nodes(instance: Instance) -> int:
    """The size of :class:`Nodes`, without building them."""
    return len(depot_places(instance)) + 1 + nodes_per_job(instance) * instance.num_jobs


def why_too_large(instance: Instance, bytes_per_pair: int) -> str | None:
    """A reason to refuse ``instance``, for a peer that holds so much for each pair of nodes."""
    size = num_nodes(instance)
    gigabytes = bytes_per_pair * size**2 / _GIGABYTE
    if gigabytes <= _MAX_GIGABYTES:
        return None
    remedy = "auto or hybrid" if features(instance) <= FLEET_FEATURES else "auto"
    return (
        f"would need about {gigabytes:,.1f} GB for matrices of {size:,} nodes, and the budget "
        f"is {_MAX_GIGABYTES} GB. Use {remedy}, which needs no such matrix"
    )


class Legs(NamedTuple):
    """The ``table`` of legs between all nodes, and the ``longest`` one that is not forbidden."""

    table: Floats
    longest: float


class Nodes:
    """The depots, then one that open routes end at for free, then each job's nodes.

    Attributes
    ----------
    tasks
        What is done at each node after the depots: a whole job, or one of its stops.
    """

    def __init__(self, instance: Instance) -> None:
        self.per_job = nodes_per_job(instance)
        if self.per_job == 1:
            self.tasks = Tasks.of(instance, SEARCH)
        else:
            self.tasks = _stops_as_tasks(instance)
        self._depots = depot_places(instance)
        self._open_end = len(self._depots)
        self.num_depots = self._open_end + 1
        # A node is entered at one place and left at another. The open end borrows any place.
        depots = np.append(self._depots, self._depots[0])
        self._entries = np.append(depots, self.tasks.first)
        self._exits = np.append(depots, self.tasks.last)
        self.size = len(self._entries)

    def of_depots(self, places: Ints) -> Ints:
        """The nodes for a fleet's starts or ends."""
        return np.where(places == OPEN, self._open_end, np.searchsorted(self._depots, places))

    def legs(self, metric: Metric) -> Legs:
        table = metric.block(self._exits, self._entries)
        table[:, self._open_end] = 0
        table[: self.num_depots, : self.num_depots] = 0  # An idle vehicle drives nowhere.
        np.fill_diagonal(table, 0)
        return Legs(table, self._longest_real(metric, table))

    def _longest_real(self, metric: Metric, table: Floats) -> float:
        if isinstance(metric, Coordinates | Tsplib):  # These forbid nothing.
            return float(table.max())
        places = np.union1d(self._exits, self._entries)
        is_real = table <= longest_real_leg(metric.block(places, places))
        longest = table.max(where=is_real, initial=0)
        return float(longest if longest > 0 else table.max())


def _stops_as_tasks(instance: Instance) -> Tasks:
    jobs = instance.jobs
    places = jobs.places.ravel()
    return Tasks(
        first=places,
        last=places,
        length=np.zeros(len(places)),
        duration=jobs.service.ravel(),
        earliest=jobs.earliest.ravel(),
        latest=allowance(jobs.latest, SEARCH).ravel(),
    )
