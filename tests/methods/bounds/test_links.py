"""The bounds that reach a run, against the optimum by trying everything."""

import numpy as np
import pytest

from mfsolver.kernels.space import Space
from mfsolver.methods.bounds.links import LinkBounds
from mfsolver.runtime.run import Run
from tests.helpers import optimum, tiny, uniform


def proven(instance, method, effort=1.0):
    run = Run(instance, effort=effort)
    method(LinkBounds(instance, Space.of(instance), run))
    return run.lower_bound


@pytest.mark.parametrize("seed", range(16))
def test_transport_lies_between_the_depot_legs_and_the_optimum(seed):
    instance = tiny(seed)
    by_legs = proven(instance, LinkBounds.by_depot_legs)
    by_transport = proven(instance, lambda bounds: bounds.by_transport(1))
    assert by_legs * (1 - 1e-8) <= by_transport <= optimum(instance)


@pytest.mark.parametrize("seed", range(16))
def test_any_potentials_give_a_valid_bound(seed):
    instance, rng = uniform(5, seed, max_jobs=2), np.random.default_rng(seed)
    centres = np.arange(Space.of(instance).num_places)
    # What is the same all over the map must cancel along a route. Noise only weakens the bound.
    free, waiting = rng.normal(0, 1, (2, 1, 3)) + rng.normal(0, 0.01, (2, len(centres), 3))
    bound = proven(instance, lambda bounds: bounds.by_potentials(centres, free, waiting, 3, 1))
    assert bound <= optimum(instance)


def test_little_effort_ends_on_a_coarser_scale():
    instance = uniform(400)
    hasty, full = (
        proven(instance, lambda bounds: bounds.by_transport(1), effort) for effort in (1e-3, 1)
    )
    assert hasty < full
