"""What is named runs, or is refused with the reason, and the result names what ran."""

import numpy as np
import pytest

from mfsolver import Fleet, InputError, Instance, Solution, UnsupportedError, solve
from tests.gpu import pretend_gpu
from tests.helpers import uniform
from tests.methods.peers.test_peers import deliveries

pytestmark = pytest.mark.filterwarnings("ignore::mfsolver.InputWarning")


def stages(result):
    return [stage.name for stage in result.stages]


@pytest.mark.parametrize(
    "options",
    [{"backend": "mfvrp-g"}, {"backend": "mfvrp-fd"}, {"backend": "mfvrp", "clusters": 4}],
)
def test_cells_and_policies_are_refused_where_they_would_not_run(options):
    with pytest.raises(UnsupportedError, match="locked"):
        solve(uniform(30), initial=solve(uniform(30), "greedy"), lock=1, **options)
    with pytest.raises(UnsupportedError, match="too small"):
        solve(uniform(31, vehicles=2), allow_unserved=True, **options)
    with pytest.raises(UnsupportedError, match="up to 256 jobs"):
        solve(uniform(300, max_jobs=300), **options)


@pytest.mark.parametrize(("jobs", "max_jobs", "is_warm"), [(300, 100, 0), (20, 15, 0), (90, 9, 1)])
def test_a_clusterer_runs_on_long_routes_tiny_fleets_and_warm_starts(jobs, max_jobs, is_warm):
    def halves(sites, num_clusters, seed):
        return sites.points[:, 0] > 0

    instance = uniform(jobs, max_jobs=max_jobs)
    initial = solve(instance, "greedy") if is_warm else None
    result = solve(instance, clusterer=halves, initial=initial, effort=0.05)
    assert "cluster:halves" in stages(result)


def test_savings_runs_pyvrp_only_as_its_refinement():
    loads = deliveries(60).jobs.load
    tight = deliveries(60, capacity=30, count=np.ceil(loads.sum() / 30))
    alone, refined = (solve(tight, "savings", refine=how, effort=0.3) for how in ("none", None))
    assert (stages(alone), alone.status) == (["savings"], "no_solution")
    assert (stages(refined), refined.status) == (["savings", "pyvrp"], "feasible")
    assert solve(tight, "savings", effort=0.3, allow_unserved=True).status == "feasible"


def test_auto_prefers_the_learned_policy_for_the_makespan_too():
    instance = uniform(5, max_jobs=None, vehicles=2, objective="makespan")
    assert stages(solve(instance)) == ["exact"]
    assert stages(solve(instance, prefer="learned", effort=0.1)) == ["matac", "ortools"]


def test_auto_takes_a_backend_that_can_start_from_the_plan_given():
    instance = uniform(5, max_jobs=None, vehicles=2, objective="makespan")
    best = solve(instance)
    assert solve(instance, initial=best, effort=0.1).cost == pytest.approx(best.cost)


def test_the_cpu_suits_every_backend():
    assert solve(deliveries(8, capacity=30), device="cpu", effort=0.1).backend == "pyvrp"
    with pytest.raises(InputError, match="Unknown device"):
        solve(deliveries(8, capacity=30), device="tpu")


def test_the_gpu_is_used_or_refused(monkeypatch):
    asked_for = pretend_gpu(monkeypatch)
    assert "linear-program" in stages(solve(uniform(60), effort=0.05))
    assert not asked_for
    assert "policy" in stages(solve(uniform(60), effort=0.05, device="gpu"))
    assert "gpu" in asked_for
    with pytest.raises(UnsupportedError, match="no cells or policy for open routes"):
        solve(uniform(60, open=True), "mfvrp", device="gpu")
    with pytest.raises(UnsupportedError, match=r"--device gpu here.*does not support deliveries"):
        solve(deliveries(8, capacity=30), device="gpu")


def test_auto_names_the_one_cause_of_having_no_backend():
    instance = uniform(6, capacity=2)
    with pytest.raises(UnsupportedError) as caught:
        solve(instance, initial=solve(instance, "savings", refine="none"), lock=1)
    assert str(caught.value) == (
        "No backend can take --lock here: mfvrp does not support several shipments on board at "
        "once. Leave that option out."
    )


@pytest.mark.parametrize("name", [110, "110"])
@pytest.mark.parametrize("ids", [[110, 120], ["110", "b"]])
def test_a_lock_by_vehicle_keeps_that_vehicle_alone(name, ids):
    fleet = Fleet([0, 1], count=1, max_jobs=3, ids=ids)
    pickups = [(100, 0), (101, 0), (0, 0), (1, 0)]
    instance = Instance.from_trips(pickups, pickups, depots=[(0, 0), (100, 0)], fleet=fleet)
    crossed = Solution.from_routes(instance, [[0, 1], [2, 3]], [0, 1])
    assert solve(instance, initial=crossed).cost == 4
    # The first vehicle keeps its far job, and the second is free to hand over both of its own.
    locked = solve(instance, initial=crossed, lock={name: 1})
    assert (locked.routes[0][0], locked.routes[1], locked.cost) == (0, [1], 202)
    with pytest.raises(InputError, match="vehicle 7, which has no route"):
        solve(instance, initial=crossed, lock={7: 1})
