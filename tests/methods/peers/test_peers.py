"""What holds for both peers."""

import numpy as np
import pytest

import mfsolver
from mfsolver import Deliveries, Fleet, Instance, Plane, UnsupportedError, solve
from tests.helpers import optimum, tiny, uniform


def deliveries(size, seed=0, **fleet):
    rng = np.random.default_rng(seed)
    jobs = Deliveries(np.arange(size), rng.integers(1, 10, size))
    return Instance(Plane(rng.uniform(0, 1, (size + 1, 2))), jobs, Fleet(size, **fleet))


@pytest.mark.parametrize("backend", ["pyvrp", "ortools", "exact"])
@pytest.mark.parametrize("seed", range(12))
def test_tiny_trips_reach_the_optimum(backend, seed):
    assert solve(tiny(seed), backend).cost == pytest.approx(optimum(tiny(seed)))


@pytest.mark.parametrize("backend", ["pyvrp", "ortools"])
@pytest.mark.parametrize(("scale", "shift"), [(1e-4, 0), (1e6, 0), (1, 1e7)])
def test_the_unit_of_distance_does_not_matter(backend, scale, shift):
    result = solve(uniform(7, scale=scale, shift=shift, max_jobs=3), backend)
    assert result.cost / scale == pytest.approx(optimum(uniform(7, max_jobs=3)), rel=1e-5)


@pytest.mark.parametrize("backend", ["pyvrp", "ortools"])
def test_matrices_that_would_not_fit_are_refused_with_an_alternative(backend):
    with pytest.raises(UnsupportedError, match=r"\d GB.*auto or hybrid"):
        solve(uniform(50_000), backend)


@pytest.mark.parametrize("backend", ["pyvrp", "ortools"])
def test_progress_sees_the_cost_and_can_stop_the_run(backend):
    seen = []

    def watch(progress):
        if progress.cost is not None:
            seen.append(progress.cost)
        assert len(seen) < 10, "The run went on."
        return bool(seen)

    result = solve(deliveries(40, capacity=30), backend, time_limit=600, progress=watch)
    assert result.cost <= seen[0]


@pytest.mark.filterwarnings("ignore:.*PyVRP cuts off decimals")
def test_backends_says_what_auto_takes_and_why_not_the_others(cli, tmp_path):
    mfsolver.write_instance(deliveries(20, capacity=30), tmp_path / "a.vrp")
    out = cli("backends", tmp_path / "a.vrp").out
    assert "pyvrp, because" in out.splitlines()[0]
    assert "no: does not support deliveries" in out


@pytest.mark.parametrize("backend", ["auto", "ortools"])
def test_a_large_makespan_instance_uses_the_whole_fleet(backend):
    instance = uniform(400, max_jobs=None, vehicles=8, objective="makespan")
    result = solve(instance, backend, time_limit=1.5)
    assert result.makespan < 1.5 * result.loaded_distance / 8
