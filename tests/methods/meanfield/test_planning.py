"""The whole method and its bound, against brute force and SciPy's exact assignment."""

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from mfsolver import FlowPlan, Instance, LearnedMeanField, MeanField, generate, solve
from tests.helpers import optimum, tiny, uniform
from tests.methods.meanfield.models import stage_names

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


def test_annealing_comes_close_to_the_bound():
    result = solve(generate("uniform", 1000))
    assert result.empty_bound == pytest.approx(95.4, abs=0.1)
    assert result.empty_distance < 99.5


def test_a_controller_can_be_replaced():
    class Level:
        name = "level"

        def plan(self, model, run):
            return FlowPlan(np.ones((len(model.counts), model.limits.max_jobs)))

    result = solve(uniform(300), MeanField(controller=Level()), refine="none")
    assert "level" in stage_names(result)
    assert result.num_vehicles == 20


@pytest.mark.filterwarnings("ignore::mfsolver.InputWarning")
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("realisation", ["rounded", "paper"])
def test_both_realisations_are_feasible_on_odd_instances(realisation):
    for seed in range(24):
        instance = tiny(seed)
        result = solve(instance, LearnedMeanField(realisation=realisation), refine="none")
        assert result.num_jobs == instance.num_jobs


def test_trips_across_the_date_line_are_neighbours():
    points = np.random.default_rng(0).normal(0, 0.05, (2, 300, 2))
    costs = []
    for longitude in (20, 180):
        moved = (points + np.array([-17, longitude]) + 180) % 360 - 180
        depots = [(-17, longitude)]
        costs.append(solve(Instance.from_trips(*moved, depots=depots, metric="great_circle")).cost)
    assert costs[1] == pytest.approx(costs[0], rel=0.003)
