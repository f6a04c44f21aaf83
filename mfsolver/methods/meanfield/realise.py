"""Realises a flow plan as routes: rounds it to one epoch per job, then links the epochs."""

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
