"""Realises a flow plan as routes: rounds it to one epoch per job, then links the epochs."""

import numpy as np
from numba import types

from mfsolver.kernels.jit import kernel, reads, writes
from mfsolver.kernels.space import Space
from mfsolver.meanfield.cells import Cells
from mfsolver.meanfield.model import FlowPlan, per_cell
from mfsolver.model.arrays import Floats, Ints, offsets_of
from mfsolver.reductions import Routes
from mfsolver.run import Run, Stop
from mfsolver.transport import Side, Transport

_MAX_NODES = 2000  # Finer links than this are found faster by the annealer.


def realise(space: Space, cells: Cells, plan: FlowPlan, run: Run) -> Routes:
    """Routes that follow ``plan``. They are feasible whatever the plan is."""
    epoch, sizes = round_to_epochs(cells, plan, run.rng)
    order = np.argsort(epoch.astype(np.int16), kind="stable")
    batches = np.split(order, offsets_of(sizes[sizes > 0])[1:-1])
    route = np.empty(space.num_jobs, np.int64)
    route[batches[0]] = np.arange(len(batches[0]))
    for done in range(1, len(batches)):
        stop = run.stop_after(0.1 / len(batches))
        before, after = batches[done - 1], batches[done]
        route[after] = route[before[_link(space, before, after, stop)]]
    return Routes.grouped(route, order)


def round_to_epochs(cells: Cells, plan: FlowPlan, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Each job's epoch, and the jobs per epoch: never rising, and within the fleet.

    Sampling epochs independently would leave each cell short of √n vehicles in each. Instead,
    the rounding errors of kinds, of origins and of destinations are all kept near one job.
    """
    model = cells.model
    served = plan.served + 1e-9
    served *= (model.counts / served.sum(axis=1))[:, None]
    sizes = _epoch_sizes(served.sum(axis=0), len(cells.kind_of_job), model.limits.max_routes)
    by_origin = per_cell(model.origins, served, model.num_cells)
    by_destination = per_cell(model.destinations, served, model.num_cells)
    quotas = np.vstack([served, by_origin, by_destination, sizes]).astype(np.float32)
    first_cell = len(served)
    rows = np.column_stack(
        [first_cell + model.origins, first_cell + model.num_cells + model.destinations]
    )

    # Start from evenly spaced quantiles of each kind's distribution over the epochs.
    jobs = np.lexsort([rng.random(len(cells.kind_of_job)), cells.kind_of_job])
    kinds = cells.kind_of_job[jobs]
    quantiles = np.arange(len(jobs)) + rng.random(len(served))[kinds]
    slots = np.searchsorted(np.cumsum(served), quantiles) - kinds * served.shape[1]
    epochs = np.clip(slots, 0, served.shape[1] - 1)
    _even_out(kinds, rows, served < 1e-3, quotas, epochs)
    epoch = np.empty_like(epochs)
    epoch[jobs] = epochs
    return epoch, sizes


def _epoch_sizes(planned: Floats, total: int, largest: int) -> Ints:
    planned = np.sort(planned)[::-1]
    sizes = np.minimum(np.floor(planned), largest).astype(np.int64)
    while missing := total - sizes.sum():
        open_epochs = np.flatnonzero(sizes < largest)
        neediest = open_epochs[np.argsort((sizes - planned)[open_epochs], kind="stable")]
        sizes[neediest[:missing]] += 1
    return np.sort(sizes)[::-1]


@kernel(
    reads(types.i8), reads(types.i8, 2), reads(types.b1, 2), writes(types.f4, 2), writes(types.i8)
)
def _even_out(kinds: Ints, rows: Ints, unplanned: np.ndarray, quotas: Floats, epochs: Ints) -> None:
    """Moves each job to the epoch with the most quota left for its kind, its cells and overall.

    The overall quota, in the last row, weighs more with each sweep, and is met exactly at the end.
    """
    overall = len(quotas) - 1
    for job, kind in enumerate(kinds):
        for row in (kind, rows[kind, 0], rows[kind, 1], overall):
            quotas[row, epochs[job]] -= 1
    for weight in (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 1e9):
        for job, kind in enumerate(kinds):
            origin, destination = rows[kind, 0], rows[kind, 1]
            for row in (kind, origin, destination, overall):
                quotas[row, epochs[job]] += 1
            best = -np.inf
            for epoch in range(quotas.shape[1]):
                score = quotas[kind, epoch] + quotas[origin, epoch] + quotas[destination, epoch]
                score += weight * quotas[overall, epoch] - 3 * unplanned[kind, epoch]
                if score > best:
                    best, epochs[job] = score, epoch
            for row in (kind, origin, destination, overall):
                quotas[row, epochs[job]] -= 1


def _link(space: Space, before: Ints, after: Ints, stop: Stop) -> Ints:
    """For each job in ``after``, the position in ``before`` of the job that it follows."""
    dropoffs, pickups = space.dropoffs[before], space.pickups[after]
    transport = Transport(
        space,
        Side.of(space, dropoffs, 0, is_heads=False),
        Side.of(space, pickups, len(before) - len(after), is_heads=True),
    )
    transport.improve(stop, gap=0.01, max_rounds=1, max_nodes=_MAX_NODES)
    follows = np.empty(len(before), np.int64)
    follows[transport.matching()] = np.argsort(dropoffs, kind="stable")
    predecessors = np.empty(len(after), np.int64)
    predecessors[np.argsort(pickups, kind="stable")] = follows[: len(after)]
    return predecessors
