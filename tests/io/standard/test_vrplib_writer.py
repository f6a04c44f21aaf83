"""What ``convert`` writes is one problem to us, to vrplib and to PyVRP."""

from dataclasses import replace

import numpy as np
import pytest
import pyvrp
import vrplib

from mfsolver import (
    Deliveries,
    Fleet,
    Instance,
    Plane,
    UnsupportedError,
    evaluate,
    read,
    write_instance,
)
from mfsolver.backends import Ortools
from mfsolver.model.features import Feature, features
from mfsolver.testing import best_plan, contract_cases
from tests.helpers import uniform
from tests.io.standard.test_formats import LI_LIM, SOLOMON, VRP, distances


def optimum(instance):
    return evaluate(instance, best_plan(instance)).cost


def optima(path):
    """The best cost by our reader, by vrplib's, and by PyVRP's, which counts in thousandths."""
    pyvrp.read(path)
    sources = (path, vrplib.read_instance(path), pyvrp.read(path, "exact"))
    return [
        optimum(read(source)) / unit for source, unit in zip(sources, (1, 1, 1000), strict=True)
    ]


def on_a_line(**options):
    return Instance.from_trips([(30, 0), (10, 0)], [(40, 0), (20, 0)], depots=[(0, 0)], **options)


@pytest.mark.filterwarnings("ignore::mfsolver.InputWarning")
@pytest.mark.parametrize("case", contract_cases(Ortools()), ids=str)
def test_every_rule_reaches_all_three_readers_or_is_refused(case, tmp_path):
    try:
        write_instance(case.instance, path := tmp_path / "a.vrp")
    except UnsupportedError as error:
        assert "Write .json" in str(error)
        assert not path.exists()
        return
    assert optima(path) == pytest.approx([optimum(case.instance)] * 3, abs=0.02)


@pytest.mark.filterwarnings("ignore::mfsolver.InputWarning")
@pytest.mark.parametrize(
    ("instance", "cost"),
    [
        (on_a_line(open=True), 40),
        (on_a_line(earliest=[2e9, 2e9 + 100], latest=[2e9, 2e9 + 100]), 100),
        (on_a_line(earliest=[0, 100], latest=[0, 100]), 100),  # It must leave at -30.
        (on_a_line(earliest=[0, -np.inf], latest=[0, np.inf]), 80),
        (
            Instance(
                Plane([(0, 0), (100, 0), (3, 4), (100, 1.5)]),
                Deliveries([2, 3], load=[5, 0.5]),
                Fleet([0, 1], count=1, capacity=[np.inf, 1], max_distance=[np.inf, 3]),
            ),
            13,
        ),
    ],
    ids=["open", "unix times", "early start", "some windows", "mixed fleet"],
)
def test_all_three_readers_find_the_same_optimum(instance, cost, tmp_path):
    write_instance(instance, tmp_path / "a.vrp")
    assert optima(tmp_path / "a.vrp") == pytest.approx([cost] * 3)


@pytest.mark.filterwarnings("ignore::mfsolver.InputWarning")
def test_windows_keep_their_values_and_open_ones_stay_open(tmp_path):
    timed = on_a_line(earliest=[2e9, 2e9 + 100], latest=[2e9 + 5, np.inf])
    write_instance(timed, path := tmp_path / "a.vrp")
    assert np.array_equal(read(path).jobs.earliest, timed.jobs.earliest)
    assert np.array_equal(read(path).jobs.latest, timed.jobs.latest)
    write_instance(on_a_line(), path)
    assert Feature.TIME_WINDOWS not in features(read(path))


@pytest.mark.parametrize("text", [VRP, SOLOMON], ids=["whole", "tenths"])
def test_the_peers_get_our_rounding(cli, write, tmp_path, text):
    run = cli("convert", source := write(text, "in.txt"), "--output", path := tmp_path / "a.vrp")
    expected = distances(read(source))
    assert np.array_equal(vrplib.read_instance(path)["edge_weight"], expected)
    if text is VRP:
        assert np.array_equal(pyvrp.read(path).distance_matrix(0), expected)
    assert ('round_func "exact"' in run.err) == (text is SOLOMON)


@pytest.mark.filterwarnings("ignore::mfsolver.InputWarning")
def test_a_large_plane_is_written_as_coordinates(tmp_path):
    write_instance(instance := uniform(1001, max_jobs=1001), path := tmp_path / "a.vrp")
    assert path.stat().st_size < 300_000
    assert np.allclose(vrplib.read_instance(path)["edge_weight"], distances(instance))
    assert np.allclose(distances(read(path)), distances(instance))


@pytest.mark.parametrize(
    ("instance", "cause"),
    [
        (on_a_line(max_jobs=1), "--max-jobs 2"),
        (on_a_line(objective="vehicles"), "--objective distance"),
        (on_a_line(pickup_service=0.5), "decimals in the loads or times"),
        (on_a_line(earliest=2e12), "larger unit"),
        (uniform(2, depots=[(0, 0), (1, 1)]), "several depots"),
        (replace(on_a_line(), fleet=Fleet(distance_cost=0.5)), "cost per distance"),
    ],
)
def test_what_a_peer_would_misread_is_refused(instance, cause, tmp_path):
    with pytest.raises(UnsupportedError, match=cause):
        write_instance(instance, tmp_path / "a.vrp")


def test_the_remedy_for_a_refusal_works(cli, write, tmp_path):
    words = ["convert", write(LI_LIM, "in.txt"), "--output", tmp_path / "a.vrp"]
    assert cli(*words).status == 2
    assert cli(*words, "--objective", "distance").status == 0
    assert optima(tmp_path / "a.vrp") == [20, 20, 20]
