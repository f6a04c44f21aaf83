"""The options of a training run, as ``train`` and the command line take them."""

import numbers
import os
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from mfsolver.errors import InputError
from mfsolver.learning.devices import DEVICES
from mfsolver.methods.matac.stops import MAX_TIED_FLEET
from mfsolver.model.options import Count, Option, Positive, check_options

_RECIPES = ("improved", "paper")
_MAX_SEED = 2**31 - 2  # The next one is kept for validation.


@dataclass(frozen=True, kw_only=True)
class _Settings:
    """The options that a checkpoint keeps. ``None`` leaves one to it, or else to the recipe."""

    steps: int | None = Count(
        "updates in all; 0 writes untrained weights", low=0, high=10**9
    ).field()
    seed: int | None = Count("of the random numbers (default: 0)", low=0, high=_MAX_SEED).field()
    batch: int | None = Count("scenarios per update, or PPO's first minibatch", high=10**6).field()
    final_batch: int | None = Count("PPO's last minibatch", high=10**6).field()
    learning_rate: float | None = Option(
        "the size of an update (default: the recipe's)", metavar="X", parse=float
    ).field()
    clusters: int | None = Count(
        "the fixed K of the paper's MFVRP recipe (default: 5)", metavar="K", high=64
    ).field()
    rank_one: bool | None = Option("use the MFVRP paper's rank-1 action", is_switch=True).field()
    roads: str | os.PathLike[str] | None = Option(
        "the map to train MATAC or MADQN on (default: generated ones)", metavar="GRAPHML"
    ).field()
    weight: str | None = Option("its edges' length (default: length)", metavar="ATTRIBUTE").field()
    vehicles: int | None = Count(
        "for the paper's road recipes (default: 3)",
        "Their policy is tied to this fleet.",
        high=MAX_TIED_FLEET,
    ).field()
    capacity: int | None = Count(
        "for the paper's road recipes (default: 2)", "Their policy is tied to it too.", high=32
    ).field()
    step_length: float | None = Positive(
        "for the paper's road recipes (default: 1)",
        "It is the weight that a vehicle drives in one step. If the median edge would take over 20 "
        "steps of 1, the default is half that edge, with a warning.",
    ).field()


@dataclass(frozen=True, kw_only=True)
class TrainingOptions(_Settings):
    """The settings, and the options that hold for one call only."""

    recipe: str = Option(
        "how to train: improved (default), or as in the paper", choices=_RECIPES
    ).field("improved")
    patience: int | None = Count("stop after N validations without a gain", high=10**9).field()
    device: str | None = Option(
        "where to train (default: a GPU if there is one)", choices=DEVICES
    ).field()
    strip: bool = Option(
        "at the end, drop the training state: the file shrinks, and cannot be trained on",
        "A run that is interrupted or stopped keeps its state.",
        is_switch=True,
    ).field(False)

    def __post_init__(self) -> None:
        check_options(self)
        rate = self.learning_rate
        if rate is not None and not (isinstance(rate, numbers.Real) and 0 < float(rate) <= 1):
            raise InputError(f"learning_rate is {rate!r}; give a number above 0, and at most 1.")

    def given_settings(self) -> dict[str, Any]:
        """The settings that are not ``None``, as a checkpoint's JSON can hold them."""
        settings = {field.name: getattr(self, field.name) for field in fields(_Settings)}
        if self.roads is not None:
            settings["roads"] = os.fspath(self.roads)
        given = {name: value for name, value in settings.items() if value is not None}
        return {name: _plain(value) for name, value in given.items()}


def _plain(value: object) -> object:
    return value.item() if isinstance(value, np.generic) else value
