"""Plans that list only node numbers."""

import pytest

from mfsolver import InputError, InputWarning, read, read_solution
from mfsolver.pipeline.matching import matched
from tests.io.standard.test_formats import VRP
from tests.pipeline.matching.earlier_plans import (
    NEW,
    A,
    B,
    C,
    saved,
    trips,
)


def test_a_sol_file_whose_nodes_have_shifted_is_not_taken_in_silence(tmp_path):
    initial = saved(trips(A, B, C, depots=[(0, 0)]), [[0, 1, 2]], "sol", tmp_path)
    with pytest.warns(InputWarning, match="names stops by position"):
        matched(initial, trips(A, C, NEW, depots=[(0, 0)]))


@pytest.mark.parametrize("word", ["0", "4", "-1", "x"])
def test_a_word_that_is_no_customer_is_refused_with_its_line(write, word):
    plan = write(f"Route #1: 3\n\nRoute #2: 1 {word} 2\n", "a.sol")
    with pytest.raises(InputError, match=f"line 3: '{word}' is no customer"):
        read_solution(plan, read(write(VRP, "a.vrp")))


def test_a_tour_is_cut_at_each_visit_to_the_depot_wherever_it_begins(write):
    instance = read(write(VRP, "a.vrp"))
    tour = write("TOUR_SECTION\n3 1 4 1 2\n-1\nEOF", "a.tour")
    assert read_solution(tour, instance).to_routes(instance) == [[2], [0, 1]]


@pytest.mark.parametrize(
    ("nodes", "message"),
    [("1 2 5", "visits 5; the nodes are 1 to 4"), ("2 3 4", "never visits the depot")],
)
def test_a_tour_of_other_nodes_is_refused(write, nodes, message):
    with pytest.raises(InputError, match=message):
        read_solution(write(f"TOUR_SECTION\n{nodes}\n", "a.tour"), read(write(VRP, "a.vrp")))
