"""The makespan backends of the MATAC paper: ``matac``, ``madqn``, ``glf`` and ``guf``."""

import math
import os
from dataclasses import dataclass
from typing import ClassVar

from mfsolver.features import Feature
from mfsolver.learning.checkpoint import load_checkpoint, shipped
from mfsolver.learning.devices import wants_gpu
from mfsolver.model import Instance, Solution, arrays
from mfsolver.roadgraph import planning
from mfsolver.roadgraph.rules import greedy_plan
from mfsolver.roadgraph.stops import Game
from mfsolver.run import Run


@dataclass(frozen=True)
class Matac:
    """A policy learned by multi-agent Tsallis actor-critic, for the least makespan.

    Parameters
    ----------
    checkpoint, device
        Your own weights instead of the shipped ones, and where they run.
    samples
        Sampled rollouts beside the greedy one. By default 256 at effort 1, and fewer above 20 jobs.
    """

    name: ClassVar[str] = "matac"
    features: ClassVar[frozenset[Feature]] = planning.FEATURES
    shares_time: ClassVar[bool] = True

    checkpoint: str | os.PathLike[str] | None = None
    device: str | None = None
    samples: int | None = None

    def __post_init__(self) -> None:
        if self.samples is not None:
            arrays.require(
                arrays.counts("samples", self.samples, (), 0) <= 1e6,
                "samples",
                self.samples,
                "the limit is a million",
            )
        if self.device is not None:
            wants_gpu(self.device)

    def why_not(self, instance: Instance) -> str | None:
        return planning.why_not(instance, planning.MAX_PACKAGES, planning.MAX_VEHICLES)

    def solve(self, instance: Instance, run: Run) -> None:
        kinds = [self.name, f"{self.name}-paper"]
        policy = load_checkpoint(self.checkpoint, kinds) if self.checkpoint else shipped(self.name)
        run.begin(policy.kind if policy.step else f"{policy.kind}:untrained")
        usual = math.floor(256 * min(run.effort, 1000) * min(20 / instance.num_jobs, 1) ** 2)
        offer = planning.offer_rollouts if policy.kind == self.name else planning.offer_episodes
        offer(policy, self.device, usual if self.samples is None else int(self.samples), run)
        if run.best is None and run.should_stop():
            run.begin("glf")  # There was no time for one whole rollout.
            if plan := greedy_plan(Game(instance), True, bool):
                run.offer(plan)


class Madqn(Matac):
    """The same network learned by multi-agent deep Q-learning: a baseline for matac."""

    name = "madqn"


@dataclass(frozen=True)
class GreedyLoadFirst:
    """Each free vehicle fills up with the shortest jobs, then delivers them (GLF)."""

    name: ClassVar[str] = "glf"
    features: ClassVar[frozenset[Feature]] = planning.FEATURES

    def why_not(self, instance: Instance) -> str | None:
        return planning.why_not(instance, 3000, 3000)

    def solve(self, instance: Instance, run: Run) -> Solution | None:
        return greedy_plan(Game(instance), self.name == "glf", lambda: run.stopped)


class GreedyUnloadFirst(GreedyLoadFirst):
    """Each free vehicle does the shortest job, one at a time (GUF)."""

    name = "guf"
