"""The one tolerance for loads, distances and times.

It is relative, so that no unit matters. It is far above the rounding in a sum such as 0.1 + 0.2,
and small enough for a clock in Unix time, on which it comes to 2 ms.

The evaluator and every proof grant a limit all of it. A search grants only the share
:data:`SEARCH`, so that its own rounding cannot take a plan past the evaluator's.
"""

import numpy as np
from numpy.typing import ArrayLike

from mfsolver.model.arrays import Bools, Floats

TOLERANCE = 1e-12
SEARCH = 0.5


def allowance(limits: ArrayLike, share: float = 1.0) -> Floats:
    """The largest values that still keep ``limits``, given a ``share`` of the tolerance."""
    return np.multiply(limits, 1 + np.sign(limits) * (share * TOLERANCE))


def exceeds(values: ArrayLike, limits: ArrayLike) -> Bools:
    """Whether each value is above its limit by more than a rounding error."""
    return np.greater(values, allowance(limits))
