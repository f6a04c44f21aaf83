"""The linear program against SciPy's HiGHS."""

import numpy as np
import pytest

from benchmarks.exact import epoch_model_optimum
from mfsolver import generate
from mfsolver.methods.meanfield.cells import cluster
from mfsolver.methods.meanfield.clustering import kd_cells
from mfsolver.methods.meanfield.program import solve_program
from mfsolver.runtime.budget import Budget
from mfsolver.runtime.stopping import never
from tests.methods.meanfield.models import finite_model


@pytest.mark.parametrize("seed", range(4))
def test_the_linear_program_matches_highs(seed):
    model = cluster(generate("finite", 900, seed=seed, clusters=6), kd_cells, 6, 0).model
    plan = solve_program(model, 1e-4, Budget(np.inf, steps=100), never)
    exact = epoch_model_optimum(model)
    assert 0.999 * exact <= plan.potentials.value <= exact * (1 + 1e-6)
    assert plan.served.sum(axis=1) == pytest.approx(model.counts, rel=0.01)


@pytest.mark.parametrize("restarts", [1, 2, 5])
def test_the_bound_is_valid_wherever_the_budget_ends(restarts):
    model, budget = finite_model(6, seed=1), Budget(np.inf, steps=restarts)
    plan = solve_program(model, 0.0, budget, never)
    assert plan.potentials.value <= epoch_model_optimum(model)
    assert budget.steps_done == restarts


def test_a_gap_that_cannot_be_closed_does_not_use_up_a_time_limit():
    budget = Budget(seconds=10, steps=np.inf)
    solve_program(finite_model(3), -1.0, budget, never)
    assert budget.used < 1
