"""What a run has proven, who said so, and whether its best plan contradicts that."""

from typing import NamedTuple

from mfsolver.errors import Author, MfsolverError
from mfsolver.evaluation import Evaluation

_ROUNDING = 1e-9  # Of the cost. A bound adds the same legs up in another order.


class Claim(NamedTuple):
    """No plan for all the jobs costs less than ``cost``, or has fewer than ``vehicles``."""

    author: Author
    cost: float | None = None
    vehicles: int = 0


class Proofs:
    """Adding to ``claims`` is safe from any thread."""

    def __init__(self) -> None:
        self.claims: list[Claim] = []

    @property
    def lower_bound(self) -> float | None:
        return max((claim.cost for claim in self.claims if claim.cost is not None), default=None)

    @property
    def min_vehicles(self) -> int:
        return max((claim.vehicles for claim in self.claims), default=0)

    def contradiction(self, plan: Evaluation) -> MfsolverError | None:
        """The error for the first claim that ``plan``, which serves all jobs, proves false."""
        for author, cost, vehicles in self.claims:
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

    def forget_costs(self) -> None:
        self.claims = [claim._replace(cost=None) for claim in self.claims]
