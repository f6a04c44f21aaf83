import numpy as np
import pytest

from mfsolver import evaluate
from mfsolver.kernels.space import Space
from mfsolver.methods.bounds.links import LinkBounds
from mfsolver.methods.construct.splice import splice
from mfsolver.runtime.run import Run
from tests.kernels.geometries import KINDS, trips_on


def spliced(instance, num_routes):
    """The routes, and the bound that the transport proves."""
    space, run = Space.of(instance), Run(instance)
    transport = LinkBounds(instance, space, run).by_transport(1)
    return splice(space, transport, num_routes), run.lower_bound


@pytest.mark.parametrize("kind", KINDS)
def test_all_cycles_end_up_in_routes_of_equal_length(kind):
    routes, _ = spliced(trips_on(kind, 200, max_jobs=50), 4)
    assert sorted(routes.jobs) == list(range(200))
    assert np.diff(routes.offsets).tolist() == [50] * 4


@pytest.mark.parametrize("kind", KINDS)
def test_one_tour_stays_close_to_the_bound(kind):
    instance = trips_on(kind, 200, max_jobs=200)
    routes, bound = spliced(instance, 1)
    verdict = evaluate(instance, routes.solution(instance))
    assert verdict.cost - bound < 0.05 * verdict.empty_distance
