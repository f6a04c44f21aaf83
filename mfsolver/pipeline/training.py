"""``train``: the recipes, their settings, and resuming."""

import dataclasses
import importlib
import math
import numbers
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from mfsolver.errors import InputError, unknown_name
from mfsolver.io.files import scratch_beside
from mfsolver.learning.checkpoint import Checkpoint, load_checkpoint
from mfsolver.learning.devices import on_device, training_device
from mfsolver.runtime.interrupts import on_interrupt


class Recipe(NamedTuple):
    """Where a trainer is, as ``module:name``, and the defaults of its settings."""

    trainer: str
    defaults: dict[str, Any]


RECIPES = {
    "mfvrp": Recipe(
        "meanfield.policy.gradients:GradientTrainer",
        {"steps": 8000, "batch": 12, "learning_rate": 3e-3},
    ),
    "mfvrp-paper": Recipe(
        "meanfield.paper.ppo:PpoTrainer",
        {
            "steps": 2000,
            "batch": 10_000,
            "final_batch": 250_000,
            "learning_rate": 3e-5,
            "clusters": 5,
            "rank_one": False,
        },
    ),
}
_MAP = {"roads": None, "weight": None}
for _method in ("matac", "madqn"):
    RECIPES[_method] = Recipe(
        "matac.arenas:trainer",
        {"kind": _method, "steps": 2500, "batch": 16, "learning_rate": 2e-3, **_MAP},
    )
    RECIPES[f"{_method}-paper"] = Recipe(
        "matac.arenas:trainer",
        {"kind": f"{_method}-paper", "steps": 1500, "batch": 16, "learning_rate": 1e-3, **_MAP}
        | {"vehicles": 3, "capacity": 2, "step_length": None, "map": None},
    )
_RANGES = {
    "steps": (0, 10**9),
    "seed": (0, 2**31 - 2),
    "batch": (1, 10**6),
    "final_batch": (1, 10**6),
    "clusters": (1, 64),
    "vehicles": (1, 32),
    "capacity": (1, 32),
    "patience": (1, 10**9),
}


def train(
    method: str,
    output: str | os.PathLike[str],
    *,
    recipe: str = "improved",
    steps: int | None = None,
    seed: int | None = None,
    batch: int | None = None,
    final_batch: int | None = None,
    learning_rate: float | None = None,
    clusters: int | None = None,
    rank_one: bool | None = None,
    roads: str | os.PathLike[str] | None = None,
    weight: str | None = None,
    vehicles: int | None = None,
    capacity: int | None = None,
    step_length: float | None = None,
    patience: int | None = None,
    device: str | None = None,
    progress: Callable[[Checkpoint, int], object] | None = None,
) -> Checkpoint:
    """Trains a policy, and saves it to ``output`` fifty times on the way and on Ctrl-C.

    If ``output`` holds a run with the same settings, that run goes on. Settings that are ``None``
    are those of that run, or else the recipe's.

    Parameters
    ----------
    method, recipe
        What to train, and how: ``"improved"``, or as in the ``"paper"``.
    steps
        Updates in all. With 0, the weights are untrained.
    batch, final_batch
        Scenarios per update. For PPO, the first and the last size of a minibatch.
    clusters, rank_one
        For the paper's MFVRP recipe: its fixed K, and whether to use its rank-1 action.
    roads, weight
        For MATAC and MADQN, a GraphML map and its edges' attribute. By default, generated maps.
    vehicles, capacity
        For the paper's recipes of those two: the fleet that the policy is tied to.
    step_length
        For the same recipes, the weight that a vehicle drives in one step. By default 1, as in the
        paper, or with a warning half the median edge, if that edge would take over 20 steps.
    patience
        Stop early after this many validations without a gain.
    device
        ``"cpu"``, ``"gpu"``, or by default a GPU if there is one.
    progress
        Called with the last checkpoint and the step. If it returns true, training stops.
    """
    if recipe not in ("improved", "paper"):
        raise unknown_name("recipe", recipe, ["improved", "paper"])
    kind = method if recipe == "improved" else f"{method}-{recipe}"
    if kind not in RECIPES:
        raise unknown_name("method", kind, RECIPES)
    given = {"steps": steps, "seed": seed, "batch": batch, "final_batch": final_batch}
    wishes: dict[str, Any] = {
        **given,
        "learning_rate": learning_rate,
        "clusters": clusters,
        "rank_one": rank_one,
    }
    wishes |= {"roads": roads and os.fspath(roads), "weight": weight}
    wishes |= {"vehicles": vehicles, "capacity": capacity, "step_length": step_length}
    _check_ranges({**wishes, "patience": patience})
    start = _start(kind, output, {key: value for key, value in wishes.items() if value is not None})

    interrupts: list[bool] = []

    def on_step(checkpoint: Checkpoint, step: int) -> bool:
        return bool((progress and progress(checkpoint, step)) or interrupts)

    device = training_device(device)
    with on_device(device) as where, on_interrupt(lambda: interrupts.append(True)):
        from mfsolver.learning.loop import run_training

        module, name = RECIPES[kind].trainer.split(":")
        options = {key: start.settings.get(key) for key in RECIPES[kind].defaults if key != "steps"}
        trainer = getattr(importlib.import_module(f"mfsolver.methods.{module}"), name)(**options)
        settings = start.settings | getattr(trainer, "settings", {})
        start = dataclasses.replace(start, device=where, settings=settings)
        checkpoint = run_training(trainer, start, output, patience, on_step)
    if interrupts:
        raise KeyboardInterrupt(f"Saved step {checkpoint.step} to {output}. Rerun to go on.")
    return checkpoint


def _start(kind: str, output: str | os.PathLike[str], wishes: dict[str, Any]) -> Checkpoint:
    start = Checkpoint(kind, {"seed": 0, **RECIPES[kind].defaults}, {})
    for name in sorted(wishes.keys() - start.settings.keys()):
        raise InputError(f"The {kind} recipe has no {name} setting; leave it out.")
    with scratch_beside(output):
        pass
    if Path(output).exists() and Path(output).stat().st_size:
        remedy = "To start afresh, delete it or choose another output."
        try:
            start = load_checkpoint(output, [kind])
        except InputError:
            raise InputError(f"{output} exists, and is no {kind} checkpoint. {remedy}") from None
        for name, value in wishes.items():
            stored = start.step if name == "steps" else start.settings.get(name)
            if value < stored if name == "steps" else value != stored:
                raise InputError(f"{output} holds a run with {name} {stored}. {remedy}")
    return dataclasses.replace(start, settings={**start.settings, **wishes})


def _check_ranges(settings: dict[str, Any]) -> None:
    for name, (low, high) in _RANGES.items():
        value = settings[name]
        if value is not None and not (isinstance(value, int) and low <= value <= high):
            raise InputError(f"{name} is {value!r}; give a whole number from {low} to {high:,}.")
    rate = settings["learning_rate"]
    if rate is not None and not (isinstance(rate, numbers.Real) and 0 < float(rate) <= 1):
        raise InputError(f"learning_rate is {rate!r}; give a number above 0, and at most 1.")
    length = settings["step_length"]
    if length is not None and not (isinstance(length, int | float) and 0 < length < math.inf):
        raise InputError(f"step_length is {length!r}; give a finite number above 0.")
