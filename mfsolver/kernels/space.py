"""The places of an instance in the form that kernels take."""

import weakref
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mfsolver.kernels.curve import curve_keys
from mfsolver.kernels.distance import Geometry, distances
from mfsolver.kernels.nearest import TOLERANCE, build_tree, search
from mfsolver.model import OPEN, GreatCircle, Instance, Metric, Plane
from mfsolver.model.arrays import Floats, Ints
from mfsolver.model.forbidden import FORBIDDEN_LEGS, longest_real_leg
from mfsolver.model.metric import EARTH_RADIUS_KM, on_globe
from mfsolver.model.routes import Routes

_NO_MATRIX: Floats = np.empty((0, 0))


@dataclass(frozen=True, eq=False)
class Space:
    """Distinct places, numbered along a Hilbert curve, centred, and scaled to a size near 1.

    No kernel depends on the user's unit or origin, and places with close numbers are close.

    Attributes
    ----------
    chart
        (places, 2) flat map on which to cluster and to order. Costs never come from it.
    unit
        The length, in the instance's unit, of a distance of 1 here.
    longest_real
        No leg is longer but for forbidden ones, which must set no search's scale.
    in_metric
        Each place's index in the instance's metric.
    pickups, dropoffs, starts, ends
        Each job's first and last place, and those of each row of the fleet. Open ends are -1.
    """

    geometry: Geometry
    chart: Floats
    unit: float
    longest_real: float
    in_metric: Ints
    pickups: Ints
    dropoffs: Ints
    starts: Ints
    ends: Ints

    @classmethod
    def of(cls, instance: Instance) -> "Space":
        if instance not in _SPACES:
            _SPACES[instance] = _build(instance)
        return _SPACES[instance]

    @property
    def num_places(self) -> int:
        return len(self.chart)

    @property
    def num_jobs(self) -> int:
        return len(self.pickups)

    @property
    def depot(self) -> int:
        """Where the first vehicles start. It is the only depot of a plain instance."""
        return int(self.starts[0])

    def depot_legs(self, places: Ints, outbound: bool) -> Floats:
        """The shortest way to each place from any start, or from it to any end."""
        depots = np.unique(self.starts if outbound else self.ends)
        if depots[0] < 0:
            return np.zeros(len(places))
        tolls, found = np.zeros(len(depots)), np.empty((len(places), 1), np.int64)
        tree, lengths = build_tree(self.geometry[0], depots, tolls), np.empty(found.shape)
        search(self.geometry, tree, depots, tolls, places, outbound, found, lengths)
        return np.maximum(lengths[:, 0] - TOLERANCE * (len(depots) > 1), 0)

    def visits(self) -> Ints:
        """The number of pickups and drop-offs at each place."""
        return np.bincount(np.append(self.pickups, self.dropoffs), minlength=self.num_places)

    def distances(self, origins: ArrayLike, destinations: ArrayLike) -> Floats:
        """The distance from each origin to its destination. The two broadcast."""
        pair = np.broadcast_arrays(origins, destinations)
        origins, destinations = (np.array(side, np.int64, order="C").ravel() for side in pair)
        return distances(self.geometry, origins, destinations).reshape(pair[0].shape)

    def mean_link(self, routes: Routes) -> float:
        """As a scale for a search, and so without the excess of forbidden legs."""
        return float(np.minimum(self._links(routes), self.longest_real).mean())

    def empty_distance(self, routes: Routes) -> float:
        """The length of the links of routes that are not empty, for steering a search."""
        return float(self._links(routes).sum())

    def _links(self, routes: Routes) -> Floats:
        tails = np.insert(self.dropoffs[routes.jobs], routes.offsets[:-1], self.depot)
        heads = np.insert(self.pickups[routes.jobs], routes.offsets[1:], self.depot)
        return self.distances(tails, heads)


_SPACES: "weakref.WeakKeyDictionary[Instance, Space]" = weakref.WeakKeyDictionary()


def _build(instance: Instance) -> Space:
    metric, fleet = instance.metric, instance.fleet
    is_open = fleet.end == OPEN
    used = np.append(instance.jobs.places, [fleet.start, np.where(is_open, fleet.start, fleet.end)])
    chart: Floats
    longest = np.inf
    if type(metric) is Plane:
        identity = metric.points[used]
        chart = identity - _middle(identity)
    elif type(metric) is GreatCircle:
        identity = on_globe(metric.points[used])
        chart = _flatten_globe(identity)
    else:
        distinct, inverse = np.unique(used, return_inverse=True)
        longest = longest_real_leg(metric.block(distinct, distinct))
        identity, chart = used[:, None], _embed(metric, distinct, longest)[inverse]

    order = np.argsort(curve_keys(chart), kind="stable")
    ordered = identity[order]
    is_new = np.append(True, (ordered[1:] != ordered[:-1]).any(axis=1))
    place = np.empty(len(used), np.int64)
    place[order] = np.cumsum(is_new) - 1
    identity, chart, in_metric = ordered[is_new], chart[order[is_new]], used[order[is_new]]

    unit = float(np.abs(chart).mean()) or 1.0
    points, bend, matrix = np.zeros((len(chart), 3)), 0.0, _NO_MATRIX
    if type(metric) is Plane:
        points[:, :2] = chart / unit
    elif type(metric) is GreatCircle:
        points, bend = (identity - _middle(identity)) / unit, (unit / EARTH_RADIUS_KM) ** 2
    else:
        matrix = metric.block(in_metric, in_metric)
        # Shortening a leg keeps every bound valid.
        np.minimum(matrix, FORBIDDEN_LEGS * longest, out=matrix)
        matrix /= unit
    stops = place[: instance.jobs.places.size].reshape(instance.jobs.places.shape)
    starts, ends = place[stops.size :].reshape(2, -1)
    ends = np.where(is_open, OPEN, ends)
    pickups, dropoffs = stops[:, 0].copy(), stops[:, -1].copy()
    geometry = (points, bend, matrix)
    scales = (chart / unit, unit, longest / unit)
    return Space(geometry, *scales, in_metric, pickups, dropoffs, starts, ends)


def _middle(points: Floats) -> Floats:
    return np.median(points[:: 1 + len(points) // 10_000], axis=0)


def _flatten_globe(points: Floats) -> Floats:
    """The azimuthal equidistant map around the points' middle, which has no seam among them."""
    frame = np.linalg.svd(_middle(points)[None])[2]  # The middle's axis, then two across it.
    up, x, y = np.einsum("ac,pc->ap", frame, points)
    up *= np.sign(np.median(up)) or 1
    aside = np.hypot(x, y)
    stretch = EARTH_RADIUS_KM * np.arctan2(aside, up) / np.maximum(aside, 1e-12)
    return np.column_stack([x * stretch, y * stretch])


def _embed(metric: Metric, places: Ints, longest: float) -> Floats:
    """Coordinates for places that have none, by scaling on landmarks (de Silva and Tenenbaum)."""
    chosen = np.linspace(0, len(places) - 1, min(len(places), 64)).astype(np.int64)
    there, back = metric.block(places[chosen], places), metric.block(places, places[chosen])
    squared = ((np.minimum(there.T, longest) + np.minimum(back, longest)) / 2) ** 2
    squared -= squared[chosen].mean(axis=0)
    gram = -(squared[chosen] - squared[chosen].mean(axis=1, keepdims=True)) / 2
    values, vectors = np.linalg.eigh(gram)
    chart = np.zeros((len(places), 2))
    for axis, component in enumerate(np.flatnonzero(values > 1e-9 * values[-1])[::-1][:2]):
        chart[:, axis] = -squared @ vectors[:, component] / (2 * np.sqrt(values[component]))
    return chart
