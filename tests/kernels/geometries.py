"""Trips on each kind of geometry, with distances that owe nothing to the kernels."""

import numpy as np

from mfsolver import Instance, Matrix

KINDS = ("plane", "globe", "matrix", "coincident")


def trips_on(kind, num_jobs, seed=0, num_depots=1, **options):
    """The globe's places lie across the date line, and the matrix is not symmetric."""
    rng = np.random.default_rng(seed)
    if kind == "matrix":
        size = 2 * num_jobs + num_depots
        metric = Matrix(rng.uniform(1, 10, (size, size)) * (1 - np.eye(size)))
        ends = rng.integers(size, size=(2, num_jobs))
        return Instance.from_trips(*ends, depots=list(range(num_depots)), metric=metric, **options)
    points = rng.uniform(-1, 1, (2 * num_jobs + num_depots, 2))
    if kind == "coincident":
        points = points.round(1)[rng.integers(num_jobs // 2, size=len(points))]
    if kind == "globe":
        points = np.column_stack([60 + points[:, 0], points[:, 1] % 360 - 180])
    metric = "great_circle" if kind == "globe" else "plane"
    ends = points[num_depots:].reshape(2, num_jobs, 2)
    return Instance.from_trips(*ends, depots=points[:num_depots], metric=metric, **options)


def true_distances(instance, space):
    """(places, places) by the instance's own metric, in the space's numbering and unit."""
    return instance.metric.block(space.in_metric, space.in_metric) / space.unit
