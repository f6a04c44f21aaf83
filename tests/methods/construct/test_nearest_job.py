"""The greedy construction against a plain loop."""

import numpy as np

from mfsolver import solve
from tests.helpers import uniform


def test_greedy_takes_the_nearest_free_job():
    instance = uniform(200, max_jobs=7)
    free, routes = set(range(200)), []
    pickups, dropoffs = instance.metric.points[instance.jobs.places.T]
    for done in range(200):
        routes += [[]] * (done % 7 == 0)
        here = dropoffs[routes[-1][-1]] if routes[-1] else np.zeros(2)
        routes[-1].append(min(free, key=lambda job, here=here: np.hypot(*(pickups[job] - here))))
        free.remove(routes[-1][-1])
    assert solve(instance, "greedy").routes == routes
