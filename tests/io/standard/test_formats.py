"""The published formats: VRPLIB and TSPLIB, Solomon, Li & Lim, and Sartori & Buriol."""

import re

import numpy as np
import pytest

import mfsolver
from mfsolver import InputError, MfsolverError, UnsupportedError, evaluate, read, read_solution

VRP = """NAME : tiny
COMMENT : GEOFF's file
TYPE : CVRP
DIMENSION : 4
EDGE_WEIGHT_TYPE : EUC_2D
CAPACITY : 10
NODE_COORD_SECTION
1 0 0
2 3 4
3 6 8
4 1 1
DEMAND_SECTION
1 0
2 4
3 5
4 6
DEPOT_SECTION
1
-1
EOF
"""
SOLOMON = """tiny

VEHICLE
NUMBER     CAPACITY
  2         10

CUSTOMER
CUST NO.  XCOORD.   YCOORD.    DEMAND   READY TIME  DUE DATE   SERVICE   TIME

    0      0      0     0    0   100   0
    1      3.0    4     4    0    50   2
    2      6      8.5   5   10    60   2
"""
LI_LIM = "2 10 1\n0 0 0 0 0 99 0 0 0\n1 3 4 5 0 50 1 0 2\n2 6 8 -5 0 60 1 1 0\n"
SARTORI = """NAME: tiny
SIZE: 3
ROUTE-TIME: 240
CAPACITY: 6
NODES
0 41.3 2.1 0 0 240 0 0 0
1 41.4 2.2 5 0 100 5 0 2
2 41.5 2.3 -5 0 200 5 1 0
EDGES
0 2 14
3 0 12
13 11 0
EOF"""
PUBLISHED = {
    "vrplib/A-n32-k5.vrp": 784,
    "vrplib/X-n1001-k43.vrp": 72355,
    "vrplib/E-n13-k4.vrp": 247,
    "vrplib/CMT6.vrp": 555.43,
    "vrplib/Flanders2.vrp": 4373244,
    "vrplib/C101.txt": 827.3,
    "vrplib/RC201.txt": 1261.8,
    "vrplib/C1_10_1.vrp": 42444.8,
    "vrplib/PR11A.vrp": 6655.548,
    "vrplib/X115-HVRP.vrp": 1941256,
    "vrplib/att48.tsp": 10628,
    "vrplib/ulysses22.tsp": 7013,
    "pdptw/lc101.pdptw": 828.94,
    "pdptw/lr1_4_1.txt": 10639.75,
    "pdptw/lc1_10_1.txt": 42488.66,
    "pdptw/bar-n100-1.txt": 732,
    "pdptw/nyc-n100-1.txt": 634,
}


def distances(instance):
    places = np.arange(instance.metric.num_places)
    return instance.metric.block(places, places)


@pytest.mark.parametrize(("name", "cost"), PUBLISHED.items())
def test_published_solutions_are_feasible_at_their_published_cost(data, name, cost):
    path = data / name
    (solution,) = [
        p for end in ("sol", "opt.tour", "6_*") for p in path.parent.glob(f"{path.stem}.{end}")
    ]
    instance = read(path)
    evaluation = evaluate(instance, read_solution(solution, instance))
    assert evaluation.feasible
    assert evaluation.cost == pytest.approx(cost, abs=0.007)


@pytest.mark.parametrize(
    ("name", "cost"), [("gr17.tsp", 2085), ("br17.atsp", 39), ("brazil58.tsp", 25395)]
)
def test_explicit_tours_reach_their_known_optima(data, name, cost):
    assert mfsolver.solve(data / "vrplib" / name, effort=0.3).cost == cost


@pytest.mark.parametrize(
    ("name", "cause"),
    [("M-n101-k10-C34-V4", "groups"), ("X-n524-50-k125", "backhauls"), ("C201R0.25", "release")],
)
def test_constraints_that_cannot_be_honoured_are_refused_by_name(data, name, cause):
    with pytest.raises(UnsupportedError, match=f"line \\d+.*{cause}"):
        read(data / "vrplib" / f"{name}.vrp")


def test_both_layouts_of_li_and_lim_agree(data):
    native, other = (read(data / "pdptw" / name) for name in ("lc101.txt", "lc101.pdptw"))
    assert np.array_equal(native.jobs.places, other.jobs.places)
    assert read(data / "pdptw" / "lrc206.vrp").num_jobs == 51


@pytest.mark.parametrize(
    "text",
    [
        VRP.lower(),
        "\ufeff" + VRP.replace("\n", "\r\n"),
        "My depot's file\n\n" + VRP.replace(" ", "\t"),
        VRP.replace("CAPACITY : 10\n", "").replace("DEPOT_S", "CAPACITY: 10\nDEPOT_S"),
        VRP.replace("2 3 4\n3 6 8\n", "3 6 8\n\n2 3.0 4\n"),
        VRP.replace("-1\nEOF\n", ""),
    ],
)
def test_files_as_people_save_them_read_alike(write, text):
    instance = read(write(text, "any.dat"))
    assert distances(instance)[0].tolist() == [0, 5, 10, 1]
    assert (instance.jobs.load.tolist(), instance.fleet.capacity[0]) == ([4, 5, 6], 10)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("DIMENSION : 4", "DIMENSION : 5", "line 7: NODE_COORD_SECTION has 4 rows, not 5"),
        ("3 6 8", "3 6,5 8", "line 10: '6,5' is not a usable number"),
        ("3 6 8", "3 6", "line 10: 2 numbers where 3 belong"),
        ("3 6 8", "2 6 8", "line 10: the row is numbered 2"),
        ("CAPACITY", "CAPACTY", "line 6: the key 'CAPACTY' is unknown. Did you mean CAPACITY"),
        (VRP[VRP.index("DEMAND") :], "", "DEMAND is missing"),
    ],
)
def test_faults_get_their_line_and_cause(write, old, new, message):
    with pytest.raises(InputError, match=message):
        read(write(VRP.replace(old, new), "bad.vrp"))


@pytest.mark.parametrize(
    ("rounding", "length"), [("round", 1), ("dimacs", 1.4), ("exact", 1.414), ("none", 2**0.5)]
)
def test_rounding_can_be_overridden_and_is_stated(write, rounding, length):
    instance = read(write(VRP, "a.vrp"), rounding=rounding)
    assert distances(instance)[0, 3] == length
    assert mfsolver.solve(instance).to_dict()["rounding"] == rounding


@pytest.mark.parametrize(
    "layout",
    [f"{a}{b}_{c}" for a in ("UPPER", "LOWER") for b in ("", "_DIAG") for c in ("ROW", "COL")],
)
def test_every_triangle_gives_the_same_matrix(write, layout):
    matrix = np.array([[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]])
    cells = [(b, a) if "COL" in layout else (a, b) for a in range(4) for b in range(4)]
    kept = [
        c
        for c in cells
        if (c[0] == c[1] and "DIAG" in layout)
        or (c[0] != c[1] and (c[0] < c[1]) == ("UPPER" in layout))
    ]
    head = f"TYPE: TSP\nDIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {layout}\n"
    text = f"{head}EDGE_WEIGHT_SECTION\n{' '.join(str(matrix[cell]) for cell in kept)}"
    assert np.array_equal(distances(read(write(text, "a.tsp"))), matrix)


def test_solomon_decimals_are_kept(write):
    assert distances(read(write(SOLOMON, "a.txt")))[0].tolist() == [0, 5, 10.4]


@pytest.mark.parametrize(
    "text", [VRP, SOLOMON, LI_LIM, SARTORI], ids=["vrp", "solomon", "li", "sartori"]
)
def test_a_mutated_file_gives_an_instance_or_our_own_error(write, text):
    rng, outcomes = np.random.default_rng(0), set()
    junk = [
        "",
        "-1",
        "0",
        "1e400",
        "nan",
        "x",
        "99999999999",
        "2.5",
        ":",
        "\n",
        "EOF",
        "1 1",
        "\nA_SECTION\n",
    ]
    for _ in range(250):
        parts = re.split(r"(\s+)", text)
        for at in rng.integers(len(parts), size=rng.integers(1, 3)):
            parts[at] = junk[rng.integers(len(junk))]
        mutant = "".join(parts)[: len(text) if rng.random() < 0.7 else rng.integers(len(text))]
        try:
            outcomes.add(np.isfinite(distances(read(write(mutant, "mutant")))).all())
        except MfsolverError as error:
            assert not isinstance(error, mfsolver.PluginError), mutant
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


PAIRED = """TYPE: PDPTW
DIMENSION: 3
NODE_COORD_SECTION
1 0 0
2 3 4
3 6 8
PICKUP_AND_DELIVERY_SECTION
1 0 0 99 0 0 0
2 5 0 50 0 0 3
3 -5 0 60 0 2 0
"""


@pytest.mark.parametrize(
    ("extra", "column", "values"),
    [
        ("SERVICE_TIME: 7", "service", [7, 7]),
        ("SERVICE_TIME_SECTION\n1 0\n2 3\n3 4", "service", [3, 4]),
        ("TIME_WINDOW_SECTION\n1 0 99\n2 0 20\n3 0 80", "latest", [20, 60]),
    ],
)
def test_keys_beside_pickups_and_deliveries_are_honoured(write, extra, column, values):
    assert getattr(read(write(PAIRED + extra, "a.vrp")).jobs, column).tolist() == [values]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PAIRED + "DEMAND_SECTION\n1 0\n2 9\n3 -9", "line 11: DEMAND gives node 2 9, and PICKUP"),
        (PAIRED.replace("50 0", "50 1") + "SERVICE_TIME: 7", "SERVICE_TIME gives node 2 7"),
        (VRP.replace("1 0\n2 4", "1 3\n2 4"), "a demand at a depot, and node 1 has 3"),
        (VRP.replace("1\n-1", "1\n1\n-1"), "names a node twice"),
        (VRP.replace("DEPOT_SECTION", "DEPOT_SECTION: 2"), "'2' follows DEPOT_SECTION"),
        ("DISTANCE 15\n" + VRP, "Did you mean DISTANCE"),
        (SARTORI.replace("EOF", "BREAKS\n1 2"), "BREAKS is unknown"),
        (SARTORI.replace("EOF", "CAPACITY: 9"), "already given on line 4"),
    ],
)
def test_no_part_of_a_file_is_dropped(write, text, message):
    with pytest.raises(MfsolverError, match=message):
        read(write(text, "a.txt"))


def test_a_depot_key_counts_from_1_and_scale_rounds_a_matrix(write):
    assert read(write(VRP.replace("DEPOT_SECTION\n1\n-1", "DEPOT: 1"))).fleet.start[0] == 0
    text = "TYPE: ATSP\nDIMENSION: 2\nSCALE: 10\nEDGE_WEIGHT_SECTION\n0 1.26\n2 0"
    assert distances(read(write(text)))[0, 1] == 1.3


@pytest.mark.parametrize(("width", "rounding"), [(199.5, "none"), (201.5, "round")])
def test_the_result_says_why_a_map_with_decimals_has_its_rounding(write, width, rounding):
    (note,) = mfsolver.solve(write(VRP.replace("3 6 8", f"3 {width} 8")), "savings").assumptions
    assert note.startswith(f"Rounding is {rounding!r}")
    assert f"the map is {width} wide" in note
