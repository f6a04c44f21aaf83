"""Controllers: the methods that plan flows on a cell model."""

import math
from dataclasses import dataclass
from typing import ClassVar

from mfsolver.meanfield.model import CellModel, FlowPlan
from mfsolver.run import Run


@dataclass(frozen=True)
class LinearProgram:
    """Solves the control problem itself, until its optimum is proven to within ``gap``."""

    name: ClassVar[str] = "linear-program"

    gap: float = 1e-3

    def plan(self, model: CellModel, run: Run) -> FlowPlan:
        from mfsolver.meanfield.program import solve_program

        return solve_program(model, run.stop_after(0.12), self.gap, math.ceil(20 * run.effort**0.5))
