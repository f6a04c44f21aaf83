"""Metrics give known distances, and refuse what cannot be a distance."""

import numpy as np
import pytest

from mfsolver import (
    GreatCircle,
    InputError,
    Matrix,
    Plane,
    UnsupportedError,
)

POINTS = [(0, 0), (1, 1)]


def test_great_circle_gives_a_quarter_meridian():
    metric = GreatCircle([(0, 10), (90, 0)])
    assert metric.pairs(np.array(0), np.array(1)) == pytest.approx(6371.0088 * np.pi / 2)


def test_a_huge_block_is_refused_before_it_is_allocated():
    places = np.zeros(100_000, int)
    with pytest.raises(UnsupportedError, match=r"74\.5 GB"):
        Plane(POINTS).block(places, places)


@pytest.mark.parametrize("distances", [[[0, -1], [1, 0]], [[1, 1], [1, 0]], [[0, 1]]])
def test_bad_matrices_are_refused(distances):
    with pytest.raises(InputError, match="distances"):
        Matrix(distances)
