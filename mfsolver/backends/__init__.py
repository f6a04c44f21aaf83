"""Backends: thin adapters between ``solve`` and the methods. They import those lazily."""

from mfsolver.backends.anneal import Anneal
from mfsolver.backends.base import Backend, BaseBackend, Capability, Search
from mfsolver.backends.constructions import Greedy, Savings
from mfsolver.backends.exact import Exact
from mfsolver.backends.matac import GreedyLoadFirst, GreedyUnloadFirst, Madqn, Matac
from mfsolver.backends.mfvrp import (
    FiniteTunedMeanField,
    Hybrid,
    LearnedMeanField,
    MeanField,
    TunedMeanField,
)
from mfsolver.backends.ortools import Ortools
from mfsolver.backends.pyvrp import Pyvrp

BUILT_IN: tuple[Backend, ...] = (
    MeanField(),
    LearnedMeanField(),
    TunedMeanField(),
    FiniteTunedMeanField(),
    Hybrid(),
    Pyvrp(),
    Ortools(),
    Savings(),
    Anneal(),
    Greedy(),
    Matac(),
    Madqn(),
    Exact(),
    GreedyLoadFirst(),
    GreedyUnloadFirst(),
)

__all__ = [
    "BUILT_IN",
    "Anneal",
    "Backend",
    "BaseBackend",
    "Capability",
    "Exact",
    "FiniteTunedMeanField",
    "Greedy",
    "GreedyLoadFirst",
    "GreedyUnloadFirst",
    "Hybrid",
    "LearnedMeanField",
    "Madqn",
    "Matac",
    "MeanField",
    "Ortools",
    "Pyvrp",
    "Savings",
    "Search",
    "TunedMeanField",
]
