"""An earlier plan's trips and depot are found again, although rows have come and gone."""

import json

import networkx
import pandas
import pytest

from mfsolver import InputWarning, Instance, Result, Solution, Status, evaluate, read, solve
from mfsolver.pipeline.matching import matched, with_earlier_depot

A, B, C, D, NEW = ((x, 0, x, x / 3) for x in (1, 2, 4, 8, 30))
KINDS = ["csv", "parquet", "json", "result"]


def trips(*rows, **options):
    return Instance.from_trips([row[:2] for row in rows], [row[2:] for row in rows], **options)


def saved(instance, routes, kind, tmp_path):
    plan = Solution.from_routes(instance, routes)
    result = Result(instance, Status.FEASIBLE, solution=plan, evaluation=evaluate(instance, plan))
    if kind == "result":
        return result
    result.write(path := tmp_path / f"plan.{kind}")
    return path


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


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("before", "now", "routes"),
    [
        ((A, B, C, D), (A, C, D, NEW), [[2, 0], [1]]),
        ((A, B, C, D), (D, C, B, A), [[0, 3], [2, 1]]),
        ((A, B, C, C), (B, C, C), [[2], [0, 1]]),
    ],
    ids=["replaced", "reordered", "twins"],
)
def test_trips_without_ids_are_found_by_their_places(kind, before, now, routes, tmp_path):
    initial = saved(trips(*before, depots=[(0, 0)]), [[3, 0], [1, 2]], kind, tmp_path)
    today = trips(*now, depots=[(0, 0)])
    assert matched(initial, today).to_routes(today) == routes


def test_it_is_said_if_either_of_two_equal_trips_may_be_the_one_that_is_gone(tmp_path):
    initial = saved(trips(A, A, B, depots=[(0, 0)]), [[0, 1, 2]], "json", tmp_path)
    today = trips(A, B, depots=[(0, 0)])
    with pytest.warns(InputWarning, match="job 2 is taken to be gone"):
        assert matched(initial, today).to_routes(today) == [[0, 1]]


@pytest.mark.parametrize("kind", KINDS)
def test_trips_between_named_nodes_are_found_too(kind, tmp_path):
    initial = saved(streets("ab", "bc", "cd", depots=["a"]), [[2, 0, 1]], kind, tmp_path)
    today = streets("bc", "cd", "de", depots=["a"])
    assert matched(initial, today).to_routes(today) == [[1, 0]]


@pytest.mark.parametrize("kind", KINDS)
def test_an_id_is_not_given_to_another_trip_at_its_places(kind, tmp_path):
    initial = saved(trips(A, B, ids=["p", "q"], depots=[(0, 0)]), [[0, 1]], kind, tmp_path)
    today = trips(A, B, ids=["r", "q"], depots=[(0, 0)])
    assert matched(initial, today).to_routes(today) == [[1]]


def test_the_lock_holds_the_trip_that_was_first(tmp_path):
    initial = saved(trips(A, B, C, D, depots=[(0, 0)]), [[2, 0, 1, 3]], "json", tmp_path)
    with pytest.warns(InputWarning, match="mending"):
        result = solve(trips(A, C, D, NEW, depots=[(0, 0)]), initial=initial, lock=2, effort=0.1)
    assert result.routes[0][:2] == [1, 0]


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


def test_a_plan_without_places_keeps_only_the_routes_that_are_as_long_as_before(tmp_path):
    initial = without_places(saved(trips(A, B, C, D), [[1, 0], [2, 3]], "json", tmp_path))
    today = with_earlier_depot(trips(A, B, D, NEW), initial)
    with pytest.warns(InputWarning, match="1 of its 2 routes are not what they were"):
        assert matched(initial, today).to_routes(today) == [[1, 0]]


def test_a_sol_file_whose_nodes_have_shifted_is_not_taken_in_silence(tmp_path):
    initial = saved(trips(A, B, C, depots=[(0, 0)]), [[0, 1, 2]], "sol", tmp_path)
    with pytest.warns(InputWarning, match="names stops by position"):
        matched(initial, trips(A, C, NEW, depots=[(0, 0)]))


def test_check_takes_the_plans_depot_for_an_assumed_one_and_says_so(cli, write, tmp_path):
    plan = saved(trips((3, 4, 6, 8), depots=[(0, 0)]), [[0]], "csv", tmp_path)
    run = cli("check", write("pickup_x,pickup_y,dropoff_x,dropoff_y\n3,4,6,8\n"), plan)
    assert (run.status, "20.0" in run.out) == (0, True)
    assert "The depot is that of the plan given, 0,0" in run.out
