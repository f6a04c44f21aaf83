"""The tree search, against looking at every target."""

import numpy as np
import pytest

from mfsolver.kernels.nearest import build_tree, search
from mfsolver.kernels.space import Space
from mfsolver.methods.construct.greedy import nearest_job_routes
from mfsolver.runtime.stopping import never
from tests.kernels.geometries import KINDS, trips_on, true_distances

TOLLS = {
    "none": lambda distances, rng: np.zeros(len(distances)),
    "random": lambda distances, rng: rng.uniform(-1, 1, len(distances)),
    # Like the prices along a flow, these cancel the distance, and only the tilt can prune.
    "falling": lambda distances, rng: rng.normal(0, 0.01, len(distances)) - distances[0],
}


def searched(space, targets, tolls, count, inbound=False):
    sources = np.arange(space.num_places)
    found, values = np.empty((len(sources), count), np.int64), np.empty((len(sources), count))
    tree = build_tree(space.points, targets, tolls)
    search(space.geometry, tree, targets, tolls, sources, inbound, found, values)
    return found, values


@pytest.mark.parametrize("inbound", [False, True])
@pytest.mark.parametrize("tolled", TOLLS)
@pytest.mark.parametrize("kind", KINDS)
def test_the_best_targets_are_found_in_order(kind, tolled, inbound):
    instance = trips_on(kind, 300)
    space = Space.of(instance)
    distances = true_distances(instance, space)
    targets = np.sort(space.pickups)  # Some repeat.
    tolls = TOLLS[tolled](distances, np.random.default_rng(0))[targets]
    totals = (distances.T if inbound else distances)[:, targets] + tolls

    found, values = searched(space, targets, tolls, 5, inbound)

    assert values == pytest.approx(np.sort(totals)[:, :5], abs=1e-8)
    assert values == pytest.approx(np.take_along_axis(totals, found, axis=1), abs=1e-8)
    assert (np.diff(np.sort(found)) > 0).all()


def test_rows_that_cannot_be_filled_are_padded():
    found, values = searched(Space.of(trips_on("plane", 3)), np.array([1, 4]), np.zeros(2), 3)
    assert (np.sort(found[:, :2]) == [0, 1]).all()
    assert (found[:, 2] == -1).all()
    assert np.isinf(values[:, 2]).all()


@pytest.mark.parametrize("kind", KINDS)
def test_a_removed_target_hides_no_other(kind):
    """Only kernels can remove targets. The greedy one does so until none is left."""
    instance = trips_on(kind, 200, max_jobs=7)
    pickups, dropoffs = instance.jobs.places.T
    jobs = nearest_job_routes(instance, never).jobs
    assert sorted(jobs) == list(range(200))
    for position, job in enumerate(jobs):
        here = dropoffs[jobs[position - 1]] if position % 7 else instance.fleet.start[0]
        nearest = instance.metric.pairs(here, pickups[jobs[position:]]).min()
        assert instance.metric.pairs(here, pickups[job]) == pytest.approx(nearest)
