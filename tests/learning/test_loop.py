"""Which weights are kept, resuming, and early stopping."""

from mfsolver import train
from tests.learning.toy import use_walker


def test_a_resumed_run_goes_on_from_its_last_state_and_keeps_the_best(monkeypatch, tmp_path):
    use_walker(monkeypatch, best=3)
    train("mfvrp", tmp_path / "a.npz", steps=4)
    resumed = train("mfvrp", tmp_path / "a.npz", steps=6)
    assert [entry["cost"] for entry in resumed.history] == [3, 2, 1, 0, 1, 2, 3]
    assert resumed.weights["position"] == 3


def test_patience_counts_from_the_best_validation(monkeypatch, tmp_path):
    use_walker(monkeypatch, best=3)
    assert train("mfvrp", tmp_path / "a.npz", steps=20, patience=2).step == 5
