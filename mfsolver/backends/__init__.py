"""Backends: thin adapters between ``solve`` and the methods. They import those lazily."""

from mfsolver.backends.anneal import Anneal
from mfsolver.backends.base import Backend, Search
from mfsolver.backends.greedy import Greedy
from mfsolver.backends.mfvrp import (
    FiniteTunedMeanField,
    LearnedMeanField,
    MeanField,
    TunedMeanField,
)

BUILT_IN: tuple[Backend, ...] = (
    MeanField(),
    LearnedMeanField(),
    TunedMeanField(),
    FiniteTunedMeanField(),
    Anneal(),
    Greedy(),
)

__all__ = [
    "BUILT_IN",
    "Anneal",
    "Backend",
    "FiniteTunedMeanField",
    "Greedy",
    "LearnedMeanField",
    "MeanField",
    "Search",
    "TunedMeanField",
]
