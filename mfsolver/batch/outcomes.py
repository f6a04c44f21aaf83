"""What became of one instance of a batch."""

from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from mfsolver.errors import MfsolverError
from mfsolver.pipeline.result import Result
from mfsolver.version import __version__

FAILED, PENDING = "failed", "pending"


@dataclass(frozen=True)
class Outcome:
    """One row of ``summary.csv``, and the :class:`Result` if it was asked for.

    ``status`` is the result's, or ``"failed"`` with the cause in ``message``. A failure may
    still have the plan that was found before it. ``message`` also holds the warnings. ``stale``
    names the plans that earlier runs left in the folder, which answer other input or options.
    """

    instance: str
    status: str
    backend: str | None = None
    cost: float | None = None
    lower_bound: float | None = None
    gap: float | None = None
    best_known: float | None = None
    best_known_gap: float | None = None
    num_vehicles: int | None = None
    num_jobs: int | None = None
    num_unserved: int | None = None
    seconds: float | None = None
    seed: int | None = None
    version: str = __version__
    solution: str | None = None
    message: str | None = None
    result: Result | None = field(default=None, repr=False, compare=False)
    assumptions: tuple[str, ...] = ()
    stale: tuple[str, ...] = ()

    @property
    def feasible(self) -> bool:
        return self.cost is not None

    @property
    def is_cut_short(self) -> bool:
        return self.status in (FAILED, PENDING)

    @property
    def succeeded(self) -> bool:
        """Whether the run came to its end with a plan."""
        return self.feasible and not self.is_cut_short

    @classmethod
    def of_error(cls, instance: str, error: Exception) -> "Outcome":
        return cls(instance, FAILED, message=cause_of(error))

    def row(self) -> dict[str, Any]:
        """By column of ``summary.csv``."""
        return {column: getattr(self, column) for column in COLUMNS}


COLUMNS = tuple(one.name for one in fields(Outcome) if one.name != "result")


class PlanFile(NamedTuple):
    """A plan that is written, but not yet to the folder of results."""

    suffix: str
    content: bytes


class Answer(NamedTuple):
    """What a worker hands back."""

    outcome: Outcome
    plan_file: PlanFile | None = None


def cause_of(error: Exception) -> str:
    """Our own errors are sentences. Any other needs its type to be understood."""
    return str(error) if isinstance(error, MfsolverError) else repr(error)
