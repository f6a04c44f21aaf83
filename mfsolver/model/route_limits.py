"""What one route may use, how long that lets routes be, and how many there must be.

The evaluator checks the same limits in its own code, so that it can catch a fault here.
"""

import functools
from dataclasses import dataclass
from typing import Annotated, NamedTuple, TypeAlias, get_type_hints

import numpy as np

from mfsolver.model import Fleet, Instance
from mfsolver.model.arrays import Bools, Floats, Ints, Row
from mfsolver.model.features import TIMED, Feature, features
from mfsolver.model.tasks import Tasks
from mfsolver.model.tolerance import allowance, exceeds

Amount: TypeAlias = Floats | float

_JUST_UNDER = 1 - 1e-9  # Keeps the rounding in a sum from proving one route too many.
_NEARLY_ZERO = 1e-300  # Stands for a limit of 0 in a division.


class Limit(NamedTuple):
    """A ``column`` of the fleet that caps each route, and the words for a job that is beyond it.

    A vehicle "lacks the ``noun``". The ``complaint`` has places for the amount and the limit.
    """

    column: str
    noun: str
    complaint: str


class Need(NamedTuple):
    """An ``amount`` beside the ``most`` that vehicles have of it. The arrays broadcast."""

    noun: str
    complaint: str
    amount: Amount
    most: Amount
    is_over: Bools

    @classmethod
    def of(cls, noun: str, complaint: str, amount: Amount, most: Amount) -> "Need":
        """Compares the two with the tolerance."""
        return cls(noun, complaint, amount, most, exceeds(amount, most))


class Usage(NamedTuple):
    """What routes use of each limit. A new limit is one more field here.

    The amounts broadcast with each other, and with the fleet's ``rows`` that drive the routes.
    One that is left out is 0, which keeps any limit.
    """

    load: Annotated[
        Amount,
        Limit("capacity", "capacity", "its load is {}, and the capacity {}"),
    ] = 0.0
    distance: Annotated[
        Amount,
        Limit(
            "max_distance",
            "range",
            "the shortest route with it is at least {} long, and the limit {}",
        ),
    ] = 0.0
    duration: Annotated[
        Amount,
        Limit(
            "max_duration",
            "hours",
            "the shortest route with it takes at least {}, and the limit is {}",
        ),
    ] = 0.0
    jobs: Annotated[
        Amount,
        Limit("max_jobs", "room", "a route with it has {} jobs, and the limit is {}"),
    ] = 0.0

    @classmethod
    def most(cls, fleet: Fleet, row: Row, tolerance: float) -> "Usage":
        """What a vehicle of the fleet's ``row`` may use, given that share of the tolerance."""
        limits = [getattr(fleet, limit.column)[row] for limit in LIMITS.values()]
        return cls(*allowance(limits, tolerance))

    def needs(self, fleet: Fleet, rows: Ints | Row) -> list[Need]:
        """Each amount beside its limit, in the order of the fields."""
        return [
            Need.of(limit.noun, limit.complaint, amount, getattr(fleet, limit.column)[rows])
            for amount, limit in zip(self, LIMITS.values(), strict=True)
        ]

    def is_over(self, fleet: Fleet, rows: Ints | Row) -> Bools:
        """Whether each route breaks any limit."""
        return any_over(self.needs(fleet, rows))

    def fullness(self, fleet: Fleet, rows: Ints | Row) -> Floats:
        """Each route's share of its tightest limit."""
        shares = (need.amount / (need.most + _NEARLY_ZERO) for need in self.needs(fleet, rows))
        return np.asarray(functools.reduce(np.maximum, shares))


LIMITS: dict[str, Limit] = {
    name: hint.__metadata__[0] for name, hint in get_type_hints(Usage, include_extras=True).items()
}
"""By the field of :class:`Usage` that each one caps."""


def any_over(needs: list[Need]) -> Bools:
    """Whether each route is over in any of the ``needs``."""
    return functools.reduce(np.logical_or, (need.is_over for need in needs))


@dataclass(frozen=True)
class RouteLimits:
    """Finite numbers that every plan of one job at a time keeps to."""

    max_jobs: int
    min_routes: int
    max_routes: int

    @classmethod
    def of(cls, instance: Instance) -> "RouteLimits":
        num_jobs, fleet = instance.num_jobs, instance.fleet
        max_jobs = int(min(fleet.max_jobs.max(), num_jobs))
        needed = num_jobs / max_jobs
        if features(instance) & (TIMED | {Feature.MAX_DISTANCE}):
            needed = max(needed, _routes_for_tasks(Tasks.of(instance), fleet))
        return cls(
            max_jobs=max_jobs,
            min_routes=int(min(np.ceil(needed * _JUST_UNDER), num_jobs)),
            max_routes=int(min(fleet.count.sum(), num_jobs)),
        )


def _routes_for_tasks(tasks: Tasks, fleet: Fleet) -> float:
    """How many routes the tasks fill by their own lengths and times, without any link."""
    shifts = allowance(fleet.latest) - fleet.earliest
    return max(
        _routes_filled(tasks.length.sum(), fleet.max_distance.max()),
        _routes_filled(tasks.duration.sum(), np.minimum(fleet.max_duration, shifts).max()),
        _most_at_once(tasks),
    )


def _routes_filled(total: float, most_per_route: float) -> float:
    if most_per_route in (0, np.inf):  # With 0, no number would do, which other proofs say.
        return 0.0
    return total / most_per_route


def _most_at_once(tasks: Tasks) -> int:
    """A task is under way from its latest start to its earliest end, whatever the plan."""
    ends = tasks.earliest + tasks.duration * _JUST_UNDER
    is_sure = tasks.latest < ends
    starts, ends = np.sort(tasks.latest[is_sure]), np.sort(ends[is_sure])
    num_begun = np.arange(1, len(starts) + 1)
    num_ended = np.searchsorted(ends, starts, "right")
    return int((num_begun - num_ended).max(initial=0))
