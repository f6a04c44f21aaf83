"""``train``: begins a run, or goes on with the one that its output holds."""

import dataclasses
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mfsolver.errors import InputError
from mfsolver.io.files import scratch_beside
from mfsolver.learning.checkpoint import Checkpoint, load_checkpoint
from mfsolver.learning.devices import on_device, training_device
from mfsolver.model.options import takes
from mfsolver.pipeline.recipes import RECIPES, Settings, kind_of
from mfsolver.pipeline.training_options import TrainingOptions
from mfsolver.runtime.interrupts import on_interrupt

_START_AFRESH = "To start afresh, delete it or choose another output."


@takes(TrainingOptions)
def train(
    method: str,
    output: str | os.PathLike[str],
    *,
    progress: Callable[[Checkpoint, int], object] | None = None,
    **keywords: Any,
) -> Checkpoint:
    """Trains a policy, and saves it to ``output`` fifty times on the way and on Ctrl-C.

    If ``output`` holds a run with the same settings, that run goes on. Settings that are ``None``
    are those of that run, or else the recipe's.

    Parameters
    ----------
    method
        ``"mfvrp"``, ``"matac"`` or ``"madqn"``.
    progress
        Called with the last checkpoint and the step. If it returns true, training stops.
    """
    options = TrainingOptions(**keywords)
    start = _starting_point(kind_of(method, options.recipe), output, options.given_settings())
    if start.is_stripped:
        if start.step < start.settings["steps"]:
            raise InputError(
                f"{output} was stripped of its training state at step {start.step}, so that run "
                f"cannot go on. {_START_AFRESH}"
            )
        return start

    watch = _Watch(progress)
    with on_device(training_device(options.device)) as device, on_interrupt(watch.interrupt):
        from mfsolver.learning.loop import run_training

        trainer, settings = RECIPES[start.kind].prepare(start.settings)
        start = dataclasses.replace(start, device=device, settings=settings)
        checkpoint = run_training(trainer, start, output, options.patience, watch.should_stop)
    if watch.is_interrupted:
        raise KeyboardInterrupt(f"Saved step {checkpoint.step} to {output}. Rerun to go on.")
    if options.strip and not watch.is_called_off:
        # As it was saved: if no step was left, this call's device and settings trained nothing.
        checkpoint = load_checkpoint(output, [start.kind]).stripped()
        checkpoint.save(output)
    return checkpoint


class _Watch:
    """Notes whether Ctrl-C or the progress callback has asked a run to stop before its end."""

    def __init__(self, progress: Callable[[Checkpoint, int], object] | None) -> None:
        self._progress = progress
        self.is_interrupted = False
        self.is_called_off = False

    def interrupt(self) -> None:
        self.is_interrupted = True

    def should_stop(self, checkpoint: Checkpoint, step: int) -> bool:
        if self._progress is not None and self._progress(checkpoint, step):
            self.is_called_off = True
        return self.is_called_off or self.is_interrupted


def _starting_point(kind: str, output: str | os.PathLike[str], given: Settings) -> Checkpoint:
    """The run that ``output`` holds, or else a new one, with the ``given`` settings."""
    defaults = {"seed": 0, **RECIPES[kind].defaults}
    if foreign := given.keys() - defaults.keys():
        raise InputError(f"The {kind} recipe has no {min(foreign)} setting; leave it out.")
    with scratch_beside(output):
        pass  # It raises if the output cannot be written, which is best known before the work.
    is_new = not Path(output).exists() or Path(output).stat().st_size == 0
    if is_new:
        return Checkpoint(kind, settings=defaults | given, weights={})
    earlier = _earlier_run(kind, output, given)
    return dataclasses.replace(earlier, settings=earlier.settings | given)


def _earlier_run(kind: str, output: str | os.PathLike[str], given: Settings) -> Checkpoint:
    """It must agree with the ``given`` settings, except that it may have steps left to do."""
    try:
        earlier = load_checkpoint(output, [kind])
    except InputError:
        raise InputError(f"{output} exists, and is no {kind} checkpoint. {_START_AFRESH}") from None
    facts = earlier.settings | {"steps": earlier.step}
    for name, value in given.items():
        fact = facts.get(name)
        agrees = value >= fact if name == "steps" else value == fact
        if not agrees:
            raise InputError(f"{output} holds a run with {name} {fact}. {_START_AFRESH}")
    return earlier
