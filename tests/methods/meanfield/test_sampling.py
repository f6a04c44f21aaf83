"""The paper's realisation."""

import numpy as np
import pytest

from mfsolver import FlowPlan, LearnedMeanField, generate, solve
from mfsolver.kernels.space import Space
from mfsolver.methods.meanfield.model import Moves
from mfsolver.methods.meanfield.sampling import sample_routes
from tests.methods.meanfield.models import shuttles


def test_sampled_moves_follow_the_plan():
    instance = generate("finite", 30_000, seed=2)
    result = solve(instance, LearnedMeanField(realisation="paper"), refine="none")
    assert result.gap < 0.1


def test_every_vehicle_has_the_same_chance_at_a_job_that_all_want():
    instance, cells = shuttles(1)
    chances = np.eye(3)[[[cells.model.origins[0]] * 3, [cells.model.destinations[0]] * 3]]
    plan = FlowPlan(np.ones((1, 1)), moves=Moves(chances, np.ones(2, bool), num_vehicles=4))
    space, rng = Space.of(instance), np.random.default_rng(0)
    winners = [np.diff(sample_routes(space, cells, plan, rng).offsets).argmax() for _ in range(400)]
    assert np.bincount(winners, minlength=4) == pytest.approx([100] * 4, abs=30)
