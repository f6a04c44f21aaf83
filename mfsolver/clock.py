"""The clock that time limits run on. It stands still while kernels compile."""

import time

_excused = 0.0


def now() -> float:
    """Seconds since an arbitrary origin."""
    return time.monotonic() - _excused


def excuse(seconds: float) -> None:
    """Takes time that was just spent on a first-ever compilation off the clock."""
    global _excused
    _excused += seconds
