"""Rounding a flow plan, and linking its epochs."""

import numpy as np
import pytest

from mfsolver import FlowPlan, Run, generate
from mfsolver.kernels.space import Space
from mfsolver.methods.meanfield.cells import cluster
from mfsolver.methods.meanfield.clustering import kd_cells
from mfsolver.methods.meanfield.realise import realise
from mfsolver.methods.meanfield.rounding import round_to_epochs
from tests.helpers import uniform

pytestmark = pytest.mark.filterwarnings("ignore::mfsolver.InputWarning")


@pytest.mark.parametrize("seed", range(20))
def test_any_flow_plan_is_realised_as_feasible_routes(seed):
    rng = np.random.default_rng(seed)
    jobs, max_jobs = int(rng.integers(1, 400)), int(rng.integers(1, 20))
    instance = uniform(jobs, seed, max_jobs=max_jobs, vehicles=-(-jobs // max_jobs) + seed % 2)
    cells = cluster(instance, kd_cells, int(rng.integers(1, 30)), 0)
    shape = (len(cells.model.counts), cells.model.limits.max_jobs)
    plan, run = FlowPlan(rng.random(shape) ** 8 * rng.integers(2, size=shape)), Run(instance)
    assert run.offer(realise(Space.of(instance), cells, plan, run).solution(instance)).feasible


def test_rounding_stays_far_closer_to_the_plan_than_sampling():
    cells = cluster(generate("finite", 30_000), kd_cells, 5, 0)
    served = np.repeat(cells.model.counts[:, None] / 15, 15, axis=1)
    epoch, _ = round_to_epochs(cells, FlowPlan(served), np.random.default_rng(0))
    rounded = np.bincount(cells.kind_of_job * 15 + epoch, minlength=served.size)
    assert np.abs(rounded - served.ravel()).max() < 2
