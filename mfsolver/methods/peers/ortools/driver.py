"""Spends a run on OR-Tools: here for a small instance, and in a process of its own for a large one.

OR-Tools cannot be interrupted while it builds a model or a first plan, but a process can be ended.
"""

import multiprocessing

from mfsolver.methods.peers.integer.nodes import num_nodes
from mfsolver.methods.peers.ortools.worker import search_in_worker
from mfsolver.model import Solution
from mfsolver.runtime.run import Run

_OWN_PROCESS_NODES = 500  # From here on, the set-up takes about as long as starting a process.
# The solutions that it visits at effort 1. A rule of thumb: each takes longer with more nodes.
_STEPS_PER_NODE, _MAX_STEPS = 20, 400


def search_with_ortools(start: Solution | None, run: Run) -> None:
    """Offers the run what OR-Tools makes of ``start``, which may lack jobs."""
    size = num_nodes(run.instance)
    steps = min(_STEPS_PER_NODE * size, _MAX_STEPS)
    # Python forbids a daemon, such as a Dask worker, to have children.
    if size > _OWN_PROCESS_NODES and not multiprocessing.current_process().daemon:
        search_in_worker(start, steps, run)
    else:
        _search_here(start, steps, run)


def _search_here(start: Solution | None, steps: float, run: Run) -> None:
    # A parent that only listens to a worker is spared loading OR-Tools.
    from mfsolver.methods.peers.ortools.search import PlanReader, Supervision, guided_local_search

    def show(read: PlanReader) -> None:
        run.show(lambda: [read()])

    supervision = Supervision(run.should_stop, show, is_close=True)
    plan = guided_local_search(run.instance, start, run.budget(steps), supervision)
    if plan is not None:
        run.offer(plan)
