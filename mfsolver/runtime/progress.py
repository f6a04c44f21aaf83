"""What a run tells of itself: its stages, its costs over time, and the progress callback."""

import math
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeAlias

from mfsolver.runtime.stopping import Deadline

PROGRESS_INTERVAL = 0.1  # Seconds.
# Work in progress is costed after a quarter of the time so far, or a second if that is less,
_PEEK_SHARE, _LONGEST_PAUSE = 0.25, 1.0
_PAUSE_PER_PEEK = 100  # and so seldom that it takes at most a hundredth of the run.


@dataclass(frozen=True)
class Stage:
    """A method that ran, and the cost of the best plan after it (``None`` before the first)."""

    name: str
    seconds: float
    cost: float | None


@dataclass(frozen=True)
class Progress:
    """What a progress callback sees. ``cost`` is that of the best feasible plan so far."""

    stage: str
    seconds: float
    fraction: float
    cost: float | None
    lower_bound: float | None


ProgressCallback: TypeAlias = Callable[[Progress], object]


class Journal:
    """The finished ``stages``, and in ``history`` the seconds and the cost of each better plan."""

    def __init__(self, deadline: Deadline) -> None:
        self._deadline = deadline
        self.stages: list[Stage] = []
        self.history: list[tuple[float, float]] = []
        self.stage, self.is_tentative = "", False
        self._stage_started = self._next_peek = 0.0

    @property
    def last_cost(self) -> float | None:
        if not self.history:
            return None
        _, cost = self.history[-1]
        return cost

    def name_stage(self, name: str, is_tentative: bool) -> None:
        """Starts a stage, or renames the one that is under way."""
        if not self.stage:
            self._stage_started = self._deadline.elapsed
        self.stage, self.is_tentative = name, is_tentative

    def end_stage(self, cost: float | None) -> None:
        self.stages.append(Stage(self.stage, self._deadline.elapsed - self._stage_started, cost))
        self.stage, self.is_tentative = "", False

    def note(self, cost: float) -> None:
        self.history.append((self._deadline.elapsed, cost))

    def peek(self, find_costs: Callable[[], Iterable[float]]) -> None:
        """Now and then, notes the least of the costs of work in progress, if it is a gain."""
        before = self._deadline.elapsed
        if before < self._next_peek:
            return
        least = min(find_costs(), default=None)
        if least is not None and (self.last_cost is None or least < self.last_cost):
            self.history.append((before, least))
        after = self._deadline.elapsed
        self._next_peek = after + _PAUSE_PER_PEEK * (after - before)
        if least is not None:
            self._next_peek += min(_PEEK_SHARE * before, _LONGEST_PAUSE)


class Reporter:
    """Calls the user's callback, on the thread that began the run. ``error`` is what it raised."""

    def __init__(
        self, callback: ProgressCallback | None, deadline: Deadline, journal: Journal
    ) -> None:
        self._callback, self._deadline, self._journal = callback, deadline, journal
        self._thread = threading.get_ident()
        self._reported, self._work_done = -math.inf, 0.0
        self.error: Exception | None = None

    @property
    def is_due(self) -> bool:
        return self._deadline.elapsed - self._reported >= PROGRESS_INTERVAL

    def note_work(self, fraction: float) -> None:
        self._work_done = fraction

    def report(self, lower_bound: float | None) -> bool:
        """Returns whether the callback wants the run to stop."""
        if self._callback is None or self.error or threading.get_ident() != self._thread:
            return False
        seconds = self._reported = self._deadline.elapsed
        limit, journal = self._deadline.limit, self._journal
        fraction = min(seconds / limit if limit else self._work_done, 1.0)
        progress = Progress(journal.stage, seconds, fraction, journal.last_cost, lower_bound)
        try:
            return bool(self._callback(progress))
        except Exception as error:  # It must not be taken for the fault of the backend it passes.
            self.error = error
            return True
