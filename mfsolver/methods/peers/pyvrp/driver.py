"""Spends a run on PyVRP: on the whole of a small instance, and on groups of a large one."""

from mfsolver.methods.peers.groups import GROUPS_FROM
from mfsolver.methods.peers.pyvrp.whole import search_whole
from mfsolver.model import Solution
from mfsolver.runtime.run import Run


def search_with_pyvrp(start: Solution | None, run: Run, can_start_cold: bool) -> None:
    """Offers the run what PyVRP makes of ``start``, which may lack jobs, or of the run's draft."""
    # PyVRP keeps to the jobs of its start, so it must look for a plan with all of them first.
    can_try_all_jobs = run.draft is not None or can_start_cold
    if start is None or (run.may_serve_more and can_try_all_jobs):
        _search_from(run.draft, run)
        if not run.num_left_out or run.should_stop():
            return
    if start is not None and start.num_routes:
        _search_from(start, run)


def _search_from(start: Solution | None, run: Run) -> None:
    """``start`` may use more vehicles than there are."""
    if start is None or not start.num_routes:
        search_whole(start, run)
        return
    num_served = len(start.stops) // run.instance.jobs.stops_per_job
    if num_served == run.instance.num_jobs and num_served <= GROUPS_FROM:
        search_whole(start, run)
        return
    from mfsolver.methods.peers.pyvrp.waves import search_in_waves  # It loads numba.

    search_in_waves(start, run)
