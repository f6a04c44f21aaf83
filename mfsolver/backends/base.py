"""What a backend is, and what it may declare. Its options are the fields of a frozen dataclass."""

from enum import Enum, auto
from typing import ClassVar, Protocol, runtime_checkable

from mfsolver.model import Instance, Solution
from mfsolver.model.features import Feature
from mfsolver.runtime.run import Run


@runtime_checkable
class Backend(Protocol):
    """A method that makes plans. :class:`BaseBackend` has what else it may declare."""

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


class Capability(Enum):
    """How a backend takes part in a run, whatever the instance."""

    KEEPS_LOCKS = auto()  # It heeds ``run.locked``.
    LEAVES_UNSERVED = auto()  # It can plan for a fleet that is too small.
    SHARES_TIME = auto()  # It would use all of a time limit, although it is no search.
    ALL_OR_NOTHING = auto()  # It has no plan until it ends, so savings stands in if it is stopped.


class BaseBackend:
    """All that a backend can declare, with defaults that claim nothing.

    Attributes
    ----------
    features
        Those that it honours, listed by name, so that a new one is refused until it is added.
    refine
        The names of the searches that follow it by default.
    """

    name: ClassVar[str]
    features: ClassVar[frozenset[Feature]] = frozenset()
    refine: ClassVar[tuple[str, ...]] = ()

    @property
    def capabilities(self) -> frozenset[Capability]:
        return frozenset()

    def why_not(self, instance: Instance) -> str | None:
        """A reason to refuse ``instance`` beyond its features, with any remedy after "; use"."""
        return None

    def why_not_cold(self, instance: Instance) -> str | None:
        """The same, for when there is no plan to start from."""
        return None

    def wants_start(self, instance: Instance, run: Run) -> bool:
        """Whether savings should run first, if there is no plan for all jobs yet."""
        return False


class _Completed(BaseBackend):
    """The defaults, but for what another object declares in their place."""

    def __init__(self, backend: Backend) -> None:
        self._capabilities = frozenset(getattr(backend, "capabilities", ()))
        for name in ("refine", "why_not", "why_not_cold", "wants_start"):
            if hasattr(backend, name):
                setattr(self, name, getattr(backend, name))

    @property
    def capabilities(self) -> frozenset[Capability]:
        return self._capabilities


def declared(backend: Backend) -> BaseBackend:
    """What ``backend`` declares. A plugin's need not inherit from anything."""
    return backend if isinstance(backend, BaseBackend) else _Completed(backend)
