"""How much PyVRP does in a run, and the threads on which it does that."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from mfsolver.methods.peers.integer.nodes import nodes_per_job
from mfsolver.model import Instance, Solution
from mfsolver.runtime.progress import PROGRESS_INTERVAL
from mfsolver.runtime.run import Run
from mfsolver.runtime.stopping import StopReason

T = TypeVar("T")

# A lane's iterations at effort 1 are the least of these lines, each as (iterations for each job,
# iterations besides). A rule of thumb: the larger the instance, the less each further job adds.
_ITERATION_LINES = ((100, 0), (8, 6000), (2, 60_000))
_SECONDS_PER_ITERATION = 5e-4  # Rough. It only chooses the temperature and the number of waves.


def usual_iterations(instance: Instance) -> float:
    """For one lane at effort 1. With two nodes for a job, insertions try pairs of positions."""
    size = instance.num_jobs
    iterations = min(per_job * size + besides for per_job, besides in _ITERATION_LINES)
    return iterations / nodes_per_job(instance) ** 2


def expected_iterations(run: Run) -> float:
    """How many one lane gets at the run's effort, or can expect in the time that is left."""
    usual = usual_iterations(run.instance)
    return run.budget(usual, seconds_per_step=_SECONDS_PER_ITERATION).steps


def draw_seeds(run: Run, count: int) -> list[int]:
    """One for each search. They are drawn before any thread starts, so that a run repeats."""
    return run.rng.integers(2**32, size=count).tolist()


def on_threads(
    run: Run,
    task: Callable[[int], T],
    count: int,
    plans_so_far: Callable[[], Iterable[Solution]] | None = None,
) -> list[T]:
    """The results of ``task(0)``, ``task(1)`` and so on, which begin in that order.

    Meanwhile this thread drives the run's progress. Tasks must end once ``run.stopped`` is true.
    """
    with ThreadPoolExecutor(run.threads) as pool:
        try:
            futures = [pool.submit(task, index) for index in range(count)]
            while wait(futures, PROGRESS_INTERVAL).not_done:
                if plans_so_far is not None:
                    run.show(plans_so_far)
                run.should_stop()
            return [future.result() for future in futures]
        except BaseException:
            run.stop(StopReason.FAILURE)  # Or the pool would wait for the tasks' whole budget.
            raise
