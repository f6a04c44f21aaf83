import json
import time

import mfsolver
from mfsolver import Registry, hookimpl, solve_many
from tests.batch.helpers import many, plans_in


def test_a_plan_from_before_a_failure_is_kept_beside_the_finished_one(
    tmp_path, threads, monkeypatch
):
    def fail_late(instance, backend, **settings):
        error = mfsolver.MfsolverError("The refinement broke.")
        error.result = mfsolver.solve(instance, "savings")
        raise error

    folder, output = many(tmp_path, 1), tmp_path / "out"
    solve_many(folder, "savings", output=output, executor=threads)
    finished = plans_in(output)["0.vrp.json"]
    monkeypatch.setattr("mfsolver.batch.running.solve", fail_late)
    (outcome,) = solve_many(folder, "savings", output=output, executor=threads, seed=1)
    assert (outcome.status, outcome.message) == ("failed", "The refinement broke.")
    assert json.loads(plans_in(output)[outcome.solution])["cost"] == outcome.cost == 22
    assert plans_in(output)["0.vrp.json"] == finished


def test_the_time_limit_covers_reading(tmp_path, threads, monkeypatch):
    class Slow:
        @hookimpl
        def mfsolver_readers(self):
            return {"slow": lambda path, options: time.sleep(0.3) or mfsolver.read(path)}

    def solve(instance, backend, time_limit, **_):
        limits.append(time_limit)
        return mfsolver.solve(instance, "savings")

    limits, registry = [], Registry()
    registry.register(Slow())
    monkeypatch.setattr("mfsolver.batch.running.solve", solve)
    options = {"format": "slow", "registry": registry, "time_limit": 60, "executor": threads}
    (outcome,) = solve_many(many(tmp_path, 1), **options)
    assert 30 < limits[0] <= 59.7
    assert outcome.seconds >= 0.3
