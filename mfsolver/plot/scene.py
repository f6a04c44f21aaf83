"""What the pictures of a plan are drawn from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mfsolver.evaluation import Itinerary
from mfsolver.io.plans.geojson import track
from mfsolver.model import GreatCircle, RoadGraph
from mfsolver.model.arrays import Bools, Floats, Ints

LOADED, EMPTY, FAINT = "#2166ac", "#e66101", "#b8b8b8"  # They differ without colour vision too.


@dataclass(frozen=True)
class Scene:
    title: str
    itinerary: Itinerary
    history: tuple[tuple[float, float], ...]
    lower_bound: float | None

    @cached_property
    def has_map(self) -> bool:
        return self.itinerary.instance.metric.positions(np.empty(0, np.int64)) is not None

    @cached_property
    def points(self) -> Floats:
        """(visits, 2)."""
        return np.asarray(self.itinerary.instance.metric.positions(self.itinerary.place))

    @cached_property
    def is_loaded(self) -> Bools:
        """Whether something is on board on the way to each visit."""
        return np.roll(self.itinerary.on_board(np.ones(self.itinerary.instance.num_jobs)) > 0, 1)

    @cached_property
    def track(self) -> tuple[Floats, Ints]:
        """The points passed, along the roads unless those are too many, and each visit's index."""
        if self.itinerary.instance.num_jobs <= 3000:
            return track(self.itinerary)
        return self.points, np.arange(len(self.points))

    @cached_property
    def aspect(self) -> float:
        """How much longer a unit is drawn up than across."""
        metric = self.itinerary.instance.metric
        kind = metric.network.kind if isinstance(metric, RoadGraph) else type(metric)
        if kind is not GreatCircle or not len(self.points):
            return 1.0
        return 1 / max(np.cos(np.radians(np.median(self.points[:, 1]))), 0.05)

    def legs(self, chosen: Bools, most: int) -> Floats:
        """(legs, 2, 2) the ways to the ``chosen`` visits, or an even sample of ``most`` of them."""
        visits = np.flatnonzero(chosen & (self.itinerary.leg > 0))
        visits = visits[:: -(-len(visits) // most) or 1]
        return np.stack([self.points[visits - 1], self.points[visits]], axis=1)

    def streets(self) -> Floats:
        """(edges, 2, 2) of the road graph, if there is one of a size that can be drawn."""
        metric = self.itinerary.instance.metric
        if not isinstance(metric, RoadGraph) or len(metric.network.tails) > 100_000:
            return np.empty((0, 2, 2))
        network = metric.network
        ends = np.column_stack([network.tails, network.heads]).ravel()
        return network.kind(np.asarray(network.points)).positions(ends).reshape(-1, 2, 2)
