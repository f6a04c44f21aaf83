"""How much work a method may do."""

import math

from mfsolver.runtime import clock

_INSTANT = 1e-9  # Seconds or steps. A budget of nothing is used up at once.


class Budget:
    """So many ``seconds`` from now or, if those are infinite, so many ``steps``.

    A step is the method's own unit of work. Steps never depend on the clock, so a seed gives one
    plan. Beside finite seconds they only foretell what will fit. See :meth:`Run.budget`.
    """

    def __init__(self, seconds: float, steps: float) -> None:
        self.seconds, self.steps = seconds, steps
        self.steps_done = 0.0
        self._started = clock.now()

    @property
    def is_timed(self) -> bool:
        return math.isfinite(self.seconds)

    @property
    def elapsed(self) -> float:
        return clock.now() - self._started

    @property
    def seconds_left(self) -> float:
        return self.seconds - self.elapsed

    @property
    def used(self) -> float:
        """The share that is gone. It passes 1 if the last step overruns."""
        if self.is_timed:
            return self.elapsed / max(self.seconds, _INSTANT)
        return self.steps_done / max(self.steps, _INSTANT)

    def spend(self, steps: float = 1) -> None:
        self.steps_done += steps

    def part(self, share: float) -> "Budget":
        """A new budget for ``share`` of this one, from now. Its steps are not charged here."""
        return Budget(share * self.seconds, share * self.steps)
