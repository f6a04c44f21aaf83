"""The ``mfvrp`` backends, and ``hybrid``."""

from dataclasses import dataclass
from typing import ClassVar

from mfsolver.backends.base import BaseBackend, Capability
from mfsolver.methods.meanfield.options import MAX_POLICY_EPOCHS, MeanFieldOptions
from mfsolver.model import Instance
from mfsolver.model.features import features
from mfsolver.model.reductions import FLEET_FEATURES, LINK_FEATURES, why_not_links
from mfsolver.runtime.run import Run


@dataclass(frozen=True)
class MeanField(MeanFieldOptions, BaseBackend):
    """Mean-field control, for vehicles that carry one job at a time.

    Parameters
    ----------
    clusterer, num_clusters
        What groups the places into cells, and into how many. By default k-d cells, whose number
        grows with the instance.
    controller
        What plans the flows between the cells. By default the linear program or the policy.
    realisation
        ``"rounded"``, or ``"paper"`` for moves that each vehicle samples. That is the default
        only for a policy from the paper's recipe.
    checkpoint
        A policy from ``mfsolver train mfvrp``, to use instead of the shipped one.
    device
        ``"cpu"``, or ``"gpu"`` to run the policy there. By default only fine-tuning uses a GPU.
    """

    name = "mfvrp"
    features = FLEET_FEATURES
    refine: ClassVar[tuple[str, ...]] = ("anneal",)

    @property
    def capabilities(self) -> frozenset[Capability]:
        if self.tuning:
            return frozenset({Capability.SHARES_TIME})
        if self.needs_cells:  # Cells know neither locks nor jobs without a vehicle.
            return frozenset()
        return frozenset({Capability.KEEPS_LOCKS, Capability.LEAVES_UNSERVED})

    def why_not(self, instance: Instance) -> str | None:
        if self.needs_cells:
            return _why_not_cells(instance) or why_not_links(instance)
        return why_not_links(instance)

    def solve(self, instance: Instance, run: Run) -> None:
        from mfsolver.methods.meanfield.planning import plan_by_mean_field

        plan_by_mean_field(self, run)


def _why_not_cells(instance: Instance) -> str | None:
    max_jobs = min(instance.fleet.max_jobs.max(), instance.num_jobs)
    if max_jobs > MAX_POLICY_EPOCHS:
        return (
            f"plans routes of up to {MAX_POLICY_EPOCHS} jobs on cells, not {max_jobs:.0f}; use "
            "mfvrp as it is"
        )
    others = features(instance) - LINK_FEATURES
    if others:
        return f"has no cells or policy for {', '.join(sorted(others))}; use mfvrp as it is"
    return None


class Hybrid(MeanField):
    """Mean-field control and annealing, then PyVRP."""

    name = "hybrid"
    refine = ("anneal", "pyvrp")


class LearnedMeanField(MeanField):
    """Mean-field control by a learned policy, the shipped one or your own (MFVRP-G)."""

    name = "mfvrp-g"
    is_learned = True


class TunedMeanField(MeanField):
    """The learned policy, fine-tuned on this instance's limit model (MFVRP-F)."""

    name = "mfvrp-f"
    is_learned = True
    tuning = "limit"


class FiniteTunedMeanField(MeanField):
    """The learned policy, fine-tuned on this instance's finite fleet (MFVRP-FD)."""

    name = "mfvrp-fd"
    is_learned = True
    tuning = "finite"
