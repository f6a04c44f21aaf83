"""The baseline: one vehicle after another drives to the nearest free job until it is full."""

from typing import NamedTuple

import numpy as np
from numba import types

from mfsolver.kernels.distance import GEOMETRY, Geometry
from mfsolver.kernels.jit import kernel, named, reads, writes
from mfsolver.kernels.nearest import build_tree, remove, search
from mfsolver.kernels.space import Space
from mfsolver.model import Instance
from mfsolver.model.arrays import Floats, Ints, offsets_of
from mfsolver.model.route_limits import RouteLimits
from mfsolver.model.routes import Routes
from mfsolver.runtime.stopping import Stop

# Between two looks at the clock. That is about 0.1 s, on 100,000 uniform trips.
_JOBS_PER_CALL = 20_000


class _Waiting(NamedTuple):
    """The free jobs at ``places[i]`` are the last ``counts[i]`` of ``by_place[: ends[i]]``.

    ``tree`` and ``tolls`` find the nearest of the places that still have one.
    """

    places: Ints
    by_place: Ints
    ends: Ints
    counts: Ints
    tree: Floats
    tolls: Floats

    @classmethod
    def of(cls, space: Space) -> "_Waiting":
        places, counts = np.unique(space.pickups, return_counts=True)
        tolls = np.zeros(len(places))
        return cls(
            places=places,
            by_place=np.argsort(space.pickups, kind="stable"),
            ends=offsets_of(counts)[1:],
            counts=counts,
            tree=build_tree(space.points, places, tolls),
            tolls=tolls,
        )


_WAITING = named(
    _Waiting,
    places=writes(types.i8),
    by_place=writes(types.i8),
    ends=writes(types.i8),
    counts=writes(types.i8),
    tree=writes(types.f8, 2),
    tolls=writes(types.f8),
)


def nearest_job_routes(instance: Instance, stop: Stop) -> Routes:
    """Greedy routes. If stopped, the jobs that are left follow in the order of their pickups."""
    space = Space.of(instance)
    max_jobs = RouteLimits.of(instance).max_jobs
    waiting = _Waiting.of(space)
    jobs = np.empty(space.num_jobs, np.int64)
    for first in range(0, len(jobs), _JOBS_PER_CALL):
        if first > 0 and stop():
            jobs[first:] = waiting.by_place[~np.isin(waiting.by_place, jobs[:first])]
            break
        so_far = jobs[: first + _JOBS_PER_CALL]
        _extend(space.geometry, waiting, space.dropoffs, space.depot, max_jobs, so_far, first)
    return Routes(jobs, np.append(np.arange(0, len(jobs), max_jobs), len(jobs)))


@kernel(GEOMETRY, _WAITING, reads(types.i8), types.i8, types.i8, writes(types.i8), types.i8)
def _extend(
    geometry: Geometry,
    waiting: _Waiting,
    dropoffs: Ints,
    depot: int,
    max_jobs: int,
    jobs: Ints,
    first: int,
) -> None:
    """Fills in ``jobs[first:]``, which it takes out of ``waiting``.

    A route begins at each multiple of ``max_jobs``.
    """
    places, by_place, ends, counts, tree, tolls = waiting
    here = np.empty(1, np.int64)
    found, length = np.empty((1, 1), np.int64), np.empty((1, 1))
    for position in range(first, len(jobs)):
        here[0] = depot if position % max_jobs == 0 else dropoffs[jobs[position - 1]]
        search(geometry, tree, places, tolls, here, False, found, length)
        nearest = found[0, 0]
        jobs[position] = by_place[ends[nearest] - counts[nearest]]
        counts[nearest] -= 1
        if counts[nearest] == 0:
            remove(tree, tolls, nearest)
