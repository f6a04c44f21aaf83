"""What the annealer measures on an instance before it starts: curves, and its own scales."""

from dataclasses import dataclass

import numpy as np

from mfsolver.kernels.curve import curve_keys
from mfsolver.kernels.space import Space
from mfsolver.model.arrays import Floats, Ints, offsets_of
from mfsolver.runtime.stopping import Stop

END_HEAT = 3  # The column of ``Landscape.ends`` after x, y and z.
_NUM_CURVES = 8
_DENSITY_SPAN = 16  # Places along a curve over which density is measured.
_LEAST_HEAT = 0.1  # Of the mean link. Among coincident points, spacing alone would freeze.


@dataclass(frozen=True)
class Landscape:
    """Tables by [pickup, drop-off] and job, with the depot as one more job.

    Attributes
    ----------
    ends
        (2, jobs + 1, 4) coordinates, then the local spacing, which sets the temperature there.
    curves
        (curves, 2, jobs + 1) position along each curve, from 0 to 1.
    spacing
        The median of the local spacings.
    worths
        (jobs + 1,) each job's share of a round trip to it: what a place in a route is worth there.
    """

    ends: Floats
    curves: Floats
    spacing: float
    worths: Floats
    median_worth: float

    @classmethod
    def of(
        cls, space: Space, max_jobs: int, mean_link: float, rng: np.random.Generator, stop: Stop
    ) -> "Landscape":
        places = np.array([np.append(end, space.depot) for end in (space.pickups, space.dropoffs)])
        visits = space.visits()
        curves: list[Floats] = []
        log_spacing = np.zeros(space.num_places)
        while len(curves) < _NUM_CURVES and not (curves and stop()):
            order = np.arange(space.num_places)  # The space's own curve comes for free.
            if curves:
                keys = curve_keys(
                    space.chart, rng.uniform(0, 2 * np.pi), (rng.random(), rng.random())
                )
                order = np.argsort(keys, kind="stable")
            passed = offsets_of(visits[order])
            rank = np.empty(space.num_places, np.float32)
            rank[order] = passed[:-1] / passed[-1]
            curves.append(rank[places])
            log_spacing[order] += np.log(_spacing(space, order, passed) + 1e-12)
        spacing = np.maximum(np.exp(log_spacing / len(curves)), _LEAST_HEAT * mean_link)

        points, _, matrix = space.geometry
        table = np.empty((space.num_places, END_HEAT + 1), np.float32)
        table[:, :END_HEAT] = np.arange(space.num_places)[:, None] if len(matrix) else points
        table[:, END_HEAT] = spacing
        out, home = space.distances(space.depot, places[0]), space.distances(places[1], space.depot)
        worths = (2 * np.minimum(out, home).clip(max=space.longest_real) / max_jobs).astype(
            np.float32
        )
        typical = float(np.median(spacing[places[0]]))
        return cls(table[places], np.array(curves), typical, worths, float(np.median(worths)))


def _spacing(space: Space, order: Ints, passed: Ints) -> Floats:
    """For each place in ``order``, roughly the radius that holds 8 pickups and drop-offs."""
    span = max(min(_DENSITY_SPAN, len(order) - 1), 1)
    firsts = np.maximum(np.minimum(np.arange(0, len(order), span), len(order) - 1 - span), 0)
    lasts = np.minimum(firsts + span, len(order) - 1)
    mass = np.maximum(passed[lasts + 1] - passed[firsts], 1)
    across = np.minimum(space.distances(order[firsts], order[lasts]), space.longest_real)
    spacing = 1.6 * across / np.sqrt(mass)
    return np.repeat(spacing, span)[: len(order)]
