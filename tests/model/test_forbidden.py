"""A huge number in a matrix is a forbidden leg, unless no plan could do without it."""

import numpy as np
import pytest

from mfsolver.model.forbidden import longest_real_leg


def distances(points):
    return np.abs(np.subtract.outer(points, points))


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_a_forbidden_leg_gives_no_scale(scale):
    table = distances(np.array([0.0, 1, 3, 7]))
    table[0, 3] = table[3, 0] = 99_999
    assert longest_real_leg(table * scale) == 6 * scale


def test_the_legs_between_tight_clusters_are_real():
    assert longest_real_leg(distances(np.array([0.0, 1, 50_000, 50_001]))) == 50_001
