"""Controllers: the methods that plan flows on a cell model."""

import math
from dataclasses import dataclass
from typing import ClassVar

from mfsolver.learning.checkpoint import Checkpoint, Weights
from mfsolver.learning.devices import on_device, wants_gpu
from mfsolver.methods.meanfield.model import CellModel, FlowPlan
from mfsolver.methods.meanfield.policy import network
from mfsolver.methods.meanfield.policy.dynamics import flow_plan, roll_out_flows
from mfsolver.methods.meanfield.policy.scenario import Scenario
from mfsolver.runtime.run import Run

IMPROVED, PAPER = "mfvrp", "mfvrp-paper"  # The kinds of checkpoint, one for each recipe.

# The linear program's budget. It reaches a gap of 0.1% in 6 to 20 restarts on the six tables in
# `benchmarks.common`. Its share of the time left is a rule of thumb.
_PROGRAM_RESTARTS = 20
_PROGRAM_SHARE = 0.12


@dataclass(frozen=True)
class LinearProgram:
    """Solves the control problem itself, until its optimum is proven to within ``gap``."""

    name: ClassVar[str] = "linear-program"

    gap: float = 1e-3

    def plan(self, model: CellModel, run: Run) -> FlowPlan:
        from mfsolver.methods.meanfield.program import solve_program

        # The first restarts gain the most, so their number follows only the root of the effort.
        restarts_per_effort = _PROGRAM_RESTARTS / math.sqrt(run.effort)
        budget = run.budget(restarts_per_effort, _PROGRAM_SHARE)
        return solve_program(model, self.gap, budget, run.should_stop)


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
        return name if self.checkpoint.step > 0 else f"{name}:untrained"

    @property
    def is_papers(self) -> bool:
        """Whether it comes from the paper's recipe, and not from the improved one."""
        return self.checkpoint.kind == PAPER

    def improved_weights(self) -> Weights:
        """The weights, which must fit the improved recipe's network."""
        return self.checkpoint.fitting(network.SHAPES)

    def plan(self, model: CellModel, run: Run) -> FlowPlan:
        if self.is_papers:
            with on_device(self.device):
                from mfsolver.methods.meanfield.paper.planner import PaperPlanner

                return PaperPlanner(self.checkpoint, model).plan()

        weights, scenario = self.improved_weights(), Scenario.of(model)
        num_epochs = model.limits.max_jobs
        if not wants_gpu(self.device):  # NumPy is done before JAX would be imported.
            return flow_plan(model, roll_out_flows(weights, scenario, num_epochs))
        with on_device(self.device):
            from mfsolver.methods.meanfield.policy.gradients import compiled_flows

            return flow_plan(model, compiled_flows(weights, scenario, num_epochs))
