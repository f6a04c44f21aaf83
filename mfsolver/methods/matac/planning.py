"""Plans with a policy of either recipe, and with a greedy rule if that leaves no plan."""

import math
import os

from mfsolver.errors import alert
from mfsolver.learning.checkpoint import load_checkpoint, shipped
from mfsolver.learning.devices import on_device
from mfsolver.methods.matac.baselines import offer_greedy
from mfsolver.methods.matac.rollouts import offer_rollouts
from mfsolver.runtime.run import Run

# Sampled rollouts at effort 1. In ``benchmarks.roads`` they take the plans from 1.16 to 1.22 times
# the optimum to 1.04 to 1.08, in 0.2 s or less.
_SAMPLES = 256
_FULL_SAMPLES_UP_TO = 20  # Jobs. With more, samples fall as their cost grows. A rule of thumb.
_MAX_EFFORT = 1000  # More would ask for arrays of any size.


def offer_policy_plans(
    method: str,
    checkpoint: str | os.PathLike[str] | None,
    device: str | None,
    samples: int | None,
    run: Run,
) -> None:
    """Plans with a policy that ``method``, ``"matac"`` or ``"madqn"``, has trained."""
    paper_kind = f"{method}-paper"
    policy = load_checkpoint(checkpoint, [method, paper_kind]) if checkpoint else shipped(method)
    samples = _usual_samples(run) if samples is None else int(samples)
    if policy.kind == paper_kind:
        with on_device(device):
            from mfsolver.methods.matac.paper.planner import offer_episodes

            offer_episodes(policy, samples, run)
    else:
        offer_rollouts(policy, device, samples, run)
    if run.best is None:
        _fall_back(policy.kind, run)


def _usual_samples(run: Run) -> int:
    share = min(_FULL_SAMPLES_UP_TO / run.instance.num_jobs, 1) ** 2
    return math.floor(_SAMPLES * min(run.effort, _MAX_EFFORT) * share)


def _fall_back(kind: str, run: Run) -> None:
    cause = "had no time for a whole plan" if run.should_stop() else "found no plan"
    offer_greedy(run, "glf")
    if run.best is not None and not run.stopped:
        alert(f"The {kind} policy {cause}, so the rule glf made one.")
