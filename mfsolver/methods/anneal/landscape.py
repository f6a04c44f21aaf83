"""What the annealer measures on an instance before it starts: curves, and its own scales."""

from dataclasses import dataclass

import numpy as np

from mfsolver.kernels.curve import curve_keys
from mfsolver.kernels.space import Space
from mfsolver.model.arrays import Floats, Ints, offsets_of
from mfsolver.runtime.run import Run

PICKUP, DROPOFF = 0, 1  # The two sides of a job.
END_HEAT = 3  # The column of ``Landscape.ends`` after x, y and z.

# Rules of thumb.
_NUM_CURVES = 8  # Turned and shifted, so that places on a seam of one are close on another.
_CURVES_SHARE = 0.1  # Of the time left. When it is over, the curves so far must do.
_DENSITY_SPAN = 16  # Places along a curve over which density is measured.
_LEAST_HEAT = 0.1  # Of the mean link. Among coincident points, spacing alone would freeze.

# A square of side s with m visits has 8 of them within 1.6 s / √m of a point: √(8 / π) is 1.6.
_RADIUS_OF_EIGHT = 1.6
_ALMOST_ZERO = 1e-12  # Keeps the logarithm of a spacing finite.


@dataclass(frozen=True)
class Landscape:
    """Tables by side and job, in single precision, with the depot as one more job.

    Attributes
    ----------
    ends
        (2, jobs + 1, 4) coordinates, then the local spacing, which sets the temperature there.
        With a matrix, each coordinate is the place's index.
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
    def of(cls, space: Space, max_jobs: int, mean_link: float, run: Run) -> "Landscape":
        places = np.array([np.append(end, space.depot) for end in (space.pickups, space.dropoffs)])
        curves, spacing = _survey(space, places, run)
        spacing = np.maximum(spacing, _LEAST_HEAT * mean_link)

        points, matrix = space.geometry.points, space.geometry.matrix
        table = np.empty((space.num_places, END_HEAT + 1), np.float32)
        table[:, :END_HEAT] = np.arange(space.num_places)[:, None] if len(matrix) else points
        table[:, END_HEAT] = spacing

        out = space.distances(space.depot, places[PICKUP])
        home = space.distances(places[DROPOFF], space.depot)
        round_trip = 2 * np.minimum(out, home).clip(max=space.longest_real)
        worths = (round_trip / max_jobs).astype(np.float32)
        return cls(
            ends=table[places],
            curves=curves,
            spacing=float(np.median(spacing[places[PICKUP]])),
            worths=worths,
            median_worth=float(np.median(worths)),
        )


def _survey(space: Space, places: Ints, run: Run) -> tuple[Floats, Floats]:
    """Where ``places`` lie on each curve, and all places' spacing, as a geometric mean of those."""
    should_stop = run.stop_after(_CURVES_SHARE)
    visits = space.visits()
    curves = []
    log_spacing = np.zeros(space.num_places)
    order = np.arange(space.num_places)  # The space's own curve comes for free.
    while True:
        passed = offsets_of(visits[order])
        rank = np.empty(space.num_places, np.float32)
        rank[order] = passed[:-1] / passed[-1]
        curves.append(rank[places])
        log_spacing[order] += np.log(_spacing(space, order, passed) + _ALMOST_ZERO)
        if len(curves) == _NUM_CURVES or should_stop():
            return np.array(curves), np.exp(log_spacing / len(curves))
        order = _along_random_curve(space, run.rng)


def _along_random_curve(space: Space, rng: np.random.Generator) -> Ints:
    angle = rng.uniform(0, 2 * np.pi)
    shift = (rng.random(), rng.random())
    return np.argsort(curve_keys(space.chart, angle, shift), kind="stable")


def _spacing(space: Space, order: Ints, passed: Ints) -> Floats:
    """For each place in ``order``, roughly the radius that holds 8 pickups and drop-offs.

    ``passed`` counts the pickups and drop-offs at the places before each.
    """
    last = len(order) - 1
    span = max(min(_DENSITY_SPAN, last), 1)
    firsts = np.maximum(np.minimum(np.arange(0, len(order), span), last - span), 0)
    lasts = np.minimum(firsts + span, last)
    visits = np.maximum(passed[lasts + 1] - passed[firsts], 1)
    across = np.minimum(space.distances(order[firsts], order[lasts]), space.longest_real)
    spacing = _RADIUS_OF_EIGHT * across / np.sqrt(visits)
    return np.repeat(spacing, span)[: len(order)]
