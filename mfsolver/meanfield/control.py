"""Controllers: the methods that plan flows on a cell model."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from mfsolver import clock
from mfsolver.errors import InputWarning
from mfsolver.learning.checkpoint import Checkpoint
from mfsolver.learning.devices import on_device, wants_gpu
from mfsolver.meanfield.model import CellModel, FlowPlan
from mfsolver.meanfield.policy.dynamics import Scenario, rollout
from mfsolver.meanfield.policy.network import SHAPES, Array
from mfsolver.run import Run

IMPROVED, PAPER = "mfvrp", "mfvrp-paper"  # The kinds of checkpoint.
_SECONDS_TO_START_TUNING = 7.0  # To import JAX and compile, which cannot be cut short.
_TUNING_STEPS = 1000  # At effort 1.


@dataclass(frozen=True)
class LinearProgram:
    """Solves the control problem itself, until its optimum is proven to within ``gap``."""

    name: ClassVar[str] = "linear-program"

    gap: float = 1e-3

    def plan(self, model: CellModel, run: Run) -> FlowPlan:
        from mfsolver.meanfield.program import solve_program

        return solve_program(model, run.stop_after(0.12), self.gap, math.ceil(20 * run.effort**0.5))


@dataclass(frozen=True)
class Policy:
    """Rolls a learned policy out on the limit model."""

    checkpoint: Checkpoint
    device: str | None = None

    @property
    def name(self) -> str:
        name = "ppo-policy" if self.is_papers else "policy"
        return name if self.checkpoint.step else f"{name}:untrained"

    @property
    def is_papers(self) -> bool:
        return self.checkpoint.kind == PAPER

    def plan(self, model: CellModel, run: Run) -> FlowPlan:
        if self.is_papers:
            with on_device(self.device):
                return self._tuner(model, is_finite=False)[1]()
        arguments = (self.checkpoint.fitting(SHAPES), Scenario.of(model), model.limits.max_jobs)
        if not wants_gpu(self.device):
            return _plan_of(model, rollout(*arguments))
        with on_device(self.device):
            from mfsolver.meanfield.policy.gradients import compiled_rollout

            return _plan_of(model, compiled_rollout(*arguments))

    def fine_tuned(
        self, model: CellModel, run: Run, system: Literal["limit", "finite"]
    ) -> FlowPlan | None:
        """The plan after training on this model for the run's time, if that is long enough."""
        if run.remaining < _SECONDS_TO_START_TUNING:
            message = (
                f"Fine-tuning takes {_SECONDS_TO_START_TUNING:g} s to start, and its share of the "
                f"time limit leaves {run.remaining:.1f} s. The policy was used as it is."
            )
            warnings.warn(message, InputWarning, stacklevel=2)
            return None
        run.begin(f"fine-tune:{system}")
        with on_device(self.device), run.sharing_time(0.95):
            import jax

            step, plan = self._tuner(model, system == "finite")
            key, done, progress = jax.random.key(run.seed), 1, 0.0
            if run.should_stop():
                return None
            step(key, progress)
            started, seconds = clock.now(), run.remaining
            while progress < 1 and not run.should_stop():
                step(jax.random.fold_in(key, done), progress)
                done += 1
                by_time = (clock.now() - started) / max(seconds, 1e-9)
                progress = by_time if run.is_timed else done / (_TUNING_STEPS * run.effort)
            return plan()

    def _tuner(
        self, model: CellModel, is_finite: bool
    ) -> tuple[Callable[[Any, float], None], Callable[[], FlowPlan]]:
        """What makes one training step, and what gives the best plan so far."""
        if self.is_papers:
            from mfsolver.meanfield.paper.planner import PaperPlanner

            planner = PaperPlanner(self.checkpoint, model, is_finite)
            return planner.step, planner.plan
        from mfsolver.meanfield.policy.gradients import FineTuner

        num_jobs = int(model.counts.sum()) if is_finite else None
        tuner = FineTuner(self.checkpoint.fitting(SHAPES), Scenario.of(model), num_jobs)
        return tuner.step, lambda: _plan_of(model, tuner.served())


def _plan_of(model: CellModel, shares: Array) -> FlowPlan:
    by_kind = np.asarray(shares)[:, model.origins, model.destinations].T.astype(np.float64)
    return FlowPlan(np.maximum(by_kind, 0) * model.counts.sum())
