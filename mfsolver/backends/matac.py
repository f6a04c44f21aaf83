"""The makespan backends of the MATAC paper: ``matac``, ``madqn``, ``glf`` and ``guf``."""

import math
import os
from dataclasses import dataclass
from typing import ClassVar

from mfsolver.errors import alert
from mfsolver.features import Feature
from mfsolver.learning.checkpoint import load_checkpoint, shipped
from mfsolver.learning.devices import on_device, wants_gpu
from mfsolver.model import Instance, arrays
from mfsolver.roadgraph import planning
from mfsolver.roadgraph.rules import offer_greedy
from mfsolver.run import Run


@dataclass(frozen=True)
class Matac:
    """A policy learned by multi-agent Tsallis actor-critic, for the least makespan.

    Parameters
    ----------
    checkpoint, device
        Your own weights instead of the shipped ones, and where they run: by default the CPU.
    samples
        Sampled rollouts beside the greedy one. By default 256 times the effort, and above 20 jobs
        fewer by the factor (20 / jobs)². A time limit may cut them short.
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
        wants_gpu(self.device)

    def why_not(self, instance: Instance) -> str | None:
        return planning.why_not(instance, planning.MAX_PACKAGES, planning.MAX_VEHICLES)

    def solve(self, instance: Instance, run: Run) -> None:
        kinds = [self.name, f"{self.name}-paper"]
        policy = load_checkpoint(self.checkpoint, kinds) if self.checkpoint else shipped(self.name)
        usual = math.floor(256 * min(run.effort, 1000) * min(20 / instance.num_jobs, 1) ** 2)
        samples = usual if self.samples is None else int(self.samples)
        if policy.kind == self.name:
            planning.offer_rollouts(policy, self.device, samples, run)
        else:
            with on_device(self.device):
                from mfsolver.roadgraph.episodes import offer_episodes

                offer_episodes(policy, samples, run)
        if run.best is None:
            _fall_back(policy.kind, run)


def _fall_back(kind: str, run: Run) -> None:
    cause = "had no time for a whole plan" if run.should_stop() else "found no plan"
    offer_greedy(run, "glf")
    if run.best is not None and not run.stopped:
        message = f"The {kind} policy {cause}, so the rule glf made one."
        alert(message)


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

    def solve(self, instance: Instance, run: Run) -> None:
        offer_greedy(run, self.name)


class GreedyUnloadFirst(GreedyLoadFirst):
    """Each free vehicle does the shortest job, one at a time (GUF)."""

    name = "guf"
