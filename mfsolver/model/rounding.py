"""How distances are rounded. They keep their unit: 12.34 under ``dimacs`` is 12.3, not 123."""

from dataclasses import dataclass

import numpy as np

from mfsolver.errors import InputError, unknown_name
from mfsolver.model.arrays import Floats

NAMED = {
    "none": ("none", 1.0),
    "round": ("round", 1.0),
    "dimacs": ("floor", 10.0),
    "exact": ("round", 1000.0),
    "ceil": ("ceil", 1.0),
    "floor": ("floor", 1.0),
}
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
        if isinstance(name, Rounding):
            return name
        if name not in NAMED:
            raise unknown_name("rounding", name, NAMED)
        return cls(*NAMED[name])

    @property
    def name(self) -> str:
        names = {value: name for name, value in NAMED.items()}
        return names.get((self.mode, self.scale), f"{self.mode} to 1/{self.scale:g}")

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
        return np.floor(scaled + 0.5 * (self.mode == "round")) / self.scale
