"""Plans survive being written and read again."""

import csv
import json

import numpy as np
import pytest

from mfsolver import (
    InputError,
    Instance,
    OutputError,
    evaluate,
    read,
    read_solution,
    solve,
)
from tests.given_plans import in_input_order, result_for
from tests.helpers import uniform

IDS = ["T0001", "007", "=1+1", "<b>", "'=x", "-5", 'a,"b"', "é"]


@pytest.fixture(scope="module")
def result():
    return result_for(uniform(len(IDS), ids=IDS), [[7, 2, 4], [0, 5], [6, 3, 1]])


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".parquet", ".json"])
def test_plans_and_their_ids_survive_a_round_trip(result, tmp_path, suffix):
    result.write(tmp_path / f"plan{suffix}")
    solution = read_solution(tmp_path / f"plan{suffix}", result.instance)
    assert solution.to_routes(result.instance) == result.routes


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".json"])
def test_an_empty_plan_survives_a_round_trip(tmp_path, suffix):
    result = solve(uniform(0))
    result.write(tmp_path / f"plan{suffix}")
    assert read_solution(tmp_path / f"plan{suffix}", result.instance).num_routes == 0


def test_no_id_can_run_as_a_formula(result, tmp_path):
    result.write(tmp_path / "plan.csv")
    with (tmp_path / "plan.csv").open(encoding="utf-8") as stream:
        jobs = {row["job"] for row in csv.DictReader(stream)}
    assert {"'=1+1", "007"} <= jobs
    assert not any(job.startswith(tuple("=+-@")) for job in jobs)


def test_the_table_has_one_row_per_stop():
    frame = in_input_order(Instance.from_trips([(3, 4)], [(3, 0)], depots=[(0, 0)])).to_frame()
    assert " ".join(frame) == "vehicle stop action job x y distance time reason"
    assert frame["action"].tolist() == ["start", "pickup", "dropoff", "end"]
    assert frame["distance"].tolist() == [0, 5, 9, 12]


@pytest.mark.filterwarnings("ignore::mfsolver.InputWarning")
def test_unserved_rows_reach_the_file_and_routes_index_the_input(write):
    result = solve(read(write("id,pickup_x,pickup_y,dropoff_x,dropoff_y\na,,1,2,3\nb,1,1,2,3\n")))
    assert (result.status, result.routes) == ("partial", [[1]])
    last = result.to_frame().iloc[-1]
    assert (last["action"], last["job"], last["reason"]) == ("unserved", "a", "pickup_x is missing")


@pytest.mark.parametrize("name", ["plan.csv", "plan.json"])
def test_a_plan_for_other_jobs_or_another_depot_is_refused(result, tmp_path, name):
    result.write(tmp_path / name)
    with pytest.raises(InputError, match="is no usable job"):
        read_solution(tmp_path / name, uniform(len(IDS)))
    with pytest.raises(InputError, match="is at other places"):
        read_solution(tmp_path / name, uniform(len(IDS), seed=1, ids=IDS))
    with pytest.raises(InputError, match="not the depot's x"):
        read_solution(tmp_path / name, uniform(len(IDS), ids=IDS, depots=[(0.5, 0)]))


def plan_json(version, routes):
    return json.dumps({"format": "mfsolver-solution", "version": version, "routes": routes})


def test_a_plan_from_a_later_release_is_refused(result, write):
    with pytest.raises(InputError, match="version 99"):
        read_solution(write(plan_json(99, []), "plan.json"), result.instance)


def test_version_1_plans_open(write):
    instance = uniform(2)
    path = write(plan_json(1, [{"vehicle": 1, "jobs": [2, 1]}]), "plan.json")
    solution = read_solution(path, instance)
    assert np.array_equal(solution.stops, [2, 3, 0, 1])
    assert evaluate(instance, solution).feasible


def test_a_failed_write_leaves_the_old_file(result, write, monkeypatch):
    def fill_the_disk(*_, **__):
        raise OSError(28, "No space left on device")

    path = write("old", "plan.json")
    monkeypatch.setattr(type(path), "write_text", fill_the_disk)
    with pytest.raises(OutputError, match="No space left"):
        result.write(path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_a_json_plan_can_be_edited_by_hand(result, tmp_path):
    result.write(path := tmp_path / "plan.json")
    document = json.loads(path.read_text())
    document["routes"][0]["jobs"].reverse()
    path.write_text(json.dumps(document))
    routes = read_solution(path, result.instance).to_routes(result.instance)
    assert routes[0] == result.routes[0][::-1]


def test_an_id_is_found_however_its_accent_is_encoded(result, tmp_path):
    result.write(path := tmp_path / "plan.csv")
    path.write_bytes(path.read_bytes().replace("é".encode(), "e\u0301".encode()))
    assert read_solution(path, result.instance).to_routes(result.instance) == result.routes
