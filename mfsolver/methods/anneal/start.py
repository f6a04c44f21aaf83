"""Chooses the annealer for an instance, and gives it routes to start from."""

from mfsolver.methods.anneal.driver import run_cycles
from mfsolver.model import Solution
from mfsolver.model.reductions import is_plain
from mfsolver.model.routes import Routes
from mfsolver.runtime.run import Run


def anneal_from(solution: Solution | None, run: Run) -> None:
    """Offers the run what annealing makes of ``solution``, or of a construction."""
    start = None if solution is None else Routes.of(run.instance, solution)
    if is_plain(run.instance, run.locked):
        _anneal_plain(start, run)
    else:
        _anneal_with_limits(start, run)


# Importing a kernel loads or compiles it, so each function imports only those that it runs.


def _anneal_plain(start: Routes | None, run: Run) -> None:
    from mfsolver.methods.anneal.plain.annealer import PlainAnnealer

    if start is None:
        from mfsolver.methods.construct.greedy import nearest_job_routes

        run.begin("greedy")
        start = nearest_job_routes(run.instance, run.should_stop)
        run.offer(start.solution(run.instance))
        run.begin("anneal")
    run_cycles(PlainAnnealer(run, start), run)


def _anneal_with_limits(start: Routes | None, run: Run) -> None:
    from mfsolver.methods.anneal.limits.annealer import LimitsAnnealer

    annealer = LimitsAnnealer(run, start)
    run.offer(annealer.start.solution(run.instance))
    run_cycles(annealer, run)
