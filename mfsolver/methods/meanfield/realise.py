"""Realises a flow plan as routes: rounds it to one epoch per job, then links the epochs."""

import itertools

import numpy as np

from mfsolver.kernels.space import Space
from mfsolver.methods.bounds.transport import Side, Transport
from mfsolver.methods.meanfield.cells import Cells
from mfsolver.methods.meanfield.model import FlowPlan
from mfsolver.methods.meanfield.rounding import round_to_epochs
from mfsolver.model.arrays import Ints, offsets_of
from mfsolver.model.routes import Routes
from mfsolver.runtime.run import Run
from mfsolver.runtime.stopping import Stop

# Rules of thumb. The links may be rough, because the annealer finds finer ones faster.
_TIME_SHARE = 0.1  # Of the time left, for all epochs together.
_GAP = 0.01  # Relative, of each transport.
_MAX_NODES = 2000  # On each of its sides.


def realise(space: Space, cells: Cells, plan: FlowPlan, run: Run) -> Routes:
    """Routes that follow ``plan``. They are feasible whatever the plan is."""
    epoch_of_job, sizes = round_to_epochs(cells, plan, run.rng)
    by_epoch = np.argsort(epoch_of_job.astype(np.int16), kind="stable")  # NumPy's radix sort.
    epochs = np.split(by_epoch, offsets_of(sizes[sizes > 0])[1:-1])

    # Each job of the first epoch opens a route, and each later one joins that of its predecessor.
    route_of_job = np.empty(space.num_jobs, np.int64)
    route_of_job[epochs[0]] = np.arange(len(epochs[0]))
    for before, after in itertools.pairwise(epochs):
        stop = run.stop_after(_TIME_SHARE / len(epochs))
        route_of_job[after] = route_of_job[_predecessors(space, before, after, stop)]
    return Routes.grouped(route_of_job, by_epoch)


def _predecessors(space: Space, before: Ints, after: Ints, stop: Stop) -> Ints:
    """For each job in ``after``, the job in ``before`` that it follows. Spare vehicles go home."""
    dropoffs, pickups = space.dropoffs[before], space.pickups[after]
    tails = Side.of(space, dropoffs, at_depot=0, is_heads=False)
    heads = Side.of(space, pickups, at_depot=len(before) - len(after), is_heads=True)
    transport = Transport(space, tails, heads)
    transport.improve(stop, gap=_GAP, max_rounds=1, max_nodes=_MAX_NODES)

    # The matching numbers the vehicles of each side in the order of their places, the depot's last.
    job_before_head = np.empty(len(before), np.int64)
    job_before_head[transport.matching()] = before[np.argsort(dropoffs, kind="stable")]
    predecessors = np.empty(len(after), np.int64)
    predecessors[np.argsort(pickups, kind="stable")] = job_before_head[: len(after)]
    return predecessors
