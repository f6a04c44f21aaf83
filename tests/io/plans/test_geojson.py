import json

import pytest

from mfsolver import (
    InputError,
    Instance,
    read,
    write_instance,
)
from mfsolver.io.plans.formats import check_output
from mfsolver.model import Matrix, Plane, RoadGraph, RoadNetwork
from tests.given_plans import in_input_order
from tests.io.standard.test_formats import SARTORI


def coordinates(result, tmp_path):
    result.write(tmp_path / "plan.geojson")
    (line,) = json.loads((tmp_path / "plan.geojson").read_text())["features"]
    return line["geometry"]["coordinates"]


def test_geojson_is_in_decimal_degrees_with_the_longitude_first(write, tmp_path):
    tour = (
        "TYPE: TSP\nDIMENSION: 2\nEDGE_WEIGHT_TYPE: GEO\nNODE_COORD_SECTION\n1 38.3 -20.45\n2 1 2"
    )
    assert coordinates(in_input_order(read(write(tour))), tmp_path)[0] == pytest.approx(
        [-20.75, 38.5]
    )
    write_instance(read(write(SARTORI)), tmp_path / "a.json")
    assert coordinates(in_input_order(read(tmp_path / "a.json")), tmp_path)[0] == [2.1, 41.3]


@pytest.mark.parametrize(
    "metric",
    [
        Plane([(0, 0), (3, 4)]),
        Matrix([[0, 5], [5, 0]], points=[(0, 0), (3, 4)]),
        RoadGraph(RoadNetwork(["a", "b"], [0, 1], [1, 0], [5, 5], [(0, 0), (3, 4)]), [0, 1]),
    ],
    ids=["plane", "matrix", "projected map"],
)
def test_geojson_is_refused_for_what_is_not_in_degrees(metric, tmp_path):
    instance = Instance.from_trips([0], [1], depots=[0], metric=metric)
    with pytest.raises(InputError, match="not known to be degrees"):
        check_output(tmp_path / "plan.geojson", instance)
    with pytest.raises(InputError, match="not known to be degrees"):
        in_input_order(instance).write(tmp_path / "plan.geojson")
