"""Small instances, and answers for them that owe nothing to the package's own methods."""

import functools
import itertools
import math

import numpy as np

from mfsolver import Instance, Matrix


def uniform(jobs, seed=0, scale=1.0, shift=0.0, **options):
    points = np.random.default_rng(seed).uniform(-1, 1, (2, jobs, 2)) * scale + shift
    return Instance.from_trips(*points, **{"depots": [(shift, shift)], "max_jobs": 15, **options})


def tiny(seed):
    """Up to seven jobs: on a plane, a few shared points, the globe, or any matrix at all."""
    rng = np.random.default_rng(seed)
    jobs, max_jobs = int(rng.integers(1, 8)), int(rng.integers(1, 5))
    vehicles = math.ceil(jobs / max_jobs) + int(rng.integers(3)) if rng.random() < 0.5 else None
    limits = {"max_jobs": max_jobs, "vehicles": vehicles}
    if seed % 4 == 3:
        distances = rng.uniform(0, 10, (6, 6)) * (1 - np.eye(6))
        ends = rng.integers(6, size=(2, jobs))
        return Instance.from_trips(*ends, depots=[2], metric=Matrix(distances), **limits)
    points = rng.uniform(-1, 1, (2 * jobs + 1, 2))
    if seed % 4 == 1:
        points = points[rng.integers(3, size=len(points))]
    metric = "great_circle" if seed % 4 == 2 else "plane"
    ends = points[1:].reshape(2, jobs, 2) + 40
    return Instance.from_trips(*ends, depots=points[:1] + 40, metric=metric, **limits)


def optimum(instance):
    """The least distance of one-at-a-time trips from one depot, by trying everything."""
    places, depot = instance.jobs.places.tolist(), instance.fleet.start[0]
    everywhere = np.arange(instance.metric.num_places)
    distance = instance.metric.block(everywhere, everywhere).tolist()

    def length(route):
        stops = [depot, *(place for job in route for place in places[job]), depot]
        return sum(distance[a][b] for a, b in itertools.pairwise(stops))

    @functools.cache
    def best(left, vehicles):
        if not left or not vehicles:
            return math.inf if left else 0.0
        return min(
            length(route) + best(left - set(route), vehicles - 1)
            for size in range(1, int(min(instance.fleet.max_jobs[0], len(left))) + 1)
            for route in itertools.permutations(left, size)
            if min(left) in route
        )

    return best(frozenset(range(len(places))), instance.fleet.count[0])
