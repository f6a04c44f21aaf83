"""The readers say what a file states, with no instance to go by."""

import json

import numpy as np

from mfsolver.io.plans.formats import read_plan, read_starts
from mfsolver.io.plans.stated import Vocabulary

BY_NODES = Vocabulary(("pickup", "dropoff"), {"node": np.empty(0, object)}, has_vehicle_names=True)


def test_a_table_states_its_stops_and_starts_in_the_order_of_its_rows(write):
    path = write(
        "vehicle,stop,action,job,node\n"
        ",,unserved,c,\n"
        "van,2,Drop-off,'=a,quay\n"
        "van,0,start,,mill\n"
        "van,1,pickup,'=a,park\n"
    )
    plan = read_plan(path, BY_NODES)
    assert plan.stops.jobs == ["=a", "=a"]
    assert plan.stops.steps.tolist() == [1, 0]
    assert plan.stops.places["node"].tolist() == ["quay", "park"]
    assert plan.ranks.tolist() == [2, 1]
    assert plan.starts.places["node"].tolist() == ["mill"]
    assert read_starts(path, BY_NODES)["node"].tolist() == ["mill"]
    assert str(plan.stops.fault(1, "is odd")) == f"{path}, row 4, column 'job': '=a' is odd."
    fault = plan.starts.fault(0, "node", "is odd")
    assert str(fault) == f"{path}, row 3, column 'node': 'mill' is odd."


def test_json_states_shared_rides_by_their_stops_and_leaves_unlisted_places_unknown(write):
    document = {
        "format": "mfsolver-solution",
        "version": 1,
        "routes": [
            {"vehicle": "van", "jobs": [1, 2], "stops": [1, 2, 1, 2], "start_node": "mill"},
            {"vehicle": 7, "jobs": [3], "distance": 2.5},
        ],
        "places": {"job": [3, 1], "pickup_node": ["e", "a"], "dropoff_node": ["f", "b"]},
    }
    plan = read_plan(write(json.dumps(document), "plan.json"), BY_NODES)
    assert plan.vehicles.names == ["van", "7"]
    assert plan.stops.jobs == ["1", "2", "1", "2", "3", "3"]
    assert plan.stops.steps.tolist() == [0, 0, 1, 1, 0, 1]
    assert plan.stops.mentions.tolist() == [0, 0, 0, 0, 1, 1]
    assert plan.stops.places["node"].tolist() == ["a", "", "b", "", "e", "f"]
    assert plan.starts.places["node"].tolist() == ["mill", ""]
    np.testing.assert_array_equal(plan.lengths, [np.nan, 2.5])


def test_a_sol_file_states_nodes_and_a_cost(write):
    routes = read_plan(write("Route #2: 4, 1\nRoute #3:\nroute 5 : 2\nCost 7.5\n"), BY_NODES)
    assert routes.nodes.tolist() == [4, 1, 2]
    assert routes.offsets.tolist() == [0, 2, 2, 3]
    assert routes.vehicles.tolist() == [2, 3, 5]
    assert routes.cost == 7.5
