"""Backends: thin adapters between ``solve`` and the methods. They import those lazily."""

from mfsolver.backends.anneal import Anneal
from mfsolver.backends.base import Backend, Search
from mfsolver.backends.greedy import Greedy
from mfsolver.backends.mfvrp import MeanField

__all__ = ["Anneal", "Backend", "Greedy", "MeanField", "Search"]
