"""What can be chosen in the mean-field method."""

import os
from dataclasses import dataclass
from typing import ClassVar, Literal, TypeAlias

from mfsolver.errors import InputError, unknown_name
from mfsolver.learning.devices import wants_gpu
from mfsolver.methods.meanfield.clustering import MAX_CLUSTERS, Clusterer
from mfsolver.methods.meanfield.model import Controller
from mfsolver.model import arrays

# The longest routes, in jobs, that are planned on cells even on request. It is a rule of thumb:
# a policy's plan takes memory for epochs × cells² numbers.
MAX_POLICY_EPOCHS = 256
REALISATIONS = ("rounded", "paper")

TuningSystem: TypeAlias = Literal["limit", "finite"]
"""What fine-tuning trains on: infinitely many vehicles (MFVRP-F), or the fleet (MFVRP-FD)."""


@dataclass(frozen=True)
class MeanFieldOptions:
    """:class:`mfsolver.MeanField` documents the fields, and its subclasses set the other two."""

    is_learned: ClassVar[bool] = False
    tuning: ClassVar[TuningSystem | None] = None

    clusterer: Clusterer | None = None
    num_clusters: int | None = None
    controller: Controller | None = None
    realisation: str | None = None
    checkpoint: str | os.PathLike[str] | None = None
    device: str | None = None

    def __post_init__(self) -> None:
        if self.num_clusters is not None:
            arrays.counts("clusters", self.num_clusters, (), minimum=1)
            if self.num_clusters > MAX_CLUSTERS:
                raise InputError(f"clusters is {self.num_clusters}; the limit is {MAX_CLUSTERS}.")
        if self.realisation not in (None, *REALISATIONS):
            raise unknown_name("realisation", self.realisation, REALISATIONS)
        if self.controller and self.needs_policy:
            raise InputError("A controller replaces the policy; give it to MeanField() alone.")
        if self.device is not None:
            wants_gpu(self.device)  # It refuses an unknown device, and a GPU that is not there.

    @property
    def needs_policy(self) -> bool:
        """Whether something was asked for that only a learned policy would use."""
        return self.is_learned or self.checkpoint is not None or self.device == "gpu"

    @property
    def needs_cells(self) -> bool:
        """Whether something was asked for that only a plan on cells and epochs would run."""
        options = (self.clusterer, self.num_clusters, self.controller, self.realisation)
        return self.needs_policy or any(option is not None for option in options)
