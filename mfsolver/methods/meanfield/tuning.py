"""Fine-tuning: a policy goes on learning on one instance's model. It is the paper's algorithm 2."""

import itertools
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TYPE_CHECKING, Protocol

from mfsolver.errors import alert
from mfsolver.learning.devices import on_device, training_device
from mfsolver.methods.meanfield.control import IMPROVED, PAPER, Policy
from mfsolver.methods.meanfield.model import CellModel, FlowPlan
from mfsolver.methods.meanfield.options import TuningSystem
from mfsolver.runtime.progress import PROGRESS_INTERVAL
from mfsolver.runtime.run import Run

if TYPE_CHECKING:
    import jax

# To import JAX and compile a step, which cannot be cut short, as docs/learning.md gives it.
_SECONDS_TO_START = 7.0
# At effort 1. A step of PPO draws 80,000 samples, and takes about a second on two cores.
_STEPS = {IMPROVED: 1000, PAPER: 100}
_TIME_SHARE = 0.95  # A rule of thumb. The rest is for realising the tuned plan.
# Progress intervals: a second, in which a step that is compiled already can end.
_LOOKS_AFTER_STOP = 10
_ROUNDING = 1e-9  # In shares of a budget.


class _Tuner(Protocol):
    def step(self, key: "jax.Array", progress: float) -> None:
        """One update. ``progress`` runs from 0 to 1."""

    def plan(self) -> FlowPlan:
        """That of the best policy so far."""


def fine_tune(policy: Policy, model: CellModel, run: Run, system: TuningSystem) -> FlowPlan | None:
    """The plan after training for the run's time or effort, or ``None`` if it could not start."""
    if run.remaining < _SECONDS_TO_START:
        _warn_of_no_tuning(run.remaining)
        return None
    run.begin("set-up")
    # Nothing can interrupt JAX while it compiles, so it gets a thread that can be left behind.
    pool = ThreadPoolExecutor(1)
    tuning = pool.submit(_tuned_plan, policy, model, run, system)
    pool.shutdown(wait=False)
    return _wait_unless_stopped(tuning, run)


def _wait_unless_stopped(tuning: Future[FlowPlan | None], run: Run) -> FlowPlan | None:
    """The result of ``tuning``, or ``None`` if it does not come soon after the run is stopped."""
    looks_left = _LOOKS_AFTER_STOP
    while wait([tuning], PROGRESS_INTERVAL).not_done:
        run.should_stop()  # It drives the progress callback, which may stop the run.
        if run.stopped:
            looks_left -= 1
            if looks_left == 0:
                return None
    return tuning.result()


def _tuned_plan(
    policy: Policy, model: CellModel, run: Run, system: TuningSystem
) -> FlowPlan | None:
    seconds = run.remaining
    with on_device(training_device(policy.device)), run.sharing_time(_TIME_SHARE):
        tuner = _tuner_for(policy, model, is_finite=system == "finite")
        if run.should_stop():
            if not run.stopped:
                _warn_of_no_tuning(seconds)
            return None
        run.begin(f"fine-tune:{system}")
        _take_steps(tuner, run, _STEPS[policy.checkpoint.kind])
        return tuner.plan()


def _tuner_for(policy: Policy, model: CellModel, is_finite: bool) -> _Tuner:
    if policy.is_papers:
        from mfsolver.methods.meanfield.paper.planner import PaperPlanner

        return PaperPlanner(policy.checkpoint, model, is_finite)
    from mfsolver.methods.meanfield.policy.tuner import GradientTuner

    return GradientTuner(policy.improved_weights(), model, is_finite)


def _take_steps(tuner: _Tuner, run: Run, steps_per_effort: int) -> None:
    """Takes two steps, and more for as long as one like the last still fits in the budget."""
    import jax

    key = jax.random.key(run.seed)
    progress = 0.0
    tuner.step(key, progress)
    # That step compiled. Timing it would use up the best part of the learning rate's schedule.
    budget = run.budget(steps_per_effort)
    budget.spend()
    for step in itertools.count(1):
        if run.should_stop():
            return
        used_before = budget.used
        tuner.step(jax.random.fold_in(key, step), progress)
        budget.spend()
        progress = budget.used
        share_of_step = progress - used_before
        if progress + share_of_step > 1 + _ROUNDING:
            return


def _warn_of_no_tuning(seconds: float) -> None:
    message = (
        f"Fine-tuning takes {_SECONDS_TO_START:g} s or more to start, and its share of the "
        f"time limit leaves {seconds:.1f} s. The policy was used as it is."
    )
    alert(message)
