"""Turns real numbers into whole ones. What a plan uses is rounded up, and what it may use down."""

import math
from dataclasses import dataclass

import numpy as np

from mfsolver.model.arrays import Floats, Ints
from mfsolver.model.forbidden import FORBIDDEN_LEGS
from mfsolver.model.tolerance import TOLERANCE

MARGIN = TOLERANCE / 10
"""The relative error that rounding forgives, so that 0.3 × 10 does not become 4."""


@dataclass(frozen=True)
class Scaler:
    """The range of a model's numbers.

    The largest real value of a kind becomes at most ``resolution``. No sum of legs and no time
    passes ``ceiling``, which also stands for "no limit".
    """

    resolution: float
    ceiling: int

    def scale_for(self, largest: float) -> float:
        """The greatest power of ten that keeps ``largest`` within the resolution."""
        if largest <= 0:
            return 1.0
        return 10.0 ** math.floor(math.log10(self.resolution / largest))

    def up(self, values: Floats, scale: float) -> Ints:
        scaled = values * (scale * (1 - MARGIN))
        return np.ceil(scaled, out=scaled).astype(np.int64)

    def down(self, values: Floats, scale: float) -> Ints:
        scaled = np.clip(values * (scale * (1 + MARGIN)), 0, self.ceiling)
        return np.floor(scaled).astype(np.int64)

    def legs(self, table: Floats, scale: float) -> Ints:
        """A square table rounded up, with its forbidden legs cut short enough to be added up."""
        most_legs = 2 * len(table)  # In a plan: one into each node, and one back to a depot.
        forbidden = min(FORBIDDEN_LEGS * self.resolution, self.ceiling / most_legs)
        forbidden = max(forbidden, self.resolution)  # No real leg may be cut.
        return self.up(np.minimum(table, forbidden / scale), scale)
