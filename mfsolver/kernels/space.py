"""The places of an instance in the form that kernels take."""

import weakref
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mfsolver.kernels.charts import chart_of_distances, chart_of_globe, middle_of
from mfsolver.kernels.curve import curve_keys
from mfsolver.kernels.distance import Geometry, distances
from mfsolver.kernels.jit import read_only
from mfsolver.kernels.nearest import TOLERANCE, build_tree, search
from mfsolver.model import OPEN, GreatCircle, Instance, Metric, Plane
from mfsolver.model.arrays import Floats, Ints
from mfsolver.model.forbidden import FORBIDDEN_LEGS, longest_real_leg
from mfsolver.model.metric import EARTH_RADIUS_KM, on_globe
from mfsolver.model.routes import Routes


class Neighbours(NamedTuple):
    """(sources, count) each: positions among the targets, nearest first, and the ways there."""

    found: Ints
    lengths: Floats


@dataclass(frozen=True, eq=False)
class Space:
    """Distinct places, numbered along a Hilbert curve, centred, and scaled to a size near 1.

    No kernel depends on the user's unit or origin, and places with close numbers are close.

    Attributes
    ----------
    geometry
        What the kernels measure distances on.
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
        """It is built once for each instance, and lives as long as that."""
        if instance not in _SPACES:
            _SPACES[instance] = _build(instance)
        return _SPACES[instance]

    @property
    def points(self) -> Floats:
        """(places, 3) those of the geometry, which a tree for the nearest places is built on."""
        return self.geometry.points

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

    def nearest(
        self, sources: Ints, targets: Ints, count: int, inbound: bool = False
    ) -> Neighbours:
        """The ``count`` targets nearest to each source. Targets in rising order are quickest.

        Distance runs from the target to the source if ``inbound``.
        """
        no_tolls = np.zeros(len(targets))
        tree = build_tree(self.points, targets, no_tolls)
        found, lengths = np.empty((len(sources), count), np.int64), np.empty((len(sources), count))
        search(self.geometry, tree, targets, no_tolls, sources, inbound, found, lengths)
        return Neighbours(found, lengths)

    def depot_legs(self, places: Ints, outbound: bool) -> Floats:
        """The shortest way to each place from any start, or from it to any end."""
        depots = np.unique(self.starts if outbound else self.ends)
        if OPEN in depots:
            return np.zeros(len(places))
        lengths = self.nearest(places, depots, 1, inbound=outbound).lengths[:, 0]
        if len(depots) == 1:
            return lengths
        # Bounds rest on these, and the search may have passed over a depot that is barely nearer.
        return np.maximum(lengths - TOLERANCE, 0)

    def visits(self) -> Ints:
        """The number of pickups and drop-offs at each place."""
        return np.bincount(np.append(self.pickups, self.dropoffs), minlength=self.num_places)

    def distances(self, origins: ArrayLike, destinations: ArrayLike) -> Floats:
        """The distance from each origin to its destination. The two broadcast."""
        origins, destinations = np.broadcast_arrays(origins, destinations)
        lengths = distances(self.geometry, _flat_copy(origins), _flat_copy(destinations))
        return lengths.reshape(origins.shape)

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


def _flat_copy(places: Ints) -> Ints:
    return np.array(places, np.int64, order="C").ravel()


class _UsedPlaces(NamedTuple):
    """Some of a metric's places, in the instance's unit.

    Attributes
    ----------
    identity
        Rows that are equal where places coincide: coordinates, or else the index in the metric.
    """

    in_metric: Ints
    identity: np.ndarray
    chart: Floats
    longest_real: float = np.inf

    def take(self, chosen: Ints) -> "_UsedPlaces":
        return _UsedPlaces(
            self.in_metric[chosen], self.identity[chosen], self.chart[chosen], self.longest_real
        )


def _build(instance: Instance) -> Space:
    jobs, fleet = instance.jobs, instance.fleet
    is_open = fleet.end == OPEN
    used = np.append(jobs.places, [fleet.start, np.where(is_open, fleet.start, fleet.end)])
    sites, place_of_used = _distinct_along_curve(_locate(instance.metric, used))
    stops = place_of_used[: jobs.places.size].reshape(jobs.places.shape)
    starts, ends = place_of_used[jobs.places.size :].reshape(2, -1)
    unit = float(np.abs(sites.chart).mean()) or 1.0
    return Space(
        geometry=_geometry(instance.metric, sites, unit),
        chart=sites.chart / unit,
        unit=unit,
        longest_real=sites.longest_real / unit,
        in_metric=sites.in_metric,
        pickups=stops[:, 0].copy(),
        dropoffs=stops[:, -1].copy(),
        starts=starts,
        ends=np.where(is_open, OPEN, ends),
    )


def _locate(metric: Metric, places: Ints) -> _UsedPlaces:
    # A subclass may measure in its own way, so only these very types go without a matrix.
    if type(metric) is Plane:
        points = metric.points[places]
        return _UsedPlaces(places, points, points - middle_of(points))
    if type(metric) is GreatCircle:
        points = on_globe(metric.points[places])
        return _UsedPlaces(places, points, chart_of_globe(points))
    distinct, inverse = np.unique(places, return_inverse=True)
    longest = longest_real_leg(metric.block(distinct, distinct))
    chart = chart_of_distances(metric, distinct, longest)
    return _UsedPlaces(places, places[:, None], chart[inverse], longest)


def _distinct_along_curve(sites: _UsedPlaces) -> tuple[_UsedPlaces, Ints]:
    """The sites in curve order, less each repeat of the one before, and where each site went."""
    order = np.argsort(curve_keys(sites.chart), kind="stable")
    ordered = sites.identity[order]
    is_new = np.append(True, (ordered[1:] != ordered[:-1]).any(axis=1))
    place_of_site = np.empty(len(order), np.int64)
    place_of_site[order] = np.cumsum(is_new) - 1
    return sites.take(order[is_new]), place_of_site


def _geometry(metric: Metric, sites: _UsedPlaces, unit: float) -> Geometry:
    points = np.zeros((len(sites.chart), 3))
    bend = 0.0
    matrix: Floats = np.empty((0, 0))
    if type(metric) is Plane:
        points[:, :2] = sites.chart / unit
    elif type(metric) is GreatCircle:
        points = (sites.identity - middle_of(sites.identity)) / unit
        bend = (unit / EARTH_RADIUS_KM) ** 2
    else:
        matrix = metric.block(sites.in_metric, sites.in_metric)
        # Shortening a leg keeps every bound valid.
        np.minimum(matrix, FORBIDDEN_LEGS * sites.longest_real, out=matrix)
        matrix /= unit
    return Geometry(read_only(points), bend, read_only(matrix))
