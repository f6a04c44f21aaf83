"""How distances are rounded. They keep their unit: 12.34 under ``dimacs`` is 12.3, not 123."""

from dataclasses import dataclass

import numpy as np

from mfsolver.errors import InputError, unknown_name
from mfsolver.model.arrays import Floats

# For each mode, the most that it takes off a distance, in multiples of 1 / scale.
_SHORTFALL = {"none": 0.0, "round": 0.5, "floor": 1.0, "ceil": 0.0}


@dataclass(frozen=True)
class Rounding:
    """Rounds in the direction of ``mode`` to multiples of ``1 / scale``."""

    mode: str = "none"
    scale: float = 1.0

    def __post_init__(self) -> None:
        if self.mode not in _SHORTFALL:
            raise unknown_name("rounding", self.mode, _SHORTFALL)
        if not 0 < self.scale <= 1e12:
            raise InputError(f"The rounding's scale is {self.scale:g}; give one from 1 to 1e12.")

    @classmethod
    def of(cls, name: "str | Rounding") -> "Rounding":
        """The convention with this name."""
        if isinstance(name, Rounding):
            return name
        if name not in _NAMED:
            raise unknown_name("rounding", name, _NAMED)
        return _NAMED[name]

    @property
    def name(self) -> str:
        for name, rounding in _NAMED.items():
            if rounding == self:
                return name
        return f"{self.mode} to 1/{self.scale:g}"

    @property
    def shortfall(self) -> float:
        """The most that rounding takes off a distance."""
        return _SHORTFALL[self.mode] / self.scale

    def __call__(self, distances: Floats) -> Floats:
        if self.mode == "none":
            return distances
        scaled = distances * self.scale
        if self.mode == "ceil":
            return np.ceil(scaled) / self.scale
        if self.mode == "round":
            return np.floor(scaled + 0.5) / self.scale  # Halves go up, where np.round goes to even.
        return np.floor(scaled) / self.scale


_NAMED = {
    "none": Rounding("none"),
    "round": Rounding("round"),
    "dimacs": Rounding("floor", scale=10.0),
    "exact": Rounding("round", scale=1000.0),
    "ceil": Rounding("ceil"),
    "floor": Rounding("floor"),
}
