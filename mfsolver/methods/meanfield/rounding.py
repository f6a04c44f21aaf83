"""Rounds a flow plan to one epoch for each job.

Sampling epochs independently would leave each cell short of √n vehicles in each. Instead, the
rounding errors of kinds, of cells and of whole districts are all kept near one job.
"""

import numpy as np
from numba import types

from mfsolver.kernels.jit import kernel, reads, writes
from mfsolver.methods.meanfield.cells import Cells
from mfsolver.methods.meanfield.model import CellModel, FlowPlan, per_cell
from mfsolver.model.arrays import Floats, Ints
from mfsolver.model.route_limits import RouteLimits

_NOISE = 0.003  # A plan that exceeds the least fleet by a smaller share does not mean to.
# One for each sweep. Coarse quotas would block the moves that fine ones need, so they come in late.
_OVERALL_WEIGHTS = np.array([0, 0, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 1e9])
_DISTRICT_WEIGHTS = np.array([0, 0, 0, 0, 0, 0.003, 0.01, 0.03, 0.1, 0.1, 0.1])


def round_to_epochs(cells: Cells, plan: FlowPlan, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Each job's epoch, and the jobs per epoch: never rising, and within the fleet."""
    model = cells.model
    served = plan.served + 1e-9
    served *= (model.counts / served.sum(axis=1))[:, None]
    sizes = _epoch_sizes(served.sum(axis=0), len(cells.kind_of_job), model.limits)

    # A quota is the planned number of jobs in each epoch, for one group of kinds.
    quotas, rows, weights = [served], [np.arange(len(served))], [1.0]
    for group_of_cell, weight in _districts(model):
        for end in (model.origins, model.destinations):
            rows.append(sum(map(len, quotas)) + group_of_cell[end])
            quotas.append(per_cell(group_of_cell[end], served, group_of_cell.max() + 1))
            weights.append(weight)
    rows.append(np.full(len(served), sum(map(len, quotas))))
    table = np.vstack([*quotas, sizes]).astype(np.float32)
    sweeps = np.array([[*weights, overall] for overall in _OVERALL_WEIGHTS])
    sweeps[:, 3:-1] *= _DISTRICT_WEIGHTS[:, None]

    # Start from evenly spaced quantiles of each kind's distribution over the epochs.
    jobs = np.lexsort([rng.random(len(cells.kind_of_job)), cells.kind_of_job])
    kinds = cells.kind_of_job[jobs]
    quantiles = np.arange(len(jobs)) + rng.random(len(served))[kinds]
    slots = np.searchsorted(np.cumsum(served), quantiles) - kinds * served.shape[1]
    epochs = np.clip(slots, 0, served.shape[1] - 1)
    _even_out(kinds, np.column_stack(rows), sweeps, served < 1e-3, table, epochs)
    epoch = np.empty_like(epochs)
    epoch[jobs] = epochs
    return epoch, sizes


def _epoch_sizes(planned: Floats, total: int, limits: RouteLimits) -> Ints:
    planned = np.sort(planned)[::-1]
    is_tight = planned[0] < (1 + _NOISE) * limits.min_routes + 0.5
    largest = limits.min_routes if is_tight else limits.max_routes
    sizes = np.minimum(np.floor(planned), largest).astype(np.int64)
    while missing := total - sizes.sum():
        open_epochs = np.flatnonzero(sizes < largest)
        neediest = open_epochs[np.argsort((sizes - planned)[open_epochs], kind="stable")]
        sizes[neediest[:missing]] += 1
    return np.sort(sizes)[::-1]


def _districts(model: CellModel) -> list[tuple[Ints, float]]:
    """Ever coarser groups of cells that wide gaps set apart, and how much an error in one weighs.

    In the order in which Prim's method reaches the cells, each such group is one run.
    """
    count = model.num_cells
    order, gaps = np.zeros(count, np.int64), np.zeros(count)
    reach, is_reached = np.full(count, np.inf), np.zeros(count, bool)
    for step in range(1, count):
        is_reached[order[step - 1]] = True
        reach = np.where(
            is_reached, np.inf, np.minimum(reach, model.distances[order[step - 1], :-1])
        )
        order[step], gaps[step] = reach.argmin(), reach.min()
    usual = gaps.mean() or 1.0
    widths = [width for width in gaps.max() / np.array([2, 6, 18]) if width > 2 * usual]
    levels = [(np.cumsum(gaps > width)[np.argsort(order)], width / usual) for width in widths]
    return [(np.arange(count), 1.0), *((groups, min(weight, 8.0)) for groups, weight in levels)]


@kernel(
    reads(types.i8),
    reads(types.i8, 2),
    reads(types.f8, 2),
    reads(types.b1, 2),
    writes(types.f4, 2),
    writes(types.i8),
)
def _even_out(
    kinds: Ints, rows: Ints, sweeps: Floats, unplanned: np.ndarray, quotas: Floats, epochs: Ints
) -> None:
    """Moves each job to the epoch with the most quota left in the ``rows`` of its kind.

    Each sweep has its own weights. The last one meets the overall quota exactly.
    """
    scores = np.empty(quotas.shape[1])
    for job, kind in enumerate(kinds):
        for level in range(rows.shape[1]):
            quotas[rows[kind, level], epochs[job]] -= 1
    for sweep in range(len(sweeps)):
        for job, kind in enumerate(kinds):
            for epoch in range(len(scores)):
                scores[epoch] = -3.0 * unplanned[kind, epoch]
            for level in range(rows.shape[1]):
                quotas[rows[kind, level], epochs[job]] += 1
                for epoch in range(len(scores)):
                    scores[epoch] += sweeps[sweep, level] * quotas[rows[kind, level], epoch]
            for epoch in range(len(scores)):
                if scores[epoch] > scores[epochs[job]]:
                    epochs[job] = epoch
            for level in range(rows.shape[1]):
                quotas[rows[kind, level], epochs[job]] -= 1
