"""The flow over fixed times, against an exact assignment over all pairs of jobs."""

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from mfsolver import evaluate
from mfsolver.methods.construct.link_tables import LinkTables
from mfsolver.methods.meanfield import timed_flow
from mfsolver.runtime.stopping import never
from tests.helpers import uniform

NUM_JOBS = 150


def cheapest_links(instance, times, toll):
    """Each job's drop-off is assigned to a later pickup, at the cost of what that saves."""
    pickups, dropoffs = instance.jobs.places.T
    block, depot = instance.metric.block, instance.fleet.start
    between, out, home = block(dropoffs, pickups), block(depot, pickups), block(dropoffs, depot)
    is_in_time = (times + between.diagonal())[:, None] + between <= times
    added = np.where(is_in_time, np.minimum(between - out - home - toll, 0), 0)
    return out.sum() + home.sum() + toll * NUM_JOBS + added[linear_sum_assignment(added)].sum()


@pytest.mark.parametrize("toll", [0.0, 5.0])
@pytest.mark.parametrize("first_reach", [NUM_JOBS, 5])
def test_the_plan_and_the_bound_are_the_optimum(toll, first_reach, monkeypatch):
    monkeypatch.setattr(timed_flow, "_PAIRS_PER_ROUND", 0)
    monkeypatch.setattr(timed_flow, "_LEAST_REACH", first_reach)
    monkeypatch.setattr(timed_flow, "_PAIRS_PER_CALL", 500)
    times = np.random.default_rng(1).uniform(0, 15, NUM_JOBS)
    instance = uniform(NUM_JOBS, max_jobs=None, earliest=times, latest=times)
    links = LinkTables(instance)
    unit, optimum = links.space.unit, cheapest_links(instance, times, toll)

    flow = timed_flow.solve_timed(links, links.dispatched(), toll / unit, never)
    verdict = evaluate(instance, flow.routes.solution(instance))
    assert verdict.feasible
    assert verdict.empty_distance + toll * verdict.num_vehicles == pytest.approx(optimum)
    assert flow.value * unit == pytest.approx(optimum)
