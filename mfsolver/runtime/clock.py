"""The clock that time limits run on. It stands still while kernels compile."""

import time

IMPORTED = time.monotonic()
"""When the package began to load. The command line counts its time limit from here."""

_excused = 0.0


def now() -> float:
    """Seconds since an arbitrary origin."""
    return time.monotonic() - _excused


def excuse(seconds: float) -> None:
    """Takes time that was just spent on a first-ever compilation off the clock."""
    global _excused
    _excused += seconds
