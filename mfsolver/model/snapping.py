"""Puts trips and depots on a map, whether they are given as nodes or as points."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mfsolver.errors import InputError, alert
from mfsolver.model import arrays, trips, units
from mfsolver.model.arrays import Bools, Floats, Ints
from mfsolver.model.metric import GreatCircle, on_globe
from mfsolver.model.roads import RoadGraph, RoadNetwork

_FAR_KM = 1.0  # A point that moves further gets a warning.
_OFF_MAP_KM = 2.0  # The middle of a large park or an airfield is nearer than this to a road.
_BLOCKS_OFF_MAP = 20  # The same in median edges, where the coordinates' unit is unknown.
_MOST_WAYPOINTS = 1000  # On one edge.


@dataclass(frozen=True)
class Points:
    """(n, 2) coordinates whose source says what they are: (lat, lon), or else (x, y)."""

    values: Floats
    is_in_degrees: bool

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.values, dtype, copy=copy)


class Layout(NamedTuple):
    """The (jobs, 2) ``places`` and the ``depots`` in a metric, and why jobs are ``off_map``."""

    metric: RoadGraph
    places: Ints
    depots: Ints
    off_map: dict[int, str]


class _Located(NamedTuple):
    """Each place's node, how far it is from there, and whether that is too far.

    ``away`` is in km where ``is_in_km``, and otherwise in the unit of the map's coordinates.
    """

    nodes: Ints
    away: Floats
    is_off: Bools
    is_in_km: bool = False

    def spell(self, away: float) -> str:
        if not self.is_in_km:
            return f"{away:,.0f}" if away >= 1000 else f"{away:.4g}"
        return f"{away:,.0f} km" if away >= 10 else f"{away * 1000:,.0f} m"


def lay_out_on(
    network: RoadNetwork,
    pickups: ArrayLike,
    dropoffs: ArrayLike,
    depots: Any,
    assumptions: list[str],
) -> Layout:
    """A metric over trips given as nodes or points. Bare depots are points of the trips' kind."""
    if any(isinstance(one, Points) and one.is_in_degrees for one in (pickups, depots)):
        network = _in_degrees(network, assumptions)
    ends = [_locate(network, "pickups", pickups), _locate(network, "dropoffs", dropoffs)]
    if len(ends[0].nodes) != len(ends[1].nodes):
        raise InputError("pickups and dropoffs differ in length; give one of each for every job.")
    off_map = _off_map(network, ends, (pickups, dropoffs))
    is_on = ~(ends[0].is_off | ends[1].is_off)
    if depots is None:
        bases = _default_depot(network, ends[0].nodes[is_on], assumptions)
    else:
        bases = _locate_depots(network, depots, pickups)
    away = np.concatenate([ends[0].away[is_on], ends[1].away[is_on], bases.away])
    if len(away := away[~np.isnan(away)]):
        is_in_km = any(one.is_in_km for one in (*ends, bases))
        assumptions.append(_snap_report(bases._replace(away=away, is_in_km=is_in_km)))
    stops = np.column_stack([end.nodes for end in ends]).ravel()
    used, places = np.unique(np.concatenate([stops, bases.nodes]), return_inverse=True)
    return Layout(
        RoadGraph(network, used), places[: len(stops)].reshape(-1, 2), places[len(stops) :], off_map
    )


def _in_degrees(network: RoadNetwork, assumptions: list[str]) -> RoadNetwork:
    """``network`` with (lat, lon), for places in degrees. Its x and y may be those, unmarked."""
    if network.points is None or network.kind is GreatCircle:
        return network
    points = network.points[:, ::-1]
    if network.unit in units.PER_KM or (np.abs(points) > GreatCircle.LIMITS).any():
        raise InputError("The places are in degrees, and the map is not. Save the map unprojected.")
    assumptions.append("The map's x and y are longitude and latitude.")
    metres = 1000 * GreatCircle(points).pairs(network.tails, network.heads)
    unit = units.unit_of(network.weight, network.lengths, metres)
    return network.changed(points=points, is_geographic=True, unit=unit)


def _at_nodes(nodes: Ints) -> _Located:
    return _Located(nodes, np.full(len(nodes), np.nan), np.zeros(len(nodes), bool))


def _locate(network: RoadNetwork, name: str, places: Any) -> _Located:
    if np.ndim(places) != 2:
        nodes = network.find(places)
        if (nodes < 0).any():
            unknown = list(places)[nodes.argmin()]
            raise InputError(f"{name} names {unknown!r}, which is no node of the map.")
        return _at_nodes(nodes)
    network, points = _in_one_system(network, name, places)
    nodes, away = network.snap(points)
    is_off = _is_off(network, points, away)
    if network.kind is not GreatCircle and network.unit == "m":
        return _Located(nodes, away / 1000, is_off, is_in_km=True)
    return _Located(nodes, away, is_off, network.kind is GreatCircle)


def _in_one_system(network: RoadNetwork, name: str, places: Any) -> tuple[RoadNetwork, Floats]:
    """The map and the points, both in degrees or both projected."""
    points = arrays.points(name, places)
    if network.kind is not GreatCircle:
        return network, points
    if isinstance(places, Points):
        is_xy = not places.is_in_degrees
    else:
        is_xy = network.projection is not None and bool((np.abs(points) > 180).any())
    if not is_xy:
        return network, GreatCircle.checked(name, points)
    if network.projection is not None:
        return network.projection, points
    if (is_beyond := (np.abs(points[:, ::-1]) > GreatCircle.LIMITS).any(axis=1)).any():
        raise InputError(
            f"The map is in degrees, and the {name} are not: one is at x,y "
            f"{trips.spell(points[is_beyond.argmax()])}. Give them as latitude and longitude, or "
            "project the map as they are."
        )
    return network, points[:, ::-1]


def _is_off(network: RoadNetwork, points: Floats, away: Floats) -> Bools:
    """Whether each point, ``away`` from its nearest node, is also far from every edge."""
    from scipy.spatial import KDTree

    is_globe = network.kind is GreatCircle
    lift = on_globe if is_globe else np.asarray
    nodes = lift(np.asarray(network.points))
    is_in_core = np.isin(network.tails, network.core) & np.isin(network.heads, network.core)
    tails, heads = nodes[network.tails[is_in_core]], nodes[network.heads[is_in_core]]
    spans = np.linalg.norm(heads - tails, axis=1)
    block = float(np.median(spans)) if len(spans) else 0.0
    if is_globe or network.unit == "m":
        # Between cities, one node stands for all of a city.
        limit = max(_OFF_MAP_KM * (1 if is_globe else 1000), block / 10)
    else:
        radius = float(np.linalg.norm(np.ptp(nodes, axis=0))) / 2
        limit = max(2 * block, min(_BLOCKS_OFF_MAP * block, radius)) or np.inf
    is_off = away > limit
    if is_off.any() and (spans > limit / 2).any():
        pieces = np.minimum(spans // (limit / 2), _MOST_WAYPOINTS).astype(np.int64)
        offsets = arrays.offsets_of(pieces)
        edge = arrays.segment_of(offsets)
        share = (np.arange(len(edge)) - offsets[edge] + 1) / (pieces[edge] + 1)
        waypoints = tails[edge] + share[:, None] * (heads - tails)[edge]
        is_off[is_off] = KDTree(waypoints).query(lift(points[is_off]))[0] > limit
    return is_off


def _off_map(network: RoadNetwork, ends: list[_Located], given: tuple[Any, Any]) -> dict[int, str]:
    """The reason for each job with a stop off the map. It is an error if that is every job."""
    reasons = {}
    for job in np.flatnonzero(ends[0].is_off | ends[1].is_off).tolist():
        name, end = ("pickup", ends[0]) if ends[0].is_off[job] else ("drop-off", ends[1])
        reasons[job] = f"its {name} is off the map, {end.spell(end.away[job])} from any road"
    if reasons and len(reasons) == len(ends[0].nodes):
        places = given[0] if ends[0].is_off[0] else given[1]
        raise InputError(
            f"No job is on the map. The first has a stop at {trips.spell(np.asarray(places)[0])}: "
            f"{reasons[0]}. {_check_the_map(network, places)}"
        )
    return reasons


def _check_the_map(network: RoadNetwork, places: Any) -> str:
    is_in_degrees = network.kind is GreatCircle
    if isinstance(places, Points):
        is_in_degrees = places.is_in_degrees
    order = "latitude, longitude" if is_in_degrees else "x, y in the map's own system"
    return f"Check the map, and that the order is {order}."


def _default_depot(network: RoadNetwork, pickups: Ints, assumptions: list[str]) -> _Located:
    nodes = np.bincount(pickups, minlength=1).argmax(axis=0, keepdims=True)
    rule = "the busiest pickup"
    if network.points is not None and len(pickups):
        nodes = network.snap(trips.median_point(network.kind, network.points[pickups])[None])[0]
        rule = "the nearest to the median pickup"
    assumptions.append(f"The depot is node {network.nodes[nodes[0]]}, {rule} (set --depot).")
    return _at_nodes(nodes)


def _locate_depots(network: RoadNetwork, depots: Any, pickups: Any) -> _Located:
    """``depots`` may mix nodes and points."""
    like = depots if isinstance(depots, Points) else pickups
    if np.isscalar(depots):
        depots = [depots]
    listed = list(depots.values if isinstance(depots, Points) else depots)
    is_point = np.array([np.ndim(one) > 0 for one in listed], bool)
    located = _at_nodes(np.zeros(len(listed), np.int64))
    names = [one for one in listed if not np.ndim(one)]
    located.nodes[~is_point] = _locate(network, "depots", names).nodes
    if not is_point.any():
        return located
    values = arrays.points("depots", [one for one in listed if np.ndim(one)])
    points = Points(values, like.is_in_degrees) if isinstance(like, Points) else values
    snapped = _locate(network, "depots", points)
    if snapped.is_off.any():
        at = snapped.is_off.argmax()
        raise InputError(
            f"The depot, or a vehicle's start or end, at {trips.spell(values[at])} is off the map, "
            f"{snapped.spell(snapped.away[at])} from any road. {_check_the_map(network, points)}"
        )
    located.nodes[is_point], located.away[is_point] = snapped.nodes, snapped.away
    return located._replace(is_in_km=snapped.is_in_km)


def _snap_report(snapped: _Located) -> str:
    usual, most = snapped.spell(float(np.median(snapped.away))), snapped.spell(snapped.away.max())
    if snapped.is_in_km and (far := np.count_nonzero(snapped.away > _FAR_KM)):
        message = f"{far:,} points lie up to {most} from any node. Does the map cover the trips?"
        alert(message)
    return (
        "Points are snapped to the nearest node that vehicles can reach and leave: "
        f"by {usual} in the median, and {most} at most."
    )
