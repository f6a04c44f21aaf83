"""Training by the improved recipe. ``test_tuning`` shows that its gradients lead downhill."""

import pytest

from mfsolver import InputError, generate, solve, train
from mfsolver.methods.meanfield.policy import gradients
from tests.methods.meanfield.models import stage_names


def test_untrained_weights_are_called_untrained(tmp_path, cli, monkeypatch):
    monkeypatch.setattr(gradients, "_VALIDATION_SCENARIOS", 2)
    run = cli(
        "train", "mfvrp", "--steps", 0, "--output", tmp_path / "a", "--plot", tmp_path / "a.svg"
    )
    assert (run.status, "on cpu" in run.out or "on gpu" in run.out) == (0, True)
    result = solve(generate("finite", 300), "mfvrp-g", checkpoint=tmp_path / "a", refine="none")
    assert "policy:untrained" in stage_names(result)


def test_training_never_overwrites_another_file(write):
    with pytest.raises(InputError, match="is no mfvrp checkpoint"):
        train("mfvrp", write("notes"))
