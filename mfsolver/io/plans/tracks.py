"""Where the vehicles pass, for maps and pictures. On a road graph that is more than the stops."""

from typing import NamedTuple

import numpy as np

from mfsolver.errors import InputError
from mfsolver.evaluation import Itinerary
from mfsolver.model import Instance, RoadGraph
from mfsolver.model.arrays import Floats, Ints


class Track(NamedTuple):
    """All routes, one after the other."""

    points: Floats  # (points, 2), across and up, in driving order.
    of_visit: Ints  # (visits,) where each of the itinerary's visits is among the points.


class DrivenNodes(NamedTuple):
    """The same as a :class:`Track`, in the nodes of a road network."""

    nodes: Ints
    of_visit: Ints


def has_positions(instance: Instance) -> bool:
    return instance.metric.positions(np.empty(0, np.int64)) is not None


def require_positions(instance: Instance) -> None:
    if not has_positions(instance):
        raise InputError("This instance has no coordinates, so its routes cannot be put on a map.")


def driven_nodes(itinerary: Itinerary) -> DrivenNodes:
    metric = itinerary.instance.metric
    if not isinstance(metric, RoadGraph):
        raise InputError("Only a plan on a road graph has nodes between its stops. Give --roads.")
    depots = itinerary.place[itinerary.starts]
    origins = np.roll(itinerary.place, 1)
    origins[itinerary.starts] = depots
    nodes, offsets = metric.paths(origins, itinerary.place)
    # A path leaves out its origin, so each route's first node is put in. That moves every later
    # node up by one for each route that has begun.
    nodes = np.insert(nodes, offsets[itinerary.starts], metric.used[depots])
    return DrivenNodes(nodes, offsets[1:] + itinerary.route)


def track_of(itinerary: Itinerary) -> Track:
    require_positions(itinerary.instance)
    metric = itinerary.instance.metric
    if isinstance(metric, RoadGraph) and metric.network.points is not None:
        driven = driven_nodes(itinerary)
        points = metric.network.kind(metric.network.points).positions(driven.nodes)
        return Track(points, driven.of_visit)
    return Track(np.asarray(metric.positions(itinerary.place)), np.arange(len(itinerary.place)))
