"""A policy of the paper's recipe on one instance."""

import numpy as np
import pytest

from mfsolver import Run
from mfsolver.learning.checkpoint import Checkpoint
from mfsolver.methods.meanfield.control import Policy
from mfsolver.methods.meanfield.paper import planner
from mfsolver.methods.meanfield.paper.agent import PpoAgent
from mfsolver.methods.meanfield.tuning import fine_tune
from tests.gpu import pretend_gpu
from tests.methods.meanfield.models import shuttles


def scripted(moves):
    """A policy that always plays the matrix ``moves``."""
    size = len(moves) - 1
    shapes = PpoAgent(size).weight_shapes()
    weights = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
    weights["params/Dense_2/bias"] = np.log(np.ravel(moves) + 1e-12).astype(np.float32)
    return Checkpoint("mfvrp-paper", {"clusters": size, "rank_one": False}, weights, step=1)


def test_with_a_spare_cluster_vehicles_still_leave_by_the_depots_row(monkeypatch):
    spare_row, depot_row = [0, 1, 0, 0], [0.75, 0, 0.25, 0]
    checkpoint = scripted([[0, 1, 0, 0], [1, 0, 0, 0], spare_row, depot_row])
    model = shuttles(60)[1].model
    chances = Policy(checkpoint).plan(model, None).moves.chances
    # Those that went to the spare cluster are at the depot, and then follow that cluster's row.
    assert chances[:2, -1] == pytest.approx(np.array([[0.75, 0, 0.25], [0, 1, 0]]), abs=1e-6)
    platforms = pretend_gpu(monkeypatch)
    assert Policy(checkpoint, "gpu").plan(model, None).moves.chances == pytest.approx(chances)
    assert set(platforms) == {"gpu"}


@pytest.mark.parametrize("max_jobs", [4, 40])
def test_an_episode_lasts_as_many_epochs_as_a_route_may_have_jobs(max_jobs):
    idle = Policy(scripted(np.eye(3)))
    assert len(idle.plan(shuttles(60, max_jobs)[1].model, None).moves.chances) == max_jobs


def test_fine_tuning_has_the_papers_settings(monkeypatch):
    updates = []

    def update(agent, learner, key, rate, minibatch, *_):
        updates.append((rate, minibatch))
        return learner

    monkeypatch.setattr(planner, "ppo_update", update)
    instance, cells = shuttles(60, max_jobs=4)
    fine_tune(Policy(scripted(np.eye(3))), cells.model, Run(instance, effort=0.2), "limit")
    rates, minibatches = np.transpose(updates)
    assert set(minibatches) == {10_000}
    assert rates[0] == 3e-5 and rates[-1] < 3e-6 and (np.diff(rates) <= 0).all()
