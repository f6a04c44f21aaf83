"""The training loop: validation, checkpoints, resuming and early stopping, for any recipe."""

import dataclasses
import os
import time
from collections.abc import Callable
from typing import Any, Protocol

import jax
import numpy as np

from mfsolver.errors import InputError
from mfsolver.learning.checkpoint import Checkpoint, Weights

NUM_VALIDATIONS = 50  # In a whole run. Each saves, so a crash costs a fiftieth of it at most.


class Trainer(Protocol):
    """A recipe. Its state is a tree of arrays, and each step's randomness comes from its key."""

    def start(self, key: jax.Array) -> Any:
        """The state before the first step."""

    def step(self, state: Any, key: jax.Array, step: int, progress: float) -> Any:
        """One update. ``progress`` runs from 0 to 1 over the planned steps."""

    def weights(self, state: Any) -> Weights:
        """The part of the state that plans."""

    def validate(self, weights: Weights) -> dict[str, float]:
        """Figures on fixed scenarios. The one called ``cost`` decides which weights are kept."""


def run_training(
    trainer: Trainer,
    start: Checkpoint,
    output: str | os.PathLike[str],
    patience: int | None,
    on_step: Callable[[Checkpoint, int], object],
) -> Checkpoint:
    """Trains on from ``start``, and saves after each validation.

    It ends after ``settings["steps"]``, after ``patience`` validations without a gain, or when
    ``on_step`` returns true.
    """
    steps = start.settings["steps"]
    interval = max(steps // NUM_VALIDATIONS, 1)
    key = jax.random.key(start.settings["seed"])
    state = trainer.start(key)
    if start.history:
        state = _restored(start, like=state)
    started = time.monotonic() - start.seconds

    def validate_and_save(last: Checkpoint, state: Any, step: int) -> Checkpoint:
        weights = jax.device_get(trainer.weights(state))
        seconds = time.monotonic() - started
        history = [*last.history, {"step": step, **trainer.validate(weights)}]
        saved = dataclasses.replace(
            last,
            weights=weights if _since_best(history) == 0 else last.weights,
            state=jax.device_get(jax.tree.leaves(state)),
            step=step,
            seconds=seconds,
            history=history,
        )
        saved.save(output)
        return saved

    checkpoint = start if start.history else validate_and_save(start, state, 0)
    for step in range(checkpoint.step + 1, steps + 1):
        if patience is not None and _since_best(checkpoint.history) >= patience:
            break
        state = trainer.step(state, jax.random.fold_in(key, step), step, (step - 1) / steps)
        is_stopped = on_step(checkpoint, step)
        if is_stopped or step % interval == 0 or step == steps:
            checkpoint = validate_and_save(checkpoint, state, step)
        if is_stopped:
            break
    return checkpoint


def _since_best(history: list[dict[str, float]]) -> int:
    """How many validations came after the best."""
    costs = np.nan_to_num([entry["cost"] for entry in history], nan=np.inf)
    return len(history) - 1 - int(np.argmin(costs))


def _restored(checkpoint: Checkpoint, like: Any) -> Any:
    """The checkpoint's flat list of arrays, as a tree ``like`` the trainer's own."""
    leaves, structure = jax.tree.flatten(like)
    if [leaf.shape for leaf in leaves] != [array.shape for array in checkpoint.state]:
        raise InputError(f"{checkpoint.path} does not hold the state of this training run.")
    return jax.tree.unflatten(structure, jax.device_put(checkpoint.state))
