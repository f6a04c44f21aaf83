"""Re-planning from an earlier plan."""

from dataclasses import replace

import numpy as np
import pytest

import mfsolver
from mfsolver import Fleet, InputWarning, read, solve
from tests.helpers import uniform

HEADER = "id,pickup_x,pickup_y,dropoff_x,dropoff_y"


@pytest.mark.parametrize("through_file", [False, True])
def test_replanning_matches_ids_and_keeps_locked_prefixes(through_file, tmp_path):
    whole = uniform(200, max_jobs=10)
    before, after = (replace(whole, jobs=whole.jobs.take(np.arange(n, n + 190))) for n in (0, 10))
    earlier = solve(before, effort=0.1)
    earlier.write(tmp_path / "plan.csv")
    with pytest.warns(InputWarning, match="mending in 10 places"):
        result = solve(
            after, initial=tmp_path / "plan.csv" if through_file else earlier, lock=3, effort=0.1
        )
    prefixes = {tuple(route[:3]) for route in result.routes}
    assert all(
        tuple([job for job in route if job >= 10][:3]) in prefixes for route in earlier.routes
    )
    assert result.num_jobs == 190
    old, new = (
        one.to_frame().dropna(subset="job").groupby("job").vehicle.first()
        for one in (earlier, result)
    )
    locked = [job + 1 for route in earlier.routes for job in [j for j in route if j >= 10][:3]]
    assert old[locked].tolist() == new[locked].tolist()
    assert result.cost < result.stages[0].cost
    with pytest.raises(mfsolver.UnsupportedError, match="locked"):
        solve(after, "pyvrp", initial=earlier, lock=3)


def test_deleting_a_row_of_a_table_without_ids_does_not_shift_the_plan(cli, write, tmp_path):
    rows = [f"{row},0,{row},1" for row in range(1, 6)]
    plan, header = tmp_path / "plan.csv", HEADER.removeprefix("id,")
    solve(read(write("\n".join([header, *rows])), depots=[(0, 0)])).write(plan)
    changed = write("\n".join([header, *rows[1:], "9,9,8,8"]))
    assert "at other places" in cli("check", changed, plan, "--depot", "0,0").err
    assert "mending in 1 places" in cli("solve", changed, "--initial", plan, "--lock", 2).err


def test_the_jobs_of_a_lost_vehicle_are_given_to_others():
    def with_vans(*names):
        return uniform(8, fleet=Fleet([0, 0], count=1, ids=names), max_jobs=4)

    with pytest.warns(InputWarning, match="mending in 4 places"):
        result = solve(with_vans("b", "c"), initial=solve(with_vans("a", "b")), lock=1)
    assert set(result.to_frame().vehicle) == {"b", "c"}
