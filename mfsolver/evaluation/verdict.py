"""What a plan costs, and whether it is feasible."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from mfsolver.evaluation.itinerary import Itinerary
from mfsolver.evaluation.violations import Violation, find_violations
from mfsolver.model import Instance, Objective, Shipments, Solution


class Rank(NamedTuple):
    """Orders plans: lower is better. ``vehicles`` is 0 unless they come first."""

    minus_jobs: int
    vehicles: int
    cost: float


@dataclass(frozen=True)
class Evaluation:
    """The figures of one plan. Those that do not apply to its instance are ``None``.

    ``cost`` is the makespan under that objective, and otherwise the vehicles' fixed and distance
    costs, which by default is the distance.
    """

    cost: float
    distance: float
    loaded_distance: float | None
    empty_distance: float | None
    makespan: float | None
    num_vehicles: int
    num_jobs: int
    violations: list[Violation] = field(repr=False)

    @property
    def feasible(self) -> bool:
        return not self.violations

    def rank(self, objective: Objective) -> Rank:
        """More jobs are always better, whatever the ``objective``."""
        vehicles = self.num_vehicles if objective is Objective.VEHICLES else 0
        return Rank(-self.num_jobs, vehicles, self.cost)


def evaluate(instance: Instance, solution: Solution) -> Evaluation:
    """The cost of ``solution`` on ``instance``, and every rule that it breaks."""
    itinerary = Itinerary(instance, solution)
    fleet, types = instance.fleet, solution.vehicle_types
    driven = itinerary.per_route(itinerary.leg)
    cost = float((fleet.fixed_cost[types] + fleet.distance_cost[types] * driven).sum())

    loaded = empty = makespan = None
    if isinstance(instance.jobs, Shipments):
        leaves_loaded = itinerary.on_board(np.ones(instance.num_jobs)) > 0
        arrives_loaded = np.roll(leaves_loaded, 1)
        loaded = float(itinerary.leg[arrives_loaded].sum())
        empty = float(itinerary.leg[~arrives_loaded].sum())
    if itinerary.is_timed:
        makespan = float(itinerary.time[itinerary.ends].max(initial=0))
        if instance.objective is Objective.MAKESPAN:
            cost = makespan
    return Evaluation(
        cost=cost,
        distance=float(driven.sum()),
        loaded_distance=loaded,
        empty_distance=empty,
        makespan=makespan,
        num_vehicles=solution.num_routes,
        num_jobs=int(np.count_nonzero(np.bincount(itinerary.job))),
        violations=list(find_violations(itinerary)),
    )


def feasible_part(instance: Instance, solution: Solution) -> Solution:
    """The fullest routes that there are vehicles for, less those that break a limit."""
    solution = solution.within(instance.fleet)
    faulty = {violation.vehicle for violation in evaluate(instance, solution).violations}
    vehicles = solution.vehicles(instance.fleet).tolist()
    return solution.only(np.array([vehicle not in faulty for vehicle in vehicles], bool))
