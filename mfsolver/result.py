"""What ``solve`` returns."""

import os
from dataclasses import asdict, dataclass
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any

from mfsolver.errors import MfsolverError
from mfsolver.evaluation import Evaluation
from mfsolver.io import stop_table, write_plan
from mfsolver.model import Instance, Solution, Unserved
from mfsolver.peers import exports
from mfsolver.run import Stage

if TYPE_CHECKING:
    import pandas
    import pyvrp


class Status(StrEnum):
    OPTIMAL = "optimal"  # The plan meets the lower bound.
    FEASIBLE = "feasible"
    PARTIAL = "partial"  # Feasible for all jobs but the unserved ones.
    INFEASIBLE = "infeasible"  # Proven: no plan exists.
    NO_SOLUTION = "no_solution"  # None was found, though one may exist.


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A checked plan and its figures. Without a plan, those are ``None`` and ``message`` says why.

    Attributes
    ----------
    backend
        The backend that ran. ``stages`` lists its methods and those that followed.
    choice
        Why ``auto`` chose that backend.
    lower_bound
        No plan's cost is below this.
    interrupted
        Whether Ctrl-C ended the run early.
    """

    instance: Instance
    status: Status
    backend: str | None = None
    solution: Solution | None = None
    evaluation: Evaluation | None = None
    lower_bound: float | None = None
    stages: tuple[Stage, ...] = ()
    seconds: float = 0.0
    message: str | None = None
    interrupted: bool = False
    choice: str | None = None

    @property
    def feasible(self) -> bool:
        """Whether there is a plan."""
        return self.status not in (Status.INFEASIBLE, Status.NO_SOLUTION)

    @property
    def cost(self) -> float | None:
        return self.evaluation.cost if self.evaluation else None

    @property
    def loaded_distance(self) -> float | None:
        return self.evaluation.loaded_distance if self.evaluation else None

    @property
    def empty_distance(self) -> float | None:
        return self.evaluation.empty_distance if self.evaluation else None

    @property
    def makespan(self) -> float | None:
        return self.evaluation.makespan if self.evaluation else None

    @property
    def num_vehicles(self) -> int | None:
        return self.evaluation.num_vehicles if self.evaluation else None

    @property
    def num_jobs(self) -> int:
        """The number of jobs served."""
        return self.evaluation.num_jobs if self.evaluation else 0

    @property
    def empty_bound(self) -> float | None:
        """No plan's empty distance is below this."""
        if self.lower_bound is None or self.loaded_distance is None:
            return None
        return max(self.lower_bound - self.loaded_distance, 0.0)

    @property
    def gap(self) -> float | None:
        """How far the cost is above the lower bound, as a fraction of the bound."""
        return self._gap(self.cost, self.lower_bound)

    @property
    def empty_gap(self) -> float | None:
        """The same for empty distance, which is the part that a plan can change."""
        return self._gap(self.empty_distance, self.empty_bound)

    @property
    def unserved(self) -> list[Unserved]:
        return list(self.instance.unserved)

    @property
    def assumptions(self) -> list[str]:
        return list(self.instance.assumptions)

    @cached_property
    def routes(self) -> list[list[int]]:
        """Each vehicle's jobs in order, as positions in the input from 0: ``frame.iloc[route]``."""
        return self.solution.to_routes(self.instance) if self.solution else []

    def to_dict(self) -> dict[str, Any]:
        """The summary that ``--json`` prints."""
        return {
            "status": self.status.value,
            "message": self.message,
            "backend": self.backend,
            "choice": self.choice,
            "objective": self.instance.objective.value,
            "cost": self.cost,
            "loaded_distance": self.loaded_distance,
            "empty_distance": self.empty_distance,
            "makespan": self.makespan,
            "lower_bound": self.lower_bound,
            "gap": self.gap,
            "empty_gap": self.empty_gap,
            "unit": self.instance.metric.unit,
            "rounding": self.instance.metric.rounding.name,
            "num_vehicles": self.num_vehicles,
            "num_jobs": self.num_jobs,
            "unserved": [job._asdict() for job in self.unserved],
            "assumptions": self.assumptions,
            "stages": [asdict(stage) for stage in self.stages],
            "seconds": self.seconds,
        }

    def to_frame(self) -> "pandas.DataFrame":
        """One row per stop, in driving order, and one per unserved job."""
        return stop_table(self.instance, self._plan()).to_frame()

    def write(self, path: str | os.PathLike[str]) -> None:
        """Writes the plan, all or nothing. The extension picks the format."""
        write_plan(path, self.instance, self._plan(), self.to_dict())

    def to_pyvrp(self, data: "pyvrp.ProblemData | pyvrp.Model | None" = None) -> "pyvrp.Solution":
        """The plan for PyVRP's ``initial_solution``.

        ``data`` has one client or shipment for each job, in order. By default it is
        ``mfsolver.to_pyvrp(instance)``.
        """
        return exports.pyvrp_solution(self.instance, self._plan(), data)

    def to_ortools(self, manager: Any = None) -> list[list[int]]:
        """Routes for ``ReadAssignmentFromRoutes``, as ``manager``'s indices or else as nodes.

        Nodes are those of a ``.sol`` file. A manager with one node for each trip gets those.
        """
        return exports.ortools_routes(self.instance, self._plan(), manager)

    def __repr__(self) -> str:
        if self.evaluation is None:
            return f"<Result {self.status}: {self.message}>"
        gap = "" if self.gap is None else f", gap {self.gap:.2%}"
        return (
            f"<Result {self.status}: {self.num_jobs:,} jobs in {self.num_vehicles:,} routes, "
            f"cost {self.cost:,.6g}{gap}, by {self.backend} in {self.seconds:.2f} s>"
        )

    def _plan(self) -> Solution:
        if self.solution is None:
            raise MfsolverError(f"There is no plan to give. {self.message}")
        return self.solution

    def _gap(self, value: float | None, bound: float | None) -> float | None:
        if value is None or bound is None:
            return None
        if self.status is Status.OPTIMAL or value <= bound:
            return 0.0
        return (value - bound) / bound if bound > 0 else None
