"""Deals routes out to parts, which share no route and so can be annealed side by side."""

from typing import NamedTuple

import numpy as np
from numba import types

from mfsolver.kernels.jit import named
from mfsolver.kernels.packed import PACKED_ROUTES, PackedRoutes

# A rule of thumb: enough idle vehicles for overfull routes to split, too few to dilute the links.
_LEAST_IDLE, _ROUTES_PER_IDLE = 2, 50


class DealtPart(NamedTuple):
    """One call of a kernel: its ``routes``, of which swaps may empty at most ``merges``."""

    routes: PackedRoutes
    merges: int
    seed: int


DEALT_PART = named(DealtPart, routes=PACKED_ROUTES, merges=types.i8, seed=types.i8)


def deal_out(
    routes: PackedRoutes, merges: int, num_parts: int, rng: np.random.Generator
) -> list[DealtPart]:
    """Shares the routes out at random, and the ``merges`` evenly."""
    order = rng.permutation(len(routes.sizes))
    return [
        DealtPart(routes.take(order[part::num_parts]), (merges + part) // num_parts, seed)
        for part, seed in enumerate(kernel_seeds(rng, num_parts))
    ]


def kernel_seeds(rng: np.random.Generator, count: int) -> list[int]:
    """Seeds that a kernel can make odd, and so not 0, by doubling them and adding 1."""
    return rng.integers(2**62, size=count).tolist()


def idle_wanted(num_routes: int) -> int:
    """How many idle vehicles of a kind to deal out beside so many routes."""
    return _LEAST_IDLE + num_routes // _ROUTES_PER_IDLE
