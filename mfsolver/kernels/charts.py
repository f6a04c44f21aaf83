"""Flat maps of places, to cluster and to order them on. No cost comes from a chart."""

import numpy as np

from mfsolver.model import Metric
from mfsolver.model.arrays import Floats, Ints
from mfsolver.model.metric import EARTH_RADIUS_KM

# Rules of thumb. A chart need only be roughly right.
_MIDDLE_SAMPLE = 10_000  # Points that decide the middle.
_LANDMARKS = 64  # Places whose distances to all others stand for the whole matrix.

_NEGLIGIBLE = 1e-9  # Of the largest eigenvalue. An axis with less is only rounding.


def middle_of(points: Floats) -> Floats:
    """The median along each axis, which outliers do not move."""
    return np.median(points[:: 1 + len(points) // _MIDDLE_SAMPLE], axis=0)


def chart_of_globe(points: Floats) -> Floats:
    """The azimuthal equidistant map around the middle of (x, y, z) points, in km.

    It has no seam among them, even across the date line.
    """
    frame = np.linalg.svd(middle_of(points)[None]).Vh  # The middle's axis, then two across it.
    up, x, y = np.einsum("ac,pc->ap", frame, points)
    if np.median(up) < 0:
        up = -up
    aside = np.hypot(x, y)
    stretch = EARTH_RADIUS_KM * np.arctan2(aside, up) / np.maximum(aside, 1e-12)
    return np.column_stack([x * stretch, y * stretch])


def chart_of_distances(metric: Metric, places: Ints, longest: float) -> Floats:
    """Coordinates for places that have none, by scaling on landmarks (de Silva and Tenenbaum).

    Each distance counts as the mean of its two directions, and as no more than ``longest``.
    """
    landmarks = np.linspace(0, len(places) - 1, min(len(places), _LANDMARKS)).astype(np.int64)
    there = np.minimum(metric.block(places[landmarks], places).T, longest)
    back = np.minimum(metric.block(places, places[landmarks]), longest)
    squared = ((there + back) / 2) ** 2  # (places, landmarks)
    squared -= squared[landmarks].mean(axis=0)
    gram = -(squared[landmarks] - squared[landmarks].mean(axis=1, keepdims=True)) / 2
    values, vectors = np.linalg.eigh(gram)  # In rising order.
    largest_first = np.flatnonzero(values > _NEGLIGIBLE * values[-1])[::-1]
    chart = np.zeros((len(places), 2))
    for axis, component in enumerate(largest_first[:2]):
        chart[:, axis] = -squared @ vectors[:, component] / (2 * np.sqrt(values[component]))
    return chart
