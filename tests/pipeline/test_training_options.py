"""The options of ``train``, as keywords and as flags."""

import re

import pytest

from mfsolver import InputError, train
from mfsolver.learning.checkpoint import load_checkpoint
from tests.learning.toy import use_walker


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"steps": -1}, "steps is -1; give a whole number from 0 to 1,000,000,000."),
        ({"batch": 1.5}, "batch is 1.5; give a whole number from 1 to 1,000,000."),
        ({"patience": 0}, "patience is 0; give a whole number from 1 to"),
        ({"learning_rate": 2}, "learning_rate is 2; give a number above 0, and at most 1."),
        ({"step_length": 0}, "step_length is 0; give a finite number above 0."),
        ({"recipe": "papers"}, "Unknown recipe 'papers'. Did you mean 'paper'?"),
        ({"vehicles": 2, "rank_one": False}, "The matac recipe has no rank_one setting"),
        ({"recipe": "paper"}, "The paper's recipe learns one map. Give it with --roads."),
    ],
)
def test_a_bad_option_is_named_and_nothing_is_written(tmp_path, options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        train("matac", tmp_path / "a.npz", **options)
    assert not list(tmp_path.iterdir())


def test_flags_that_are_left_out_keep_the_settings_of_the_run(monkeypatch, tmp_path, cli):
    use_walker(monkeypatch)
    path = tmp_path / "a.npz"
    command = ["train", "mfvrp", "--recipe", "paper", "--output", path]
    assert cli(*command, "--steps", 1, "--rank-one", "--learning-rate", 0.5).status == 0
    assert cli(*command, "--steps", 2).status == 0
    assert load_checkpoint(path, ["mfvrp-paper"]).settings == {
        "seed": 0,
        "steps": 2,
        "batch": 10_000,
        "final_batch": 250_000,
        "learning_rate": 0.5,
        "clusters": 5,
        "rank_one": True,
    }
    assert "holds a run with clusters 5" in cli(*command, "--clusters", 3).err
    assert "holds a run with steps 2" in cli(*command, "--steps", 1).err
