"""Epoch potentials, which bring the length of routes back into the transport bound.

Along a route, charging each link ``free − waiting`` and each job ``waiting − free`` at their own
epochs adds up to nothing. Taking the least charge over the epochs can only lower a plan's cost, so
the bound is valid for any potentials, and better for good ones.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mfsolver.kernels.space import Space
from mfsolver.methods.bounds.transport import Side
from mfsolver.model.arrays import Floats, Ints

_NEIGHBOURS = 10  # Centres that a place's potential mixes. A rule of thumb: the cells around it.


class ChargedSides(NamedTuple):
    """A transport problem with the links' charges in it, and the sum of those of the jobs."""

    tails: Side
    heads: Side
    job_charges: float


def charged_sides(
    space: Space, tails: Side, heads: Side, centres: Ints, free: Floats, waiting: Floats
) -> ChargedSides:
    """Charges the sides of all jobs with (cells, epochs + 1) potentials at ``centres``."""
    # (epochs, places): the potential just after each epoch's job, and just before it.
    after_job = _interpolate(space, centres, free[:, 1:], tails.places)
    before_job = _interpolate(space, centres, waiting[:, :-1], heads.places)

    origins = np.searchsorted(heads.places, space.pickups)
    destinations = np.searchsorted(tails.places, space.dropoffs)
    charges = np.full(space.num_jobs, np.inf)
    for before, after in zip(before_job, after_job, strict=True):
        np.minimum(charges, before[origins] - after[destinations], out=charges)

    # Lane `e` is the link from epoch `e` to the next. A route may go home after any epoch, and
    # leaves the depot only for the first.
    home = tails.depot_costs + after_job.min(axis=0)
    out = heads.depot_costs - before_job[0]
    return ChargedSides(
        tails=replace(tails, surcharges=after_job[:-1], depot_costs=home),
        heads=replace(heads, surcharges=-before_job[1:], depot_costs=out),
        job_charges=charges.sum(),
    )


def _interpolate(space: Space, centres: Ints, values: Floats, places: Ints) -> Floats:
    """(epochs, places) from (centres, epochs), by Shepard's method on the nearest centres.

    It must be smooth: transport would exploit every step at a cell's border. So a centre's weight
    has fallen to nothing by the time that another takes its place.
    """
    along_curve = np.argsort(centres)
    nearest = space.nearest(places, centres[along_curve], min(_NEIGHBOURS, len(centres)))
    closeness = 1 / (nearest.lengths + 1e-12)  # A place may be a centre,
    weights = closeness - closeness[:, -1:] + 1e-9  # or as far from each as from the last.
    weights /= weights.sum(axis=1, keepdims=True)
    return np.array(
        [(epoch[nearest.found] * weights).sum(axis=1) for epoch in values[along_curve].T]
    )
