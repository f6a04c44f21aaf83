"""What a backend is. Its options are the typed fields of a frozen dataclass."""

from typing import Protocol, runtime_checkable

from mfsolver.features import Feature
from mfsolver.model import Instance, Solution
from mfsolver.run import Run


@runtime_checkable
class Backend(Protocol):
    """A method that makes plans.

    It may also have:

    - ``refine``, the names of the searches that follow it by default;
    - ``why_not(instance)``, which gives a reason to refuse beyond its features, or ``None``;
    - ``why_not_cold(instance)``, the same for when it has no plan to start from;
    - ``keeps_locks`` and ``leaves_unserved``, true if it heeds ``run.locked``, and if it can plan
      for a fleet that is too small;
    - ``shares_time``, true if it would use all of a time limit although it is no search.
    """

    @property
    def name(self) -> str: ...

    @property
    def features(self) -> frozenset[Feature]:
        """The features that it honours. It is never given an instance with any other."""

    def solve(self, instance: Instance, run: Run) -> Solution | None:
        """Returns a plan, or ``None`` if it found none or gave them all to ``run.offer``."""


@runtime_checkable
class Search(Backend, Protocol):
    """A backend that can also start from a plan, and so can be named in ``refine``."""

    def improve(self, instance: Instance, solution: Solution, run: Run) -> Solution | None:
        """Like :meth:`solve`, from the feasible ``solution``."""
