"""Controllers: the methods that plan flows on a cell model."""

import math
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Protocol

from mfsolver.errors import alert
from mfsolver.learning.checkpoint import Checkpoint
from mfsolver.learning.devices import on_device, training_device, wants_gpu
from mfsolver.methods.meanfield.model import CellModel, FlowPlan
from mfsolver.methods.meanfield.policy.dynamics import Scenario, flow_plan, rollout
from mfsolver.methods.meanfield.policy.network import SHAPES
from mfsolver.runtime import clock
from mfsolver.runtime.progress import PROGRESS_INTERVAL
from mfsolver.runtime.run import Run

IMPROVED, PAPER = "mfvrp", "mfvrp-paper"  # The kinds of checkpoint.
_SECONDS_TO_START_TUNING = 7.0  # To import JAX and compile, which cannot be cut short.
# At effort 1. A step of PPO draws 80,000 samples, and takes about a second on two cores.
_LOOKS_AFTER_STOP = 10  # A second, in which a step that is compiled already can end.
_TUNING_STEPS = {IMPROVED: 1000, PAPER: 100}


@dataclass(frozen=True)
class LinearProgram:
    """Solves the control problem itself, until its optimum is proven to within ``gap``."""

    name: ClassVar[str] = "linear-program"

    gap: float = 1e-3

    def plan(self, model: CellModel, run: Run) -> FlowPlan:
        from mfsolver.methods.meanfield.program import solve_program

        return solve_program(model, run.stop_after(0.12), self.gap, math.ceil(20 * run.effort**0.5))


class _Tuner(Protocol):
    def step(self, key: Any, progress: float) -> None:
        """One update. ``progress`` runs from 0 to 1."""

    def plan(self) -> FlowPlan:
        """That of the best policy so far."""


@dataclass(frozen=True)
class Policy:
    """Rolls a learned policy out on the limit model.

    With no ``device``, it plans on the CPU, and fine-tunes on a GPU if there is one.
    """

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
                return self._tuner(model, is_finite=False).plan()
        arguments = (self.checkpoint.fitting(SHAPES), Scenario.of(model), model.limits.max_jobs)
        if not wants_gpu(self.device):
            return flow_plan(model, rollout(*arguments))
        with on_device(self.device):
            from mfsolver.methods.meanfield.policy.gradients import compiled_rollout

            return flow_plan(model, compiled_rollout(*arguments))

    def fine_tuned(
        self, model: CellModel, run: Run, system: Literal["limit", "finite"]
    ) -> FlowPlan | None:
        """The plan after training on this model for the run's time, if that is long enough."""
        if run.remaining < _SECONDS_TO_START_TUNING:
            _warn_of_no_tuning(run.remaining)
            return None
        run.begin("set-up")
        # Nothing can interrupt JAX while it compiles, so a run that is stopped leaves it behind.
        pool, patience = ThreadPoolExecutor(1), _LOOKS_AFTER_STOP
        tuning = pool.submit(self._tuned, model, run, system)
        pool.shutdown(wait=False)
        while wait([tuning], PROGRESS_INTERVAL).not_done:
            if run.should_stop() and run.stopped and not (patience := patience - 1):
                return None
        return tuning.result()

    def _tuned(self, model: CellModel, run: Run, system: str) -> FlowPlan | None:
        seconds = run.remaining
        with on_device(training_device(self.device)), run.sharing_time(0.95):
            tuner = self._tuner(model, system == "finite")
            if run.should_stop():
                if not run.stopped:
                    _warn_of_no_tuning(seconds)
                return None
            run.begin(f"fine-tune:{system}")
            _tune(tuner, run, _TUNING_STEPS[self.checkpoint.kind] * run.effort)
            return tuner.plan()

    def _tuner(self, model: CellModel, is_finite: bool) -> _Tuner:
        if self.is_papers:
            from mfsolver.methods.meanfield.paper.planner import PaperPlanner

            return PaperPlanner(self.checkpoint, model, is_finite)
        from mfsolver.methods.meanfield.policy.gradients import FineTuner

        return FineTuner(self.checkpoint.fitting(SHAPES), model, is_finite)


def _tune(tuner: _Tuner, run: Run, num_steps: float) -> None:
    """Takes steps while another fits in the run's time, or without a limit, ``num_steps``."""
    import jax

    key = jax.random.key(run.seed)
    tuner.step(key, 0.0)  # It compiles, so its time says nothing about the others'.
    started, seconds = clock.now(), max(run.remaining, 1e-9)
    done, progress, step_seconds = 1, 0.0, 0.0
    while progress < 1 and not run.should_stop() and step_seconds < run.remaining:
        tuner.step(jax.random.fold_in(key, done), progress)
        elapsed = clock.now() - started
        step_seconds = elapsed / done
        done += 1
        progress = elapsed / seconds if run.is_timed else done / num_steps


def _warn_of_no_tuning(seconds: float) -> None:
    message = (
        f"Fine-tuning takes {_SECONDS_TO_START_TUNING:g} s or more to start, and its share of the "
        f"time limit leaves {seconds:.1f} s. The policy was used as it is."
    )
    alert(message)
