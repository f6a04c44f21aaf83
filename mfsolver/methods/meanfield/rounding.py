"""Rounds a flow plan to one epoch for each job.

Sampling epochs independently would leave each cell short of √n vehicles in each. Instead, the
rounding errors of kinds, of cells and of whole districts are all kept near one job.

A *quota* is the planned number of jobs in each epoch, for one group of kinds. A *level* puts every
kind in one group: by itself, by the cell or the district of one of its ends, or all in one. Sweeps
over the jobs move each to the epoch in which its groups have the most quota left.
"""

from typing import NamedTuple

import numpy as np
from numba import types

from mfsolver.kernels.jit import inlined, kernel, reads, writes
from mfsolver.methods.meanfield.cells import Cells
from mfsolver.methods.meanfield.model import CellModel, FlowPlan, per_cell
from mfsolver.model.arrays import Bools, Floats, Ints, offsets_of
from mfsolver.model.route_limits import RouteLimits

_TRACE = 1e-9  # Jobs, added to every epoch, so that a kind which the plan forgot is spread evenly.

# All that follow are rules of thumb.
_FLEET_NOISE = 0.003  # A plan that exceeds the least fleet by a smaller share does not mean to.
_UNPLANNED = 1e-3  # Jobs. A kind with fewer in an epoch is not meant to be done in it,
_UNPLANNED_PENALTY = 3.0  # and going there has to gain this many jobs of quota.

# The weight of an error, in each sweep. Coarse quotas would block the moves that fine ones need, so
# they come in late. The last weight overrules all else: the epochs' sizes must be met exactly.
_FINE_WEIGHTS = np.ones(11)
_DISTRICT_WEIGHTS = np.array([0, 0, 0, 0, 0, 0.003, 0.01, 0.03, 0.1, 0.1, 0.1])
_OVERALL_WEIGHTS = np.array([0, 0, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 1e9])

# Districts are set apart by gaps of over a half, a sixth or an eighteenth of the widest. An error
# in one sends a vehicle across such a gap, and so weighs by that width, in mean gaps.
_GAP_DIVISORS = (2, 6, 18)
_MIN_DISTRICT_GAP, _MAX_DISTRICT_WEIGHT = 2, 8.0


class RoundedPlan(NamedTuple):
    """Each job's epoch, and the jobs in each epoch: never rising, and within the fleet."""

    epoch_of_job: Ints
    sizes: Ints


class _Level(NamedTuple):
    group_of_kind: Ints  # (kinds,)
    quotas: Floats  # (groups, epochs)
    weights: Floats  # (sweeps,)


class _Districts(NamedTuple):
    of_cell: Ints
    weight: float


def round_to_epochs(cells: Cells, plan: FlowPlan, rng: np.random.Generator) -> RoundedPlan:
    """The plan may do too many or too few jobs of a kind. Only its proportions count."""
    model = cells.model
    served = plan.served + _TRACE
    served *= (model.counts / served.sum(axis=1))[:, None]
    sizes = _epoch_sizes(served.sum(axis=0), len(cells.kind_of_job), model.limits)

    # The kernel takes the quotas of all levels as the rows of one table.
    levels = _levels(model, served, sizes)
    quotas = np.vstack([level.quotas for level in levels]).astype(np.float32)
    first_rows = offsets_of(np.array([len(level.quotas) for level in levels]))[:-1]
    rows = first_rows + np.column_stack([level.group_of_kind for level in levels])
    weights = np.column_stack([level.weights for level in levels])

    jobs = np.lexsort([rng.random(len(cells.kind_of_job)), cells.kind_of_job])
    kinds = cells.kind_of_job[jobs]
    epochs = _at_quantiles(kinds, served, rng)
    _even_out(kinds, rows, weights, served < _UNPLANNED, quotas, epochs)
    epoch_of_job = np.empty_like(epochs)
    epoch_of_job[jobs] = epochs
    return RoundedPlan(epoch_of_job, sizes)


def _epoch_sizes(planned: Floats, num_jobs: int, limits: RouteLimits) -> Ints:
    """Whole numbers near the ``planned`` jobs of each epoch, falling, that add up to all jobs."""
    planned = np.sort(planned)[::-1]
    needs_least_fleet = planned[0] < (1 + _FLEET_NOISE) * limits.min_routes + 0.5
    fleet = limits.min_routes if needs_least_fleet else limits.max_routes
    sizes = np.minimum(np.floor(planned), fleet).astype(np.int64)
    while sizes.sum() < num_jobs:  # It ends, because even the least fleet has room for all.
        with_room = np.flatnonzero(sizes < fleet)
        neediest = with_room[np.argsort((sizes - planned)[with_room], kind="stable")]
        sizes[neediest[: num_jobs - sizes.sum()]] += 1
    return np.sort(sizes)[::-1]


def _levels(model: CellModel, served: Floats, sizes: Ints) -> list[_Level]:
    """From single kinds to all of them together."""

    def by_both_ends(group_of_cell: Ints, weights: Floats) -> list[_Level]:
        num_groups = group_of_cell.max() + 1
        ends = (group_of_cell[model.origins], group_of_cell[model.destinations])
        return [_Level(groups, per_cell(groups, served, num_groups), weights) for groups in ends]

    num_kinds = len(served)
    levels = [_Level(np.arange(num_kinds), served, _FINE_WEIGHTS)]
    levels += by_both_ends(np.arange(model.num_cells), _FINE_WEIGHTS)
    for districts in _districts(model):
        levels += by_both_ends(districts.of_cell, districts.weight * _DISTRICT_WEIGHTS)
    overall = sizes[None].astype(np.float64)
    return [*levels, _Level(np.zeros(num_kinds, np.int64), overall, _OVERALL_WEIGHTS)]


def _districts(model: CellModel) -> list[_Districts]:
    """Ever finer groups of cells that wide gaps set apart. An even spread of cells has none."""
    order, gaps = _prim_order(model.distances[:-1, :-1])
    position_of_cell = np.argsort(order)
    mean_gap = gaps.mean() or 1.0
    found = []
    for divisor in _GAP_DIVISORS:
        width = gaps.max() / divisor
        if width > _MIN_DISTRICT_GAP * mean_gap:
            # Prim's method crosses no wide gap before it must, so each district is one run.
            of_cell = np.cumsum(gaps > width)[position_of_cell]
            found.append(_Districts(of_cell, min(width / mean_gap, _MAX_DISTRICT_WEIGHT)))
    return found


def _prim_order(distances: Floats) -> tuple[Ints, Floats]:
    """The cells as a minimum spanning tree reaches them, and the gap that it crosses to each."""
    count = len(distances)
    order, gaps = np.zeros(count, np.int64), np.zeros(count)
    to_tree = np.full(count, np.inf)
    is_reached = np.zeros(count, bool)
    for position in range(1, count):
        newest = order[position - 1]
        is_reached[newest] = True
        to_tree = np.where(is_reached, np.inf, np.minimum(to_tree, distances[newest]))
        order[position], gaps[position] = to_tree.argmin(), to_tree.min()
    return order, gaps


def _at_quantiles(kinds: Ints, served: Floats, rng: np.random.Generator) -> Ints:
    """Epochs for jobs of rising ``kinds``, at evenly spaced quantiles of each kind's plan."""
    num_epochs = served.shape[1]
    # Laid end to end, the kinds' plans have one unit of mass for each job, in the jobs' order.
    shifts = rng.random(len(served))
    quantiles = np.arange(len(kinds)) + shifts[kinds]
    epochs = np.searchsorted(np.cumsum(served), quantiles) - kinds * num_epochs
    return np.clip(epochs, 0, num_epochs - 1)  # Rounding may have strayed into the next kind.


@inlined
def _add_to_quotas(quotas: Floats, rows: Ints, kind: int, epoch: int, amount: int) -> None:
    for level in range(rows.shape[1]):
        quotas[rows[kind, level], epoch] += amount


@kernel(
    reads(types.i8),
    reads(types.i8, 2),
    reads(types.f8, 2),
    reads(types.b1, 2),
    writes(types.f4, 2),
    writes(types.i8),
)
def _even_out(
    kinds: Ints, rows: Ints, weights: Floats, is_unplanned: Bools, quotas: Floats, epochs: Ints
) -> None:
    """Moves each job, once a sweep, to the epoch with the most weighted quota left for its kind.

    ``kinds`` and ``epochs`` are by job, ``rows`` (kinds, levels) point into the (rows, epochs)
    ``quotas``, and ``weights`` are (sweeps, levels). Between two moves, the quotas hold the plan
    less the jobs that are there. In the last sweep every job leaves an epoch that is too full for
    one that is not, so the overall quota ends at 0.
    """
    num_epochs = quotas.shape[1]
    scores = np.empty(num_epochs)
    for job, kind in enumerate(kinds):
        _add_to_quotas(quotas, rows, kind, epochs[job], -1)
    for sweep in range(len(weights)):
        for job, kind in enumerate(kinds):
            _add_to_quotas(quotas, rows, kind, epochs[job], 1)
            for epoch in range(num_epochs):
                scores[epoch] = -_UNPLANNED_PENALTY if is_unplanned[kind, epoch] else 0.0
            for level in range(rows.shape[1]):
                for epoch in range(num_epochs):
                    scores[epoch] += weights[sweep, level] * quotas[rows[kind, level], epoch]
            for epoch in range(num_epochs):
                if scores[epoch] > scores[epochs[job]]:
                    epochs[job] = epoch
            _add_to_quotas(quotas, rows, kind, epochs[job], -1)
