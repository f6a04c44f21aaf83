"""A time limit that covers reading and writing too, as on the command line and in a batch."""

from mfsolver.io.plans.formats import seconds_to_write
from mfsolver.model import Instance

_LEAST_SECONDS = 1e-3  # A first plan is made even if reading has used up the limit.


def time_to_search(limit: float, spent: float, instance: Instance, suffix: str | None) -> float:
    """What ``limit`` leaves after ``spent`` seconds, and for writing a plan as ``suffix``."""
    return max(limit - spent - seconds_to_write(instance, suffix), _LEAST_SECONDS)
