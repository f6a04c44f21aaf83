import os

from mfsolver import solve_many
from tests.batch.helpers import LIGHT


def test_a_worker_that_dies_costs_only_its_instance(folder):
    def crash_on_solomon(instance, solution, run):
        return os._exit(1) if instance.num_jobs == 2 else solution

    paths = [folder / "a.txt", folder / "a.vrp", folder / "a.vrp", folder / "missing.csv"]
    outcomes = solve_many(paths, LIGHT, workers=1, postprocess=crash_on_solomon)
    assert [outcome.cost for outcome in outcomes] == [None, 22, 22, None]
    assert "crashed" in outcomes[0].message
    assert len({outcome.instance for outcome in outcomes}) == 4
