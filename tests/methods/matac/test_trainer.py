"""Training in the game at stops."""

import jax
import pytest

from mfsolver import InputError, read, solve, train
from tests.conftest import ROOT

MAP = ROOT / "instances" / "map30.graphml"
RULES = {"vehicles": 3, "capacity": 2, "open": True, "objective": "makespan", "pickup_service": 1}


def test_a_short_run_learns_and_its_checkpoint_is_used(tmp_path, quick_training):
    with jax.enable_x64(True):
        checkpoint = train("matac", tmp_path / "a.npz", roads=MAP, steps=20, batch=2)
    first, last = (entry["cost"] for entry in checkpoint.history)
    assert last < 0.8 * first
    instance = read(MAP.with_suffix(".csv"), roads=MAP, depots=[4, 17, 22], **RULES)
    assert solve(instance, "matac", checkpoint=tmp_path / "a.npz").feasible
    with pytest.raises(InputError, match="holds a matac policy"):
        solve(instance, "madqn", checkpoint=tmp_path / "a.npz")
