"""Stored instances and plans tell an assumed depot by its sentence, so the wording is fixed."""

import pytest

from mfsolver import Instance
from mfsolver.model import RoadNetwork
from mfsolver.model.assumptions import depot_named_in, has_assumed_depot

NETWORK = RoadNetwork(["a", "b, the bridge"], tails=[0, 1], heads=[1, 0], lengths=[1, 1])


@pytest.mark.parametrize(
    ("pickup", "metric", "description", "named"),
    [
        ((1.5, -2), "plane", "the median pickup, 1.5,-2", ["1.5", "-2"]),
        ("b, the bridge", NETWORK, "node b, the bridge, the busiest pickup", ["b, the bridge"]),
    ],
)
def test_an_assumed_depot_is_recognised_by_its_sentence(pickup, metric, description, named):
    instance = Instance.from_trips([pickup], [pickup], metric=metric)
    sentence, *others = instance.assumptions
    assert sentence == f"The depot is {description} (set --depot)."
    assert has_assumed_depot(instance)
    assert depot_named_in(sentence) == named
    assert not any(map(depot_named_in, others))


def test_a_given_depot_is_not_assumed():
    assert not has_assumed_depot(Instance.from_trips([(0, 0)], [(1, 1)], depots=[(0, 0)]))
