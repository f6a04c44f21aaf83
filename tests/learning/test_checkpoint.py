"""The shipped weights, and stripping."""

import signal
import zipfile

import pytest

from mfsolver import InputError, train
from mfsolver.learning.checkpoint import shipped
from mfsolver.pipeline.recipes import METHODS
from tests.learning.toy import use_walker


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize("kind", METHODS)
def test_the_shipped_weights_are_of_whole_runs_and_hold_no_state(kind):
    policy = shipped(kind)
    assert policy.step == policy.settings["steps"] == policy.history[-1]["step"]
    assert {name.split("/")[0] for name in members(policy.path)} == {"header.npy", "weights"}


def test_stripping_leaves_all_else_bit_for_bit(monkeypatch, tmp_path, cli):
    use_walker(monkeypatch)
    path = tmp_path / "a.npz"
    train("mfvrp", path, steps=5)
    expected = members(path)
    del expected["state/0.npy"]
    assert cli("train", "mfvrp", "--strip", "--output", path).status == 0
    assert members(path) == expected


def test_a_stripped_run_is_never_trained_on_or_begun_again(monkeypatch, tmp_path):
    use_walker(monkeypatch)
    path = tmp_path / "a.npz"
    train("mfvrp", path, steps=5, strip=True)
    before = path.read_bytes()
    assert train("mfvrp", path, steps=5).step == 5
    with pytest.raises(InputError, match="stripped of its training state at step 5"):
        train("mfvrp", path, steps=6)
    assert path.read_bytes() == before


def test_a_run_that_is_cut_short_keeps_its_state(monkeypatch, tmp_path):
    use_walker(monkeypatch, best=5)
    path = tmp_path / "a.npz"
    train("mfvrp", path, steps=5, strip=True, progress=lambda _, step: step == 2)
    with pytest.raises(KeyboardInterrupt, match="Saved step 3"):
        train("mfvrp", path, strip=True, progress=lambda *_: signal.raise_signal(signal.SIGINT))
    assert train("mfvrp", path).weights["position"] == 5
