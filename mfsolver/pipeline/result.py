"""What ``solve`` returns. Its writers, pictures and exports are imported when they are used."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from mfsolver.errors import MfsolverError
from mfsolver.evaluation import Evaluation, Itinerary
from mfsolver.model import Instance, RoadGraph, Solution, Unserved
from mfsolver.model.features import Feature, features
from mfsolver.model.notebook import html_table
from mfsolver.model.solution import split_by_route
from mfsolver.runtime.progress import Stage

if TYPE_CHECKING:
    import pandas
    import pyvrp
    from matplotlib.figure import Figure


# With any of these, the cost is more than a fixed loaded distance plus the empty distance.
_OTHER_COSTS = frozenset({Feature.SHARED_LOADS, Feature.VEHICLE_COSTS, Feature.MAKESPAN})


class Status(StrEnum):
    """What is known of a result's plan, or why it has none."""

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
        No plan's cost is below this. If vehicles come first, no plan's with as few of them.
    min_vehicles
        No plan for all the jobs has fewer vehicles.
    history
        The seconds at which each better plan was found, and its cost.
    interrupted
        Whether Ctrl-C ended the run early.
    """

    instance: Instance
    status: Status
    backend: str | None = None
    solution: Solution | None = None
    evaluation: Evaluation | None = None
    lower_bound: float | None = None
    min_vehicles: int | None = None
    stages: tuple[Stage, ...] = ()
    seconds: float = 0.0
    message: str | None = None
    interrupted: bool = False
    choice: str | None = None
    history: tuple[tuple[float, float], ...] = ()

    @property
    def feasible(self) -> bool:
        """Whether there is a plan."""
        return self.status not in (Status.INFEASIBLE, Status.NO_SOLUTION)

    @property
    def cost(self) -> float | None:
        """The makespan under that objective, and otherwise by default the distance."""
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
        if features(self.instance) & _OTHER_COSTS:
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
        """The input's unusable rows and the jobs that the plan leaves out, each with a reason."""
        return list(self.instance.unserved)

    @property
    def assumptions(self) -> list[str]:
        """The defaults that were filled in, one sentence each."""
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
            "min_vehicles": self.min_vehicles,
            "num_jobs": self.num_jobs,
            "unserved": [job._asdict() for job in self.unserved],
            "assumptions": self.assumptions,
            "stages": [asdict(stage) for stage in self.stages],
            "seconds": self.seconds,
        }

    def to_frame(self) -> "pandas.DataFrame":
        """One row per stop, in driving order, and one per unserved job."""
        from mfsolver.io.plans.stop_writer import stop_table

        return stop_table(self.instance, self._plan()).to_frame()

    def write(self, path: str | os.PathLike[str]) -> None:
        """Writes the plan, all or nothing. The extension picks the format."""
        from mfsolver.io.plans.formats import write_plan

        write_plan(path, self.instance, self._plan(), self.to_dict())

    def plot(
        self, path: str | os.PathLike[str] | None = None, views: str | Sequence[str] | None = None
    ) -> "Figure | None":
        """Draws the plan, and saves it as .png, .svg, .pdf, or an interactive .html map.

        ``views`` are any of ``routes``, ``vehicle``, ``flows``, ``empty``, ``progress`` and
        ``timeline``. By default, those that can be read at this size. Returns matplotlib's figure.
        """
        from mfsolver.plot import Scene, plot_plan

        title = f"{self.instance.name or 'Plan'}: {self._headline()}"
        itinerary = Itinerary(self.instance, self._plan())
        at_the_end = (self.seconds, self.cost or 0.0)
        history = (*self.history, at_the_end)
        return plot_plan(Scene(title, itinerary, history, self.lower_bound), path, views)

    def driven_nodes(self) -> list[list[Any]]:
        """On a road graph, every node that each vehicle passes, in the order of :attr:`routes`."""
        from mfsolver.io.plans.tracks import driven_nodes

        itinerary = Itinerary(self.instance, self._plan())
        driven = driven_nodes(itinerary)
        names = cast(RoadGraph, self.instance.metric).network.nodes[driven.nodes]
        return split_by_route(names, np.append(driven.of_visit[itinerary.starts], len(names)))

    def to_pyvrp(self, data: "pyvrp.ProblemData | pyvrp.Model | None" = None) -> "pyvrp.Solution":
        """The plan for PyVRP's ``initial_solution``.

        ``data`` has one client or shipment for each job, in order. By default it is
        ``mfsolver.to_pyvrp(instance)``.
        """
        from mfsolver.methods.peers import exports

        return exports.pyvrp_solution(self.instance, self._plan(), data)

    def to_ortools(self, manager: Any = None) -> list[list[int]]:
        """Routes for ``ReadAssignmentFromRoutes``, as ``manager``'s indices or else as nodes.

        Nodes are those of a ``.sol`` file. A manager with one node for each trip gets those.
        """
        from mfsolver.methods.peers import exports

        return exports.ortools_routes(self.instance, self._plan(), manager)

    def __repr__(self) -> str:
        if self.evaluation is None:
            return f"<Result {self.status}: {self.message}>"
        return f"<Result {self.status}: {self._headline()}>"

    def _repr_html_(self) -> str:
        rows = self.to_dict()  # A row whose value is None is not shown.
        rows["unserved"] = len(self.unserved) if self.unserved else None
        rows["assumptions"] = " ".join(self.assumptions) if self.assumptions else None
        rows["stages"] = ", ".join(stage.name for stage in self.stages)
        return html_table(f"Result for {self.instance.name or 'an instance'}", rows)

    def _headline(self) -> str:
        gap = "" if self.gap is None else f", gap {self.gap:.2%}"
        return (
            f"{self.num_jobs:,} jobs in {self.num_vehicles:,} routes, "
            f"cost {self.cost:,.7g}{gap}, by {self.backend} in {self.seconds:.2f} s"
        )

    def _plan(self) -> Solution:
        if self.solution is None:
            raise MfsolverError(f"There is no plan to give. {self.message}")
        return self.solution

    def _gap(self, value: float | None, bound: float | None) -> float | None:
        if value is None or bound is None:
            return None
        if self.status is Status.OPTIMAL or value <= bound:  # Bounds are checked against the plan.
            return 0.0
        return (value - bound) / bound if bound > 0 else None
