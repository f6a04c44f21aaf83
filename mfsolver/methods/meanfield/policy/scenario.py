"""What a policy plans for."""

from typing import NamedTuple

import numpy as np

from mfsolver.learning.arrays import Array
from mfsolver.methods.meanfield.model import CellModel

TINY = 1e-9  # A share of all jobs that counts as none. It keeps empty cells from dividing by 0.


class Scenario(NamedTuple):
    """A :class:`CellModel` in shares of all jobs. It may be padded with cells that have no jobs.

    Attributes
    ----------
    distances
        (cells + 1, cells + 1) with the depot last.
    demand
        (cells, cells) the share of jobs from each cell to each: ν₀ in the paper.
    horizon
        The number of epochs.
    min_fleet, max_fleet
        The least and the most vehicles, per job.
    """

    distances: Array
    demand: Array
    horizon: Array
    min_fleet: Array
    max_fleet: Array

    @classmethod
    def of(cls, model: CellModel) -> "Scenario":
        num_jobs, limits = model.counts.sum(), model.limits
        demand = np.zeros((model.num_cells, model.num_cells), np.float32)
        demand[model.origins, model.destinations] = model.counts / num_jobs
        return cls(
            distances=np.asarray(model.distances, np.float32),
            demand=demand,
            horizon=np.asarray(limits.max_jobs, np.float32),
            min_fleet=np.asarray(limits.min_routes / num_jobs, np.float32),
            max_fleet=np.asarray(limits.max_routes / num_jobs, np.float32),
        )
