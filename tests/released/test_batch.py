"""mfsolver-batch, version 1."""

import csv
import shutil

import pytest

from mfsolver import read, read_solution, solve_many
from tests.released.files import V0_1_0


class NoWorkers:
    """An executor for a batch that has nothing left to do."""

    def submit(self, *_, **__):
        raise AssertionError("A finished instance is solved again.")


@pytest.fixture
def batch(tmp_path):
    return shutil.copytree(V0_1_0 / "batch", tmp_path / "batch")


def rerun(batch, **options):
    folders = {"sources": batch / "instances", "output": batch / "results"}
    return solve_many(**folders, backend="exact", executor=NoWorkers(), **options)


def test_a_rerun_skips_what_is_finished_and_keeps_its_rows_and_plans(batch):
    shops, trips = rerun(batch)
    expected = {
        "instance": "shops.vrp",
        "status": "optimal",
        "backend": "exact",
        "cost": 22,
        "lower_bound": 22,
        "gap": 0,
        "best_known": 25,
        "best_known_gap": -0.12,
        "num_vehicles": 2,
        "num_jobs": 3,
        "num_unserved": 0,
        "seconds": 0.030008460000317427,
        "seed": 0,
        "version": "0.1.0",
        "solution": "shops.vrp.json",
        "message": None,
    }
    assert {name: getattr(shops, name) for name in expected} == expected
    assert (trips.cost, trips.seconds) == (25.70820393249937, 0.17188784700010729)

    with (batch / "results" / "summary.csv").open(newline="") as summary:
        rows = [
            (row["instance"], row["status"], row["solution"]) for row in csv.DictReader(summary)
        ]
    assert rows == [
        ("shops.vrp", "optimal", "shops.vrp.json"),
        ("trips.csv", "optimal", "trips.csv.json"),
    ]
    for name, routes in {"shops.vrp": [[2], [0, 1]], "trips.csv": [[0, 2, 1]]}.items():
        instance = read(batch / "instances" / name)
        plan = read_solution(batch / "results" / f"{name}.json", instance)
        assert plan.to_routes(instance) == routes


def test_a_rerun_with_another_option_skips_nothing(batch):
    for outcome in rerun(batch, seed=1):
        assert "solved again" in outcome.message
