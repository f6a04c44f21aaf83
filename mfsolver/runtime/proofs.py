"""What a run has proven, who said so, and how its best plan stands to that."""

from typing import NamedTuple

from mfsolver.errors import Author, MfsolverError
from mfsolver.evaluation import Evaluation
from mfsolver.model import Instance, Objective
from mfsolver.model.tolerance import TOLERANCE

_ROUNDING = 1e-9  # Of the cost. A bound adds the same legs up in another order.
_OPTIMAL_GAP = 1e-6  # Of the cost that a plan can change.


class Claim(NamedTuple):
    """No plan for all the jobs costs less than ``cost``, or has fewer than ``vehicles``.

    With a ``refutation``, there is no such plan at all, for that reason.
    """

    author: Author
    cost: float | None = None
    vehicles: int = 0
    refutation: str | None = None


class Proofs:
    """The claims about one instance. Any thread may add one."""

    def __init__(self, instance: Instance) -> None:
        self._instance = instance
        self._claims: list[Claim] = []

    @property
    def lower_bound(self) -> float | None:
        return max((claim.cost for claim in self._claims if claim.cost is not None), default=None)

    @property
    def min_vehicles(self) -> int:
        return max((claim.vehicles for claim in self._claims), default=0)

    @property
    def refutation(self) -> str | None:
        reasons = [claim.refutation for claim in self._claims if claim.refutation is not None]
        return reasons[-1] if reasons else None

    def add(self, claim: Claim) -> None:
        self._claims.append(claim)

    def forget(self) -> None:
        self._claims = []

    def forget_costs(self) -> None:
        self._claims = [claim._replace(cost=None) for claim in self._claims]

    def show_optimal(self, plan: Evaluation) -> bool:
        """Whether ``plan``, which serves all jobs, meets the bounds."""
        objective, bound = self._instance.objective, self.lower_bound
        if bound is None or plan.rank(objective).vehicles > self.min_vehicles:
            return False
        slack = TOLERANCE * plan.cost
        if objective is not Objective.MAKESPAN:
            # Fixed costs and loaded legs may be so large that a millionth would hide all the rest.
            free_distance = plan.distance - (plan.loaded_distance or 0)
            slack += _OPTIMAL_GAP * free_distance * self._instance.fleet.distance_cost.min()
        return bool(plan.cost - bound <= slack)

    def contradiction(self, plan: Evaluation) -> MfsolverError | None:
        """The error for the first claim that ``plan``, which serves all jobs, proves false."""
        for author, cost, vehicles, refutation in self._claims:
            if refutation is not None:
                return author.fault(f"took a feasible instance for infeasible: {refutation}")
            if cost is not None and not cost <= plan.cost + _ROUNDING * abs(plan.cost):
                return author.fault(
                    f"gave a lower bound of {cost:.10g}, but a plan costs {plan.cost:.10g}."
                )
            if vehicles > plan.num_vehicles:
                return author.fault(
                    f"proved that {vehicles:,} vehicles are needed, but a plan has "
                    f"{plan.num_vehicles:,}."
                )
        return None
