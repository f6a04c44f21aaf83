"""Routes as lines on a map. On a road graph they follow the nodes that are driven."""

import itertools
import json
import os

import numpy as np

from mfsolver.errors import InputError
from mfsolver.evaluation import Itinerary
from mfsolver.io.files import replacing
from mfsolver.model import GreatCircle, Instance, Matrix, Metric, RoadGraph, Solution, Tsplib
from mfsolver.model.arrays import Floats, Ints


class GeoMatrix(Matrix):
    """A :class:`Matrix` whose ``points`` are (longitude, latitude) in degrees."""


def require_positions(instance: Instance) -> None:
    if instance.metric.positions(np.empty(0, np.int64)) is None:
        raise InputError("This instance has no coordinates, so its routes cannot be put on a map.")


def require_degrees(instance: Instance) -> None:
    """GeoJSON's coordinates are longitudes and latitudes (RFC 7946), whatever was meant."""
    require_positions(instance)
    metric = instance.metric
    if isinstance(metric, RoadGraph):
        is_on_globe = metric.network.kind is GreatCircle
    else:
        is_on_globe = isinstance(metric, GreatCircle | GeoMatrix) or _is_tsplib_geo(metric)
    if not is_on_globe:
        raise InputError(
            "GeoJSON holds longitudes and latitudes, and this instance's coordinates are not known "
            "to be degrees. Write the plan as .csv or .json, or draw it with --plot."
        )


def driven_nodes(itinerary: Itinerary) -> tuple[Ints, Ints]:
    """The network's nodes in driving order, and where each visit is among them."""
    metric = itinerary.instance.metric
    if not isinstance(metric, RoadGraph):
        raise InputError("Only a plan on a road graph has nodes between its stops. Give --roads.")
    origins = np.roll(itinerary.place, 1)
    origins[itinerary.starts] = itinerary.place[itinerary.starts]
    nodes, offsets = metric.paths(origins, itinerary.place)
    nodes = np.insert(nodes, offsets[itinerary.starts], metric.used[origins[itinerary.starts]])
    return nodes, offsets[1:] + itinerary.route


def track(itinerary: Itinerary) -> tuple[Floats, Ints]:
    """The points that the vehicles pass, across and up, and where each visit is among them."""
    require_positions(itinerary.instance)
    metric = itinerary.instance.metric
    places, visits = itinerary.place, np.arange(len(itinerary.place))
    if isinstance(metric, RoadGraph) and metric.network.points is not None:
        places, visits = driven_nodes(itinerary)
        metric = metric.network.kind(metric.network.points)
    return np.asarray(metric.positions(places)), visits


def write_geojson(path: str | os.PathLike[str], instance: Instance, solution: Solution) -> None:
    require_degrees(instance)
    itinerary = Itinerary(instance, solution)
    points, visits = track(itinerary)
    if _is_tsplib_geo(instance.metric):  # Its 38.24 is 38 degrees and 24 minutes.
        points = np.trunc(points) + (points - np.trunc(points)) * 100 / 60
    jobs, offsets = solution.to_jobs(instance)
    lines = zip(
        itinerary.vehicles.tolist(),
        itinerary.per_route(itinerary.leg).tolist(),
        itertools.pairwise(offsets),
        zip(visits[itinerary.starts], visits[itinerary.ends], strict=True),
        strict=True,
    )
    features = [
        {
            "type": "Feature",
            "properties": {
                "vehicle": vehicle,
                "distance": distance,
                "jobs": instance.jobs.ids[jobs[slice(*span)]].tolist(),
            },
            # A line needs two points, even if its vehicle never moves.
            "geometry": {
                "type": "LineString",
                "coordinates": points[first : last + 1].tolist() * (2 if first == last else 1),
            },
        }
        for vehicle, distance, span, (first, last) in lines
    ]
    unserved = [job._asdict() for job in instance.unserved]
    document = {"type": "FeatureCollection", "features": features, "unserved": unserved}
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(document) + "\n", encoding="utf-8")


def _is_tsplib_geo(metric: Metric) -> bool:
    return isinstance(metric, Tsplib) and metric.formula == "GEO"
