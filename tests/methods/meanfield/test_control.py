"""What the policy does without its device, or with a bad checkpoint."""

import dataclasses
from pathlib import Path

import numpy as np
import pytest

from mfsolver import (
    InputError,
    UnsupportedError,
    solve,
)
from mfsolver.learning.checkpoint import shipped
from mfsolver.learning.devices import training_device
from tests.helpers import uniform


@pytest.mark.skipif(training_device(None) == "gpu", reason="there is a GPU")
def test_a_missing_gpu_is_reported():
    with pytest.raises(UnsupportedError, match="no GPU"):
        solve(uniform(30), "mfvrp-g", device="gpu")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"kind": "matac"}, "holds a matac policy"),
        ({"weights": {"embed/kernel": np.zeros(3)}}, "do not fit"),
        ({"weights": {"x": np.array([print], object)}}, "damaged"),
    ],
)
def test_a_mismatched_checkpoint_is_refused(tmp_path, changes, message):
    dataclasses.replace(shipped("mfvrp"), **changes).save(tmp_path / "policy.npz")
    with pytest.raises(InputError, match=message):
        solve(uniform(30), "mfvrp-g", checkpoint=tmp_path / "policy.npz")


@pytest.mark.parametrize("size", [0, 10, 5000, -10])
def test_a_truncated_checkpoint_is_refused(write, size):
    path = write(Path(shipped("mfvrp").path).read_bytes()[:size], "policy.npz")
    with pytest.raises(InputError, match="damaged"):
        solve(uniform(30), "mfvrp-g", checkpoint=path)
