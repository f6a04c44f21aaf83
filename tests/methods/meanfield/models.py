"""Small cell models, and their exact optima."""

import numpy as np

from benchmarks.exact import epoch_model_optimum
from mfsolver import Instance
from mfsolver.generators import generate_points
from mfsolver.methods.meanfield.cells import cluster
from mfsolver.methods.meanfield.clustering import kd_cells


def finite_model(clusters, seed=0, scale=1.0, depot=(0, 0), **limits):
    points = generate_points("finite", 3000, seed=seed, clusters=clusters) * scale
    instance = Instance.from_trips(*points, depots=[np.multiply(depot, scale)], **limits)
    return cluster(instance, kd_cells, clusters, 0).model


def gap(model, plan):
    """How far the plan's total distance is above the optimum that HiGHS finds."""
    loaded = model.counts @ model.distances[model.origins, model.destinations]
    best = epoch_model_optimum(model) + loaded
    return (epoch_model_optimum(model, plan.served) + loaded) / best - 1


def shuttles(num_jobs, max_jobs=15):
    """Trips from one place to another, and their two cells."""
    ends = np.full((2, num_jobs, 2), [[[1, 0]], [[2, 0]]])
    instance = Instance.from_trips(*ends, depots=[(0, 0)], max_jobs=max_jobs)
    return instance, cluster(instance, kd_cells, 2, 0)


def stage_names(result):
    return [stage.name for stage in result.stages]
