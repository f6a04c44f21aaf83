"""Puts trips and depots on a map, whether they are given as nodes or as points."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mfsolver.errors import InputError, alert
from mfsolver.model import arrays, units
from mfsolver.model.arrays import Bools, Floats, Ints
from mfsolver.model.assumptions import depot_at_node
from mfsolver.model.layout import Layout
from mfsolver.model.metric import GreatCircle
from mfsolver.model.points import Points, median_point, point_as_text
from mfsolver.model.roads import RoadGraph, RoadNetwork

# These are rules of thumb. A "block" is the straight length of the map's median edge.
_FAR_KM = 1.0  # A point that moves further gets a warning.
_OFF_MAP_KM = 2.0  # The middle of a large park or an airfield is nearer than this to a road.
_CITIES_PER_BLOCK = 10  # On a map between cities, a node stands for all within 1/10 of a block.
_LEAST_BLOCKS_OFF_MAP = 2  # Where the coordinates' unit is unknown, the limit is the map's radius,
_MOST_BLOCKS_OFF_MAP = 20  # but within these two. That many city blocks are about 2 km.
_MOST_WAYPOINTS = 1000  # On one edge, to bound the memory.


class _Located(NamedTuple):
    """Each place's node, how far it is from there, and whether that is too far.

    ``away`` is in km where ``is_in_km``, and otherwise in the unit of the map's coordinates. It is
    NaN for a place that was given as a node.
    """

    nodes: Ints
    away: Floats
    is_off: Bools
    is_in_km: bool = False

    def distance_of(self, place: int) -> str:
        return _distance_as_text(self.away[place], self.is_in_km)


def lay_out_on_map(
    network: RoadNetwork, pickups: ArrayLike, dropoffs: ArrayLike, depots: Any
) -> Layout:
    """For trips given as nodes or points. Bare depots are points of the trips' kind."""
    assumptions: list[str] = []
    if any(isinstance(places, Points) and places.is_in_degrees for places in (pickups, depots)):
        network = _in_degrees(network, assumptions)
    origins = _locate(network, "pickups", pickups)
    destinations = _locate(network, "dropoffs", dropoffs)
    if len(origins.nodes) != len(destinations.nodes):
        raise InputError("pickups and dropoffs differ in length; give one of each for every job.")

    off_map = _reasons_off_map(origins, destinations)
    is_on_map = ~(origins.is_off | destinations.is_off)
    if off_map and not is_on_map.any():
        raise _no_job_on_map(network, pickups if origins.is_off[0] else dropoffs, off_map[0])

    if depots is None:
        bases = _default_depot(network, origins.nodes[is_on_map], assumptions)
    else:
        bases = _locate_depots(network, depots, pickups)
    away = np.concatenate([origins.away[is_on_map], destinations.away[is_on_map], bases.away])
    is_in_km = origins.is_in_km or destinations.is_in_km or bases.is_in_km
    _report_snapping(away[~np.isnan(away)], is_in_km, assumptions)

    stops = np.column_stack([origins.nodes, destinations.nodes]).ravel()
    used, places = np.unique(np.concatenate([stops, bases.nodes]), return_inverse=True)
    return Layout(
        metric=RoadGraph(network, used),
        places=places[: len(stops)].reshape(-1, 2),
        depots=places[len(stops) :],
        assumptions=assumptions,
        off_map=off_map,
    )


def _in_degrees(network: RoadNetwork, assumptions: list[str]) -> RoadNetwork:
    """``network`` with (lat, lon), for places in degrees. Its x and y may be those, unmarked."""
    if network.points is None or network.kind is GreatCircle:
        return network
    points = network.points[:, ::-1]
    if network.unit in units.PER_KM or (np.abs(points) > GreatCircle.LIMITS).any():
        raise InputError("The places are in degrees, and the map is not. Save the map unprojected.")
    assumptions.append("The map's x and y are longitude and latitude.")
    metres = units.metres_between(points, network.tails, network.heads)
    unit = units.unit_of(network.weight, network.lengths, metres)
    return network.changed(points=points, is_geographic=True, unit=unit)


def _at_nodes(nodes: Ints) -> _Located:
    return _Located(nodes, np.full(len(nodes), np.nan), np.zeros(len(nodes), bool))


def _locate(network: RoadNetwork, name: str, places: Any) -> _Located:
    """``places`` are (n, 2) points, or else nodes. Errors call them ``name``."""
    if np.ndim(places) != 2:
        nodes = network.find(places)
        if (nodes < 0).any():
            unknown = list(places)[nodes.argmin()]
            raise InputError(f"{name} names {unknown!r}, which is no node of the map.")
        return _at_nodes(nodes)
    network, points = _in_one_system(network, name, places)
    nodes, away = network.snap(points)
    is_off = _is_off(network, points, away)
    if network.kind is GreatCircle:
        return _Located(nodes, away, is_off, is_in_km=True)
    if network.unit == "m":
        return _Located(nodes, away / units.PER_KM["m"], is_off, is_in_km=True)
    return _Located(nodes, away, is_off)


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
    degrees = points[:, ::-1]  # x is the longitude.
    is_beyond = (np.abs(degrees) > GreatCircle.LIMITS).any(axis=1)
    if is_beyond.any():
        raise InputError(
            f"The map is in degrees, and the {name} are not: one is at x,y "
            f"{point_as_text(points[is_beyond.argmax()])}. Give them as latitude and longitude, or "
            "project the map as they are."
        )
    return network, degrees


def _is_off(network: RoadNetwork, points: Floats, away: Floats) -> Bools:
    """Whether each point, ``away`` from its nearest node, is also far from every edge."""
    from scipy.spatial import KDTree

    nodes = network.in_space(np.asarray(network.points))
    is_in_core = np.isin(network.tails, network.core) & np.isin(network.heads, network.core)
    tails, heads = nodes[network.tails[is_in_core]], nodes[network.heads[is_in_core]]
    spans = np.linalg.norm(heads - tails, axis=1)
    limit = _off_map_limit(network, nodes, spans)
    is_off = away > limit

    # Beside a long edge, a point may be near the road and yet far from both of its ends.
    spacing = limit / 2
    if is_off.any() and (spans > spacing).any():
        counts = np.minimum(spans // spacing, _MOST_WAYPOINTS).astype(np.int64)
        waypoints = KDTree(_waypoints(tails, heads, counts))
        from_road, _ = waypoints.query(network.in_space(points[is_off]))
        is_off[is_off] = from_road > limit
    return is_off


def _off_map_limit(network: RoadNetwork, nodes: Floats, spans: Floats) -> float:
    """How far from a road a point may be, in the unit of the ``nodes`` and the edges' ``spans``."""
    block = float(np.median(spans)) if len(spans) else 0.0
    if network.kind is GreatCircle:
        return max(_OFF_MAP_KM, block / _CITIES_PER_BLOCK)
    if network.unit == "m":
        return max(_OFF_MAP_KM * units.PER_KM["m"], block / _CITIES_PER_BLOCK)
    if block == 0:
        return np.inf  # The map has no scale.
    radius = float(np.linalg.norm(np.ptp(nodes, axis=0))) / 2
    return float(np.clip(radius, _LEAST_BLOCKS_OFF_MAP * block, _MOST_BLOCKS_OFF_MAP * block))


def _waypoints(tails: Floats, heads: Floats, counts: Ints) -> Floats:
    """So many points, evenly spaced, strictly between the ends of each edge."""
    offsets = arrays.offsets_of(counts)
    edge = arrays.segment_of(offsets)
    share = (np.arange(len(edge)) - offsets[edge] + 1) / (counts[edge] + 1)
    return tails[edge] + share[:, None] * (heads - tails)[edge]


def _reasons_off_map(origins: _Located, destinations: _Located) -> dict[int, str]:
    """By index, the jobs with a stop off the map."""
    reasons = {}
    for job in np.flatnonzero(origins.is_off | destinations.is_off).tolist():
        name, stops = ("pickup", origins) if origins.is_off[job] else ("drop-off", destinations)
        reasons[job] = f"its {name} is off the map, {stops.distance_of(job)} from any road"
    return reasons


def _no_job_on_map(network: RoadNetwork, places: Any, first_reason: str) -> InputError:
    return InputError(
        f"No job is on the map. The first has a stop at {point_as_text(np.asarray(places)[0])}: "
        f"{first_reason}. {_remedy(network, places)}"
    )


def _remedy(network: RoadNetwork, places: Any) -> str:
    is_in_degrees = network.kind is GreatCircle
    if isinstance(places, Points):
        is_in_degrees = places.is_in_degrees
    order = "latitude, longitude" if is_in_degrees else "x, y in the map's own system"
    return f"Check the map, and that the order is {order}."


def _default_depot(network: RoadNetwork, pickups: Ints, assumptions: list[str]) -> _Located:
    if network.points is not None and len(pickups):
        median = median_point(network.kind, network.points[pickups])
        nodes, _ = network.snap(median[None])
        reason = "nearest to the median pickup"
    else:
        nodes = np.bincount(pickups, minlength=1).argmax(axis=0, keepdims=True)
        reason = "busiest pickup"
    assumptions.append(depot_at_node(network.nodes[nodes.item()], reason))
    return _at_nodes(nodes)


def _locate_depots(network: RoadNetwork, depots: Any, pickups: Any) -> _Located:
    """``depots`` may mix nodes and points."""
    like = depots if isinstance(depots, Points) else pickups
    if np.isscalar(depots):
        depots = [depots]
    listed = list(depots.values if isinstance(depots, Points) else depots)
    is_point = np.array([np.ndim(one) > 0 for one in listed], bool)
    located = _at_nodes(np.zeros(len(listed), np.int64))
    names = [one for one in listed if np.ndim(one) == 0]
    located.nodes[~is_point] = _locate(network, "depots", names).nodes
    if not is_point.any():
        return located

    values = arrays.points("depots", [one for one in listed if np.ndim(one) > 0])
    points = Points(values, like.is_in_degrees) if isinstance(like, Points) else values
    snapped = _locate(network, "depots", points)
    if snapped.is_off.any():
        at = int(snapped.is_off.argmax())
        raise InputError(
            f"The depot, or a vehicle's start or end, at {point_as_text(values[at])} is off the "
            f"map, {snapped.distance_of(at)} from any road. {_remedy(network, points)}"
        )
    located.nodes[is_point] = snapped.nodes
    located.away[is_point] = snapped.away
    return located._replace(is_in_km=snapped.is_in_km)


def _report_snapping(away: Floats, is_in_km: bool, assumptions: list[str]) -> None:
    """States how far the points moved, if there were any, and warns if that is far."""
    if not len(away):
        return
    usual = _distance_as_text(float(np.median(away)), is_in_km)
    most = _distance_as_text(away.max(), is_in_km)
    num_far = np.count_nonzero(away > _FAR_KM)
    if is_in_km and num_far:
        alert(f"{num_far:,} points lie up to {most} from any node. Does the map cover the trips?")
    assumptions.append(
        "Points are snapped to the nearest node that vehicles can reach and leave: "
        f"by {usual} in the median, and {most} at most."
    )


def _distance_as_text(distance: float, is_in_km: bool) -> str:
    if not is_in_km:
        return f"{distance:,.0f}" if distance >= 1000 else f"{distance:.4g}"
    return f"{distance:,.0f} km" if distance >= 10 else f"{distance * units.PER_KM['m']:,.0f} m"
