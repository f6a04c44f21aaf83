"""Routes as lines on a map. On a road graph they follow the nodes that are driven."""

import itertools
import json
import os

import numpy as np

from mfsolver.errors import InputError
from mfsolver.evaluation import Itinerary
from mfsolver.io.files import replacing
from mfsolver.model import Instance, RoadGraph, Solution
from mfsolver.model.arrays import Floats, Ints


def require_positions(instance: Instance) -> None:
    if instance.metric.positions(np.empty(0, np.int64)) is None:
        raise InputError("This instance has no coordinates, so its routes cannot be put on a map.")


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
    itinerary = Itinerary(instance, solution)
    points, visits = track(itinerary)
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
