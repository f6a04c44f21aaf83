"""When a run ends, and why."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum, auto
from typing import TypeAlias

from mfsolver.runtime import clock

Stop: TypeAlias = Callable[[], bool]
"""Says whether a loop should wrap up now."""


def never() -> bool:
    """The :data:`Stop` of work that must be finished."""
    return False


class StopReason(Enum):
    """Why a run wraps up before its methods have come to their own end."""

    TIME_LIMIT = auto()
    OPTIMAL = auto()  # The best plan meets the lower bound.
    INFEASIBLE = auto()  # It is proven that no plan serves all jobs.
    INTERRUPT = auto()  # Ctrl-C, or a signal to the command line.
    CALLBACK = auto()  # The progress callback asked for it, or raised.
    FAILURE = auto()  # A method raised, and its other threads must follow.


class Deadline:
    """A run's time, in seconds of :mod:`clock`. Without a ``limit`` it is endless."""

    def __init__(self, limit: float | None, started: float | None = None) -> None:
        self.limit = limit
        self.started = clock.now() if started is None else started
        self._end = math.inf if limit is None else self.started + limit
        self._reserve = 0.0

    @property
    def elapsed(self) -> float:
        return clock.now() - self.started

    @property
    def remaining(self) -> float:
        return max(0.0, self._end - clock.now() - self._reserve)

    def keep_back(self, seconds: float) -> None:
        """Sets the time aside that is needed after the search."""
        self._reserve = seconds

    @contextmanager
    def sharing(self, share: float) -> Iterator[None]:
        """Comes early for the block, which so gets ``share`` of the time left."""
        end = self._end
        if self.limit is not None:
            self._end -= (1 - share) * self.remaining
        try:
            yield
        finally:
            self._end = end
