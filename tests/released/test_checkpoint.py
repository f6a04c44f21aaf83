"""mfsolver-checkpoint, version 1."""

import math
import shutil

import numpy as np
import pytest

from mfsolver import InputError, read, solve, train
from tests.released.files import V0_1_0

CHECKPOINT = V0_1_0 / "mfvrp.checkpoint.npz"


def test_its_policy_plans():
    trips = read(V0_1_0 / "batch" / "instances" / "trips.csv", max_jobs=2)
    result = solve(trips, "mfvrp", checkpoint=CHECKPOINT, effort=0.05)
    assert "policy:untrained" in [stage.name for stage in result.stages]  # Not the shipped one.
    assert result.cost == pytest.approx(19 + math.hypot(3, 6))  # The optimum.


def test_its_training_run_is_taken_up(tmp_path):
    """The run has done all its steps, so its state is restored and nothing is compiled."""
    checkpoint = train("mfvrp", shutil.copy(CHECKPOINT, tmp_path), device="cpu")
    assert (checkpoint.kind, checkpoint.step) == ("mfvrp", 0)
    assert checkpoint.settings == {"seed": 0, "steps": 0, "batch": 1, "learning_rate": 0.003}
    assert checkpoint.seconds == 0.00043097700108774006
    assert checkpoint.history == [
        {"step": 0, "cost": 0.3951433300971985, "empty distance per job": 0.2863835394382477}
    ]
    assert sum(array.size for array in checkpoint.weights.values()) == 24_852
    assert checkpoint.weights["embed/kernel"][0, :3] == pytest.approx(
        [0.022955094, -0.024118938, 0.11692464]
    )
    assert len(checkpoint.state) == 57


def test_a_copy_without_all_of_its_state_is_not_taken_up(tmp_path):
    """So the test above does show that the state fits the trainer."""
    with np.load(CHECKPOINT) as archive:
        np.savez(tmp_path / "cut.npz", **{k: v for k, v in archive.items() if k != "state/56"})
    with pytest.raises(InputError, match="state"):
        train("mfvrp", tmp_path / "cut.npz", device="cpu")
