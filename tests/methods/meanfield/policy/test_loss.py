"""The cost that training descends."""

import jax
import pytest

from benchmarks.exact import epoch_model_optimum
from mfsolver.learning.checkpoint import shipped
from mfsolver.methods.meanfield.control import Policy
from mfsolver.methods.meanfield.policy.dynamics import roll_out_flows
from mfsolver.methods.meanfield.policy.loss import empty_distance
from mfsolver.methods.meanfield.policy.scenario import Scenario
from tests.methods.meanfield.models import finite_model


def test_the_training_cost_is_the_exact_empty_distance():
    model = finite_model(8)
    scenario = Scenario.of(model)
    served = roll_out_flows(shipped("mfvrp").weights, scenario, 15)
    exact = epoch_model_optimum(model, Policy(shipped("mfvrp")).plan(model, None).served)
    cost = jax.jit(empty_distance, static_argnums=2)(scenario, served, 120)
    assert 3000 * float(cost) == pytest.approx(exact, rel=0.005)
