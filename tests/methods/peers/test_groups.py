import numpy as np
import pytest

from mfsolver import Deliveries, Fleet, Instance, Plane, Solution, evaluate
from mfsolver.methods.peers import groups
from tests.helpers import uniform

NUM_JOBS = 1200


def routes_of(plan):
    routes = np.split(plan.stops, plan.offsets[1:-1])
    return sorted(zip(map(list, routes), plan.vehicle_types, strict=True))


@pytest.mark.parametrize("seed", range(3))
def test_groups_of_routes_share_out_the_jobs_and_the_fleet(seed):
    rng = np.random.default_rng(seed)
    points, fleet = rng.uniform(size=(NUM_JOBS + 2, 2)), Fleet([0, 1], count=[32, 35])
    instance = Instance(Plane(points), Deliveries(np.arange(2, len(points)), 1), fleet)
    plan = Solution(rng.permutation(NUM_JOBS), np.arange(0, NUM_JOBS + 1, 20), [0, 1] * 30)
    parts = groups.groups_of_routes(instance, plan, points[2:], rng)

    assert 5 <= len(parts) <= 7
    assert routes_of(groups.joined([one.lifted(one.start) for one in parts])) == routes_of(plan)
    costs = [evaluate(one.instance, one.start).cost for one in parts]
    assert sum(costs) == pytest.approx(evaluate(instance, plan).cost)
    dealt = sum(np.bincount(one.rows, one.instance.fleet.count, minlength=2) for one in parts)
    assert dealt.tolist() == [32, 35]


def test_what_a_stretch_gains_the_whole_plan_gains():
    instance, rng = uniform(NUM_JOBS, max_jobs=NUM_JOBS), np.random.default_rng(0)
    plan = Solution.from_jobs(instance, rng.permutation(NUM_JOBS), np.array([0, 500, NUM_JOBS]))
    assert groups.has_free_stretches(instance, plan)
    parts = groups.groups_of_stretches(instance, plan, rng)

    for changed in parts:
        in_order = Solution(np.sort(changed.start.stops), changed.start.offsets)
        gain = evaluate(changed.instance, changed.start).cost
        gain -= evaluate(changed.instance, in_order).cost
        stretches = [one.lifted(in_order if one is changed else one.start) for one in parts]
        whole = evaluate(instance, Solution(groups.joined(stretches).stops, plan.offsets))
        assert whole.feasible
        assert evaluate(instance, plan).cost - whole.cost == pytest.approx(gain)
