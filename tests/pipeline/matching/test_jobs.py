"""An earlier plan's trips are found again, although rows have come and gone."""

import pytest

from mfsolver import InputError, InputWarning, solve
from mfsolver.pipeline.matching import matched, with_earlier_depot
from tests.pipeline.matching.earlier_plans import (
    KINDS,
    NEW,
    A,
    B,
    C,
    D,
    saved,
    streets,
    trips,
    without_places,
)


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


def test_a_plan_without_places_keeps_only_the_routes_that_are_as_long_as_before(tmp_path):
    initial = without_places(saved(trips(A, B, C, D), [[1, 0], [2, 3]], "json", tmp_path))
    today = with_earlier_depot(trips(A, B, D, NEW), initial)
    with pytest.warns(InputWarning, match="1 of its 2 routes are not what they were"):
        assert matched(initial, today).to_routes(today) == [[1, 0]]


@pytest.mark.parametrize("kind", KINDS)
def test_a_plan_that_shares_no_job_is_refused_even_as_a_start(kind, tmp_path):
    initial = saved(trips(A, ids=["p"], depots=[(0, 0)]), [[0]], kind, tmp_path)
    with pytest.raises(InputError, match=r"'p' is no usable job|shares no job id"):
        matched(initial, trips(A, ids=["q"], depots=[(0, 0)]))
