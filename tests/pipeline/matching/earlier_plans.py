"""Small instances, and their plans as each kind of file and as a result."""

import json

import networkx
import pandas

from mfsolver import Instance, read
from tests.given_plans import result_for

A, B, C, D, NEW = ((x, 0, x, x / 3) for x in (1, 2, 4, 8, 30))
KINDS = ["csv", "parquet", "json", "result"]


def saved(instance, routes, kind, tmp_path, vehicle_types=0):
    result = result_for(instance, routes, vehicle_types)
    if kind == "result":
        return result
    path = tmp_path / f"plan.{kind}"
    result.write(path)
    return path


def trips(*rows, **options):
    return Instance.from_trips([row[:2] for row in rows], [row[2:] for row in rows], **options)


def without_places(path):
    document = json.loads(path.read_text())
    del document["places"]
    keys = ("vehicle", "distance", "jobs")
    document["routes"] = [{key: route[key] for key in keys} for route in document["routes"]]
    path.write_text(json.dumps(document))
    return path


def streets(*pairs, **options):
    roads = networkx.cycle_graph("abcde")
    networkx.set_edge_attributes(roads, 1.0, "length")
    frame = pandas.DataFrame(map(tuple, pairs), columns=["pickup_node", "dropoff_node"])
    return read(frame, roads=roads, **options)
