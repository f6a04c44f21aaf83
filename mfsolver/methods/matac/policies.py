"""Plans with a policy of either recipe, and with a greedy rule if that leaves no plan."""

import math
import os

from mfsolver.errors import alert
from mfsolver.learning.checkpoint import load_checkpoint, shipped
from mfsolver.learning.devices import on_device
from mfsolver.methods.matac import planning
from mfsolver.methods.matac.rules import offer_greedy
from mfsolver.runtime.run import Run


def offer_policy_plans(
    method: str,
    checkpoint: str | os.PathLike[str] | None,
    device: str | None,
    samples: int | None,
    run: Run,
) -> None:
    policy = (
        load_checkpoint(checkpoint, [method, f"{method}-paper"]) if checkpoint else shipped(method)
    )
    usual = math.floor(256 * min(run.effort, 1000) * min(20 / run.instance.num_jobs, 1) ** 2)
    samples = usual if samples is None else int(samples)
    if policy.kind == method:
        planning.offer_rollouts(policy, device, samples, run)
    else:
        with on_device(device):
            from mfsolver.methods.matac.episodes import offer_episodes

            offer_episodes(policy, samples, run)
    if run.best is None:
        _fall_back(policy.kind, run)


def _fall_back(kind: str, run: Run) -> None:
    cause = "had no time for a whole plan" if run.should_stop() else "found no plan"
    offer_greedy(run, "glf")
    if run.best is not None and not run.stopped:
        message = f"The {kind} policy {cause}, so the rule glf made one."
        alert(message)
