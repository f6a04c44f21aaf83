import numpy as np
import pytest

from mfsolver import Instance
from mfsolver.kernels.curve import curve_keys
from mfsolver.kernels.space import Space
from tests.kernels.geometries import KINDS, trips_on


@pytest.mark.parametrize("kind", KINDS)
def test_distances_are_those_of_the_metric(kind):
    instance = trips_on(kind, 80)
    space = Space.of(instance)
    pickups, dropoffs = instance.jobs.places.T
    links = space.unit * space.distances(space.dropoffs[:, None], space.pickups)
    assert links == pytest.approx(instance.metric.block(dropoffs, pickups), rel=1e-9, abs=1e-9)


def test_an_arc_across_the_world_is_never_too_long():
    """Bounds rest on that."""
    ends = np.random.default_rng(0).uniform((-80, -180), (80, 180), (2, 50, 2))
    instance = Instance.from_trips(*ends, metric="great_circle")
    space = Space.of(instance)
    arcs = space.unit * space.distances(space.pickups, space.dropoffs)
    assert (arcs <= instance.metric.pairs(*instance.jobs.places.T)).all()


@pytest.mark.parametrize("kind", KINDS)
def test_depot_legs_are_the_shortest_to_any_depot(kind):
    instance = trips_on(kind, 40, num_depots=3)
    space, depots = Space.of(instance), instance.fleet.start
    pickups, dropoffs = instance.jobs.places.T
    out = space.unit * space.depot_legs(space.pickups, outbound=True)
    home = space.unit * space.depot_legs(space.dropoffs, outbound=False)
    assert out == pytest.approx(instance.metric.block(depots, pickups).min(axis=0))
    assert home == pytest.approx(instance.metric.block(dropoffs, depots).min(axis=1))


def test_the_curve_walks_a_grid_from_neighbour_to_neighbour():
    centres = np.argwhere(np.ones((16, 16))) + 0.5
    corners = [(0, 0), (16, 16)]  # They make the grid's cells those of the curve.
    keys = curve_keys(np.vstack([centres, corners]))[:-2]
    steps = np.diff(centres[np.argsort(keys)], axis=0)
    assert (np.abs(steps).sum(axis=1) == 1).all()
