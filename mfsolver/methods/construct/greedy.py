"""The baseline: one vehicle after another drives to the nearest free job until it is full."""

import numpy as np
from numba import types

from mfsolver.kernels.distance import GEOMETRY, Geometry
from mfsolver.kernels.jit import kernel, reads, writes
from mfsolver.kernels.nearest import build_tree, remove, search
from mfsolver.kernels.space import Space
from mfsolver.model import Instance
from mfsolver.model.arrays import Floats, Ints, offsets_of
from mfsolver.model.route_limits import RouteLimits
from mfsolver.model.routes import Routes
from mfsolver.runtime.stopping import Stop

_JOBS_PER_CALL = 20_000


def nearest_job_routes(instance: Instance, stop: Stop) -> Routes:
    """Greedy routes. If stopped, the jobs that are left follow in the order of their pickups."""
    space, max_jobs = Space.of(instance), RouteLimits.of(instance).max_jobs
    places, counts = np.unique(space.pickups, return_counts=True)
    by_place, ends = np.argsort(space.pickups, kind="stable"), offsets_of(counts)[1:]
    tolls = np.zeros(len(places))
    tree = build_tree(space.geometry[0], places, tolls)
    waiting = (places, by_place, ends, counts)
    jobs = np.empty(space.num_jobs, np.int64)
    done = 0
    while done < len(jobs) and not (done and stop()):
        until = min(done + _JOBS_PER_CALL, len(jobs))
        rules = (space.depot, max_jobs, done, until)
        _extend(space.geometry, tree, tolls, *waiting, space.dropoffs, rules, jobs)
        done = until
    jobs[done:] = by_place[~np.isin(by_place, jobs[:done])]
    return Routes(jobs, np.append(np.arange(0, len(jobs), max_jobs), len(jobs)))


@kernel(
    GEOMETRY,
    writes(types.f8, 2),
    writes(types.f8),
    *[reads(types.i8)] * 3,
    writes(types.i8),
    reads(types.i8),
    types.UniTuple(types.i8, 4),
    writes(types.i8),
)
def _extend(
    geometry: Geometry,
    tree: Floats,
    tolls: Floats,
    places: Ints,
    by_place: Ints,
    ends: Ints,
    counts: Ints,
    dropoffs: Ints,
    rules: tuple[int, int, int, int],
    jobs: Ints,
) -> None:
    """The free jobs at ``places[i]`` are the last ``counts[i]`` of ``by_place[: ends[i]]``."""
    depot, max_jobs, first, last = rules
    here, found, value = np.empty(1, np.int64), np.empty((1, 1), np.int64), np.empty((1, 1))
    for position in range(first, last):
        here[0] = dropoffs[jobs[position - 1]] if position % max_jobs else depot
        search(geometry, tree, places, tolls, here, False, found, value)
        nearest = found[0, 0]
        jobs[position] = by_place[ends[nearest] - counts[nearest]]
        counts[nearest] -= 1
        if not counts[nearest]:
            remove(tree, tolls, nearest)
