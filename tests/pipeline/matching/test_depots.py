"""An assumed depot gives way to an earlier plan's."""

import pytest

from mfsolver import InputWarning, Solution, evaluate
from mfsolver.pipeline.matching import matched, with_earlier_depot
from tests.pipeline.matching.earlier_plans import (
    KINDS,
    NEW,
    A,
    B,
    C,
    saved,
    streets,
    trips,
    without_places,
)


@pytest.mark.parametrize("kind", KINDS)
def test_an_assumed_depot_stays_where_it_was(kind, tmp_path):
    initial = saved(trips(A, B, C), [[0, 1, 2]], kind, tmp_path)
    with pytest.warns(InputWarning, match="depot has moved from 2,0 to 4,0"):
        matched(initial, trips(A, C, NEW))
    today = with_earlier_depot(trips(A, C, NEW), initial)
    assert today.metric.points[today.fleet.start].tolist() == [[2, 0]]
    assert today.assumptions[0] == "The depot is that of the plan given, 2,0 (set --depot)."
    given = trips(A, C, NEW, depots=[(9, 9)])
    assert with_earlier_depot(given, initial) is given


@pytest.mark.parametrize("kind", [*KINDS, "json without places"])
def test_an_assumed_depot_stays_at_its_node(kind, tmp_path):
    initial = saved(streets("ab", "ac"), [[0, 1]], kind.split()[0], tmp_path)
    initial = without_places(initial) if "without" in kind else initial
    today = with_earlier_depot(streets("cd"), initial)
    assert today.metric.describe(today.fleet.start)["node"].tolist() == ["a"]
    assert evaluate(today, Solution.from_routes(today, [[0]])).cost == 5


def test_check_takes_the_plans_depot_for_an_assumed_one_and_says_so(cli, write, tmp_path):
    plan = saved(trips((3, 4, 6, 8), depots=[(0, 0)]), [[0]], "csv", tmp_path)
    run = cli("check", write("pickup_x,pickup_y,dropoff_x,dropoff_y\n3,4,6,8\n"), plan)
    assert (run.status, "20.0" in run.out) == (0, True)
    assert "The depot is that of the plan given, 0,0" in run.out
