"""Routes as lines on a map. On a road graph they follow the nodes that are driven."""

import json
import os
from typing import Any

import numpy as np

from mfsolver.errors import InputError
from mfsolver.evaluation import Itinerary
from mfsolver.io.files import replacing
from mfsolver.io.plans.tracks import require_positions, track_of
from mfsolver.model import GreatCircle, Instance, Metric, RoadGraph, Solution, Tsplib
from mfsolver.model.arrays import Floats
from mfsolver.model.geo_matrix import GeoMatrix
from mfsolver.model.solution import split_by_route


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


def write_geojson(path: str | os.PathLike[str], instance: Instance, solution: Solution) -> None:
    require_degrees(instance)
    itinerary = Itinerary(instance, solution)
    jobs, offsets = solution.to_jobs(instance)
    routes = zip(
        itinerary.vehicles.tolist(),
        itinerary.per_route(itinerary.leg).tolist(),
        split_by_route(instance.jobs.ids[jobs], offsets),
        _lines(itinerary),
        strict=True,
    )
    features = [
        {
            "type": "Feature",
            "properties": {"vehicle": vehicle, "distance": distance, "jobs": ids},
            "geometry": _line_string(line),
        }
        for vehicle, distance, ids, line in routes
    ]
    unserved = [job._asdict() for job in instance.unserved]
    document = {"type": "FeatureCollection", "features": features, "unserved": unserved}
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(document) + "\n", encoding="utf-8")


def _lines(itinerary: Itinerary) -> list[list[Any]]:
    """Each route's points, in decimal degrees."""
    track = track_of(itinerary)
    points = track.points
    if _is_tsplib_geo(itinerary.instance.metric):
        points = _decimal_degrees(points)
    return split_by_route(points, np.append(track.of_visit[itinerary.starts], len(points)))


def _line_string(points: list[Any]) -> dict[str, Any]:
    if len(points) == 1:  # A line needs two points, even if its vehicle never moves.
        points = [*points, *points]
    return {"type": "LineString", "coordinates": points}


def _decimal_degrees(points: Floats) -> Floats:
    """TSPLIB's 38.24 is 38 degrees and 24 minutes."""
    degrees = np.trunc(points)
    return degrees + (points - degrees) * 100 / 60


def _is_tsplib_geo(metric: Metric) -> bool:
    return isinstance(metric, Tsplib) and metric.formula == "GEO"
