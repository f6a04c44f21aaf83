"""Plans that leave jobs out."""

import numpy as np
import pytest

import mfsolver
from mfsolver import Instance, evaluate, read, solve
from tests.helpers import uniform

HEADER = "id,pickup_x,pickup_y,dropoff_x,dropoff_y"


def test_a_small_fleet_serves_all_that_it_has_room_for(cli, tmp_path):
    instance = uniform(31, vehicles=2)
    result = solve(instance, allow_unserved=True, effort=0.1)
    assert (result.status, result.num_jobs, len(result.unserved)) == ("partial", 30, 1)
    assert [v.job for v in evaluate(instance, result.solution).violations] == [
        result.unserved[0].job
    ]
    mfsolver.write_instance(instance, path := tmp_path / "a.json")
    result.write(tmp_path / "plan.csv")
    assert cli("check", path, tmp_path / "plan.csv").status == 1
    assert cli("check", path, tmp_path / "plan.csv", "--allow-unserved").status == 0


@pytest.mark.parametrize("backend", ["mfvrp", "pyvrp"])
def test_a_job_that_no_shift_can_reach_is_named(backend, write):
    trips = write(f"{HEADER},earliest,latest\nA,1,0,2,0,0,9\nB,50,0,1,0,0,9\nC,2,0,0,0,,\n")
    instance = read(trips, fleet=write("start_x,start_y,shift_start\n0,0,0\n", "fleet.csv"))
    assert "Job B cannot be served: it cannot begin before 50" in solve(instance, backend).message
    result = solve(instance, backend, allow_unserved=True)
    assert (result.routes, [job for job, _ in result.unserved]) == ([[0, 2]], ["B"])


def test_backends_that_know_only_complete_plans_can_still_leave_jobs_out():
    points = np.random.default_rng(0).uniform(0, 9, (2, 4, 2))
    instance = Instance.from_trips(*points, earliest=5, latest=5, vehicles=1, capacity=2)
    assert solve(instance, allow_unserved=True, effort=0.1).num_jobs == 1
