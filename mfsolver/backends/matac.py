"""The makespan backends of the MATAC paper: ``matac``, ``madqn``, ``glf`` and ``guf``."""

import os
from dataclasses import dataclass

from mfsolver.backends.base import BaseBackend, Capability
from mfsolver.learning.devices import wants_gpu
from mfsolver.methods.matac import scope
from mfsolver.model import Instance, arrays
from mfsolver.runtime.run import Run

_MAX_SAMPLES = 10**6


@dataclass(frozen=True)
class Matac(BaseBackend):
    """A policy learned by multi-agent Tsallis actor-critic, for the least makespan.

    Parameters
    ----------
    checkpoint, device
        Your own weights instead of the shipped ones, and where they run: by default the CPU.
    samples
        Sampled rollouts beside the greedy one. By default 256 times the effort, and above 20 jobs
        fewer by the factor (20 / jobs)². A time limit may cut them short.
    """

    name = "matac"
    features = scope.FEATURES
    capabilities = frozenset({Capability.SHARES_TIME})

    checkpoint: str | os.PathLike[str] | None = None
    device: str | None = None
    samples: int | None = None

    def __post_init__(self) -> None:
        if self.samples is not None:
            count = arrays.counts("samples", self.samples, (), minimum=0)
            arrays.require(count <= _MAX_SAMPLES, "samples", self.samples, "the limit is a million")
        wants_gpu(self.device)  # It raises if the device is unknown or missing.

    def why_not(self, instance: Instance) -> str | None:
        return scope.why_no_game(instance, scope.POLICY_LIMIT)

    def solve(self, instance: Instance, run: Run) -> None:
        from mfsolver.methods.matac.planning import offer_policy_plans

        offer_policy_plans(self.name, self.checkpoint, self.device, self.samples, run)


class Madqn(Matac):
    """The same network learned by multi-agent deep Q-learning: a baseline for matac."""

    name = "madqn"


@dataclass(frozen=True)
class GreedyLoadFirst(BaseBackend):
    """Each free vehicle fills up with the shortest jobs, then delivers them (GLF)."""

    name = "glf"
    features = scope.FEATURES

    def why_not(self, instance: Instance) -> str | None:
        return scope.why_no_game(instance, scope.GREEDY_LIMIT)

    def solve(self, instance: Instance, run: Run) -> None:
        from mfsolver.methods.matac.baselines import offer_greedy

        offer_greedy(run, self.name)


class GreedyUnloadFirst(GreedyLoadFirst):
    """Each free vehicle does the shortest job, one at a time (GUF)."""

    name = "guf"
