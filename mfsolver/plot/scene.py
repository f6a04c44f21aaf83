"""What the pictures of a plan are drawn from."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mfsolver.evaluation import Itinerary
from mfsolver.io.plans.tracks import Track, track_of
from mfsolver.model import GreatCircle, Instance, RoadGraph, Shipments
from mfsolver.model.arrays import Bools, Floats, Ints

# Rules of thumb for what can be traced and drawn in a few seconds.
_MOST_JOBS_ON_ROADS = 3000  # With more, a leg is drawn as a straight line.
_MOST_STREETS = 100_000  # Edges.

_MOST_STRETCH = 20  # Of a degree of latitude over one of longitude, which has no length at a pole.


@dataclass(frozen=True)
class Scene:
    """A plan, and the ``history`` of the search for it: seconds, and the best cost by then."""

    title: str
    itinerary: Itinerary
    history: tuple[tuple[float, float], ...]
    lower_bound: float | None

    @property
    def instance(self) -> Instance:
        return self.itinerary.instance

    @property
    def has_shipments(self) -> bool:
        return isinstance(self.instance.jobs, Shipments)

    @cached_property
    def points(self) -> Floats:
        """(visits, 2), across and up."""
        return np.asarray(self.instance.metric.positions(self.itinerary.place))

    @cached_property
    def depots(self) -> Floats:
        """(depots, 2) the distinct points where routes start."""
        return np.unique(self.points[self.itinerary.starts], axis=0)

    @cached_property
    def is_loaded(self) -> Bools:
        """Whether something is on board on the way to each visit."""
        leaves_loaded = self.itinerary.on_board(np.ones(self.instance.num_jobs)) > 0
        return np.roll(leaves_loaded, 1)

    @cached_property
    def track(self) -> Track:
        """Along the roads, unless the plan is too large for that."""
        if self.instance.num_jobs <= _MOST_JOBS_ON_ROADS:
            return track_of(self.itinerary)
        return Track(self.points, np.arange(len(self.points)))

    @cached_property
    def aspect(self) -> float:
        """How much longer a unit is drawn up than across."""
        metric = self.instance.metric
        kind = metric.network.kind if isinstance(metric, RoadGraph) else type(metric)
        if kind is not GreatCircle or not len(self.points):
            return 1.0
        latitude = np.median(self.points[:, 1])
        return 1 / max(np.cos(np.radians(latitude)), 1 / _MOST_STRETCH)

    def visits_after_start(self, route: int) -> Ints:
        """The visits at which the legs of a route end."""
        return np.arange(self.itinerary.starts[route] + 1, self.itinerary.ends[route] + 1)

    def legs(self, chosen: Bools, most: int) -> Floats:
        """(legs, 2, 2) the ways to the ``chosen`` visits, or an even sample of ``most`` of them."""
        visits = thinned(np.flatnonzero(chosen & (self.itinerary.leg > 0)), most)
        return np.stack([self.points[visits - 1], self.points[visits]], axis=1)

    def streets(self) -> Floats:
        """(edges, 2, 2) of the road graph, if there is one of a size that can be drawn."""
        metric = self.instance.metric
        if not isinstance(metric, RoadGraph) or len(metric.network.tails) > _MOST_STREETS:
            return np.empty((0, 2, 2))
        network = metric.network
        ends = np.column_stack([network.tails, network.heads]).ravel()
        return network.kind(np.asarray(network.points)).positions(ends).reshape(-1, 2, 2)


def thinned(rows: np.ndarray, most: int) -> np.ndarray:
    """Evenly spaced ``rows``, no more than ``most``."""
    if len(rows) <= most:
        return rows
    return rows[:: math.ceil(len(rows) / most)]
