"""The mean-field pipeline and its bound, against brute force and SciPy's exact solvers."""

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from benchmarks.exact import epoch_model_optimum
from mfsolver import FlowPlan, Instance, MeanField, Run, generate, solve
from mfsolver.kernels.space import Space
from mfsolver.methods.meanfield.cells import cluster
from mfsolver.methods.meanfield.clustering import kd_cells
from mfsolver.methods.meanfield.program import solve_program
from mfsolver.methods.meanfield.realise import realise
from mfsolver.methods.meanfield.rounding import round_to_epochs
from tests.helpers import optimum, tiny, uniform

pytestmark = pytest.mark.filterwarnings("ignore::mfsolver.InputWarning")


@pytest.mark.parametrize("seed", range(120))
def test_the_plan_is_optimal_and_the_bound_valid_on_tiny_instances(seed):
    instance = tiny(seed)
    result, best = solve(instance, "mfvrp"), optimum(instance)
    assert result.lower_bound <= best * (1 + 1e-12)
    assert result.cost == pytest.approx(best, rel=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_the_bound_reaches_the_exact_assignment(seed):
    instance = uniform(600, seed)
    tails, heads = (np.append(end, np.zeros(40, int)) for end in instance.jobs.places.T[::-1])
    costs = instance.metric.block(tails, heads)
    costs[600:, 600:] = np.inf
    exact = costs[linear_sum_assignment(costs)].sum()
    result = solve(instance, "mfvrp", effort=0.1)
    assert 0.998 * exact <= result.empty_bound <= result.empty_distance


@pytest.mark.parametrize("seed", range(4))
def test_the_linear_program_matches_highs(seed):
    model = cluster(generate("finite", 900, seed=seed, clusters=6), kd_cells, 6, 0).model
    plan = solve_program(model, lambda: False, 1e-4, 100)
    exact = epoch_model_optimum(model)
    assert 0.999 * exact <= plan.potentials.value <= exact * (1 + 1e-6)
    assert plan.served.sum(axis=1) == pytest.approx(model.counts, rel=0.01)


@pytest.mark.parametrize("seed", range(20))
def test_any_flow_plan_is_realised_as_feasible_routes(seed):
    rng = np.random.default_rng(seed)
    jobs, max_jobs = int(rng.integers(1, 400)), int(rng.integers(1, 20))
    instance = uniform(jobs, seed, max_jobs=max_jobs, vehicles=-(-jobs // max_jobs) + seed % 2)
    cells = cluster(instance, kd_cells, int(rng.integers(1, 30)), 0)
    shape = (len(cells.model.counts), cells.model.limits.max_jobs)
    plan, run = FlowPlan(rng.random(shape) ** 8 * rng.integers(2, size=shape)), Run(instance)
    assert run.offer(realise(Space.of(instance), cells, plan, run).solution(instance)).feasible


def test_rounding_stays_far_closer_to_the_plan_than_sampling():
    cells = cluster(generate("finite", 30_000), kd_cells, 5, 0)
    served = np.repeat(cells.model.counts[:, None] / 15, 15, axis=1)
    epoch, _ = round_to_epochs(cells, FlowPlan(served), np.random.default_rng(0))
    rounded = np.bincount(cells.kind_of_job * 15 + epoch, minlength=served.size)
    assert np.abs(rounded - served.ravel()).max() < 2


@pytest.mark.parametrize("clusterer", ["kd", "kmeans", "kmedoids"])
def test_each_clusterer_finds_the_cities(clusterer):
    instance = generate("cities", 600, seed=2)
    result = solve(instance, "mfvrp", clusterer=clusterer, clusters=12, refine="none")
    assert f"cluster:{clusterer}" in [stage.name for stage in result.stages]
    # Loaded legs would hide the difference, and so would one cell for all of the cities.
    blind = solve(instance, "mfvrp", clusters=1, refine="none")
    assert result.empty_gap < 0.35 < blind.empty_gap / 2


def test_a_controller_can_be_replaced():
    class Level:
        name = "level"

        def plan(self, model, run):
            return FlowPlan(np.ones((len(model.counts), model.limits.max_jobs)))

    result = solve(uniform(300), MeanField(controller=Level()), refine="none")
    assert "level" in [stage.name for stage in result.stages]
    assert result.num_vehicles == 20


def test_annealing_comes_close_to_the_bound():
    result = solve(generate("uniform", 1000))
    assert result.empty_bound == pytest.approx(95.4, abs=0.1)
    assert result.empty_distance < 99.5


def test_greedy_takes_the_nearest_free_job():
    instance = uniform(200, max_jobs=7)
    free, routes = set(range(200)), []
    pickups, dropoffs = instance.metric.points[instance.jobs.places.T]
    for done in range(200):
        routes += [[]] * (done % 7 == 0)
        here = dropoffs[routes[-1][-1]] if routes[-1] else np.zeros(2)
        routes[-1].append(min(free, key=lambda job, here=here: np.hypot(*(pickups[job] - here))))
        free.remove(routes[-1][-1])
    assert solve(instance, "greedy").routes == routes


def test_trips_across_the_date_line_are_neighbours():
    points = np.random.default_rng(0).normal(0, 0.05, (2, 300, 2))
    costs = []
    for longitude in (20, 180):
        moved = (points + np.array([-17, longitude]) + 180) % 360 - 180
        depots = [(-17, longitude)]
        costs.append(solve(Instance.from_trips(*moved, depots=depots, metric="great_circle")).cost)
    assert costs[1] == pytest.approx(costs[0], rel=0.003)
