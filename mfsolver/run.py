"""One call to ``solve``: its deadline, its settings, and the best checked plan so far."""

import math
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from mfsolver import clock
from mfsolver.errors import Author, MfsolverError, blame
from mfsolver.evaluation import Evaluation, evaluate
from mfsolver.features import features
from mfsolver.model import Instance, Objective, Solution
from mfsolver.model.arrays import Bools, segment_of
from mfsolver.proofs import Claim, Proofs
from mfsolver.reductions import LINK_FEATURES, RouteLimits

Stop: TypeAlias = Callable[[], bool]
"""Says whether a loop should wrap up now."""

PROGRESS_INTERVAL = 0.1  # Seconds.


@dataclass(frozen=True)
class Stage:
    """A method that ran, and the cost of the best plan after it (``None`` before the first)."""

    name: str
    seconds: float
    cost: float | None


@dataclass(frozen=True)
class Progress:
    """What a progress callback sees. ``cost`` is that of the best feasible plan so far."""

    stage: str
    seconds: float
    fraction: float
    cost: float | None
    lower_bound: float | None


class Run:
    """What backends, searches and postprocessors get beside the instance.

    Attributes
    ----------
    seed, effort, threads, prefer
        As given to ``solve``.
    rng
        The run's random numbers.
    best, evaluation
        The best feasible plan that was offered, and its figures.
    allows_unserved
        Whether a plan may leave jobs out. One that serves more is always better.
    locked
        Which jobs must keep their vehicle and position in the initial plan, or ``None``.
    draft
        Routes for all jobs that the fleet is too tight for, which a search may be able to mend.
    """

    def __init__(
        self,
        instance: Instance,
        time_limit: float | None = None,
        effort: float = 1.0,
        seed: int = 0,
        threads: int = 1,
        progress: Callable[[Progress], object] | None = None,
        started: float | None = None,
        prefer: str | None = None,
    ) -> None:
        self.instance = instance
        self.seed, self.effort, self.threads, self.prefer = seed, effort, threads, prefer
        self.rng = np.random.default_rng(seed)
        self.started = clock.now() if started is None else started
        self.deadline = math.inf if time_limit is None else self.started + time_limit
        self.best: Solution | None = None
        self.evaluation: Evaluation | None = None
        self.stages: list[Stage] = []
        self.history: list[tuple[float, float]] = []
        self.stopped = False  # By Ctrl-C or the progress callback.
        self.interrupted = False  # By Ctrl-C.
        self.allows_unserved = self.has_initial = False
        self.locked: Bools | None = None
        self.draft: Solution | None = None
        self.refutation: str | None = None  # Why no plan serves all jobs.
        self.proofs, self.author = Proofs(), Author("backend", "")
        self.callback_error: Exception | None = None
        self._task = threading.local()  # Its author is whoever started this thread's task.
        self._tasks: list[Future[object]] = []
        self._progress = progress
        self._thread = threading.get_ident()
        self._stage, self._stage_started = "", clock.now()
        self._is_tentative = False
        self._fraction, self._time_limit = 0.0, time_limit
        self._reported = self._next_show = -math.inf
        self._evaluation_seconds = 0.0

    @property
    def is_timed(self) -> bool:
        """Whether there is a time limit. Without one, work must not depend on the clock."""
        return math.isfinite(self.deadline)

    @property
    def remaining(self) -> float:
        """Seconds left to search, keeping enough back to check a last plan."""
        return max(0.0, self.deadline - clock.now() - 2 * self._evaluation_seconds)

    @property
    def num_left_out(self) -> int:
        """The jobs that the best plan does not serve."""
        return self.instance.num_jobs - (self.evaluation.num_jobs if self.evaluation else 0)

    @property
    def may_serve_more(self) -> bool:
        """Whether the best plan leaves jobs out, although no proof says that it must."""
        return bool(self.num_left_out) and self.refutation is None

    @property
    def is_plain(self) -> bool:
        """Whether this is the MFVRP paper's problem: all jobs, and free links from one depot."""
        if self.locked is not None or not features(self.instance) <= LINK_FEATURES:
            return False
        limits = RouteLimits.of(self.instance)
        return limits.min_routes <= limits.max_routes

    @property
    def min_vehicles(self) -> int:
        """The most vehicles that a plan for all jobs is proven to need."""
        return self.proofs.min_vehicles

    @property
    def cost(self) -> float | None:
        return self.evaluation.cost if self.evaluation else None

    @property
    def lower_bound(self) -> float | None:
        """The best proven bound on the cost."""
        return self.proofs.lower_bound

    @property
    def is_optimal(self) -> bool:
        """Whether the best plan meets the lower bound, to a millionth of what can be chosen."""
        if self.evaluation is None or self.lower_bound is None or self.num_left_out:
            return False
        if self._rank(self.evaluation)[1] > self.min_vehicles:
            return False
        plan, choice = self.evaluation, 0.0
        if self.instance.objective is not Objective.MAKESPAN:
            # Fixed costs and loaded legs may be so large that a millionth would hide all the rest.
            free_distance = plan.distance - (plan.loaded_distance or 0)
            choice = free_distance * self.instance.fleet.distance_cost.min()
        return bool(plan.cost - self.lower_bound <= 1e-6 * choice + 1e-12 * plan.cost)

    def should_stop(self, fraction: float | None = None) -> bool:
        """Whether to wrap up. Call it often: it also drives the progress callback.

        ``fraction`` says how much of a fixed budget of work is done.
        """
        self._fraction = self._fraction if fraction is None else fraction
        if clock.now() - self._reported >= PROGRESS_INTERVAL:
            self._report()
        return self.stopped or self.remaining <= 0 or self.is_optimal

    def interrupt(self) -> None:
        """Stops the run as Ctrl-C does."""
        self.stopped = self.interrupted = True

    def stop_after(self, share: float) -> Stop:
        """Like :meth:`should_stop`, but also true once ``share`` of the time left now is used."""
        end = clock.now() + share * self.remaining
        return lambda: self.should_stop() or clock.now() >= end

    @contextmanager
    def sharing_time(self, share: float) -> Iterator[None]:
        """Brings the deadline forward for the block, which gets ``share`` of the time left."""
        deadline = self.deadline
        if self.is_timed:
            self.deadline -= (1 - share) * self.remaining
        try:
            yield
        finally:
            self.deadline = deadline

    def meanwhile(self, task: Callable[[], object]) -> None:
        """Runs ``task`` beside whatever follows, until :meth:`join`, or now if on one thread."""
        if self.threads == 1:
            task()
            return
        author, pool = self.author, ThreadPoolExecutor(1)

        def work() -> None:
            self._task.author = author
            with blame(author):
                task()

        self._tasks.append(pool.submit(work))
        pool.shutdown(wait=False)

    def join(self) -> None:
        """Waits for the tasks that run meanwhile."""
        while wait(self._tasks, PROGRESS_INTERVAL).not_done:
            self.should_stop()
        while self._tasks:
            self._tasks.pop().result()

    def offer(self, solution: Solution) -> Evaluation:
        """Evaluates a plan, and keeps it if it is feasible and the best so far."""
        before = clock.now()
        evaluation = evaluate(self.instance, solution)
        self._evaluation_seconds = clock.now() - before
        if self.accepts(solution, evaluation) and (
            self.evaluation is None or self._rank(evaluation) < self._rank(self.evaluation)
        ):
            self.best, self.evaluation = solution, evaluation
            self.history.append((clock.now() - self.started, evaluation.cost))
        return evaluation

    def accepts(self, solution: Solution, evaluation: Evaluation) -> bool:
        """Whether a plan keeps every rule of the instance and of this run."""
        if any(not self.allows_unserved or v.kind != "missing" for v in evaluation.violations):
            return False
        return self.best is None or self._locks(solution) == self._locks(self.best)

    def require_vehicles(self, count: int, cause: str) -> bool:
        """Records that ``cause`` takes ``count`` vehicles. Returns whether the run can go on."""
        self._claim(None, count)
        if count > (size := self.instance.fleet.count.sum()):
            self.refute(
                f"By {cause}, at least {count:,} vehicles are needed, and there are {size:,.0f}. "
                "Add vehicles, ease the limits, or give --allow-unserved."
            )
        return self.refutation is None or self.allows_unserved

    def show(self, plans: Callable[[], Iterable[Solution]]) -> None:
        """Now and then, puts the cost of work in progress into the progress and the history.

        Offering those plans would let the clock choose among equal ones.
        """
        if (before := clock.now()) < self._next_show:
            return
        found = [evaluate(self.instance, plan) for plan in plans()]
        for evaluation in found:
            if evaluation.feasible and (not self.history or evaluation.cost < self.history[-1][1]):
                self.history.append((before - self.started, evaluation.cost))
        pause = min((before - self.started) / 4, 1) + 100 * (clock.now() - before)
        self._next_show = clock.now() + pause * bool(found)

    def prove(self, lower_bound: float = 0.0, vehicles: int = 0) -> None:
        """Records what no plan for all jobs is below, in cost and in vehicles.

        If vehicles come first, the cost need hold only for plans with no more than the best has.
        """
        self._claim(float(lower_bound), vehicles)

    def refute(self, reason: str) -> None:
        """Records why provably no plan serves all jobs. That ends a run which needs one."""
        self.refutation = reason
        if not self.allows_unserved:
            self.stopped = True

    def contradiction(self) -> MfsolverError | None:
        """The error for a proof that the best plan shows to be false, if there is one."""
        if self.evaluation is None or self.num_left_out:
            return None
        if self.refutation is not None:
            return self.author.fault(f"took a feasible instance for infeasible: {self.refutation}")
        return self.proofs.contradiction(self.evaluation)

    def begin(self, stage: str, tentative: bool = False) -> None:
        """Ends the current stage, and starts one named after the method that is about to run.

        A ``tentative`` name gives way if its backend goes on to name its own stages.
        """
        if tentative or not self._is_tentative:
            self.end()
            self._stage_started = clock.now()
        self._stage, self._is_tentative = stage, tentative

    def end(self) -> None:
        """Ends the current stage, if there is one."""
        if self._stage:
            self.stages.append(Stage(self._stage, clock.now() - self._stage_started, self.cost))
            self._report()
            self._stage, self._is_tentative = "", False

    def _claim(self, cost: float | None, vehicles: int) -> None:
        author = getattr(self._task, "author", self.author)
        self.proofs.claims.append(Claim(author, cost, int(vehicles)))

    def _rank(self, evaluation: Evaluation) -> tuple[int, int, float]:
        vehicles = evaluation.num_vehicles * (self.instance.objective is Objective.VEHICLES)
        return -evaluation.num_jobs, vehicles, evaluation.cost

    def _locks(self, solution: Solution) -> set[tuple[int, ...]]:
        """Each locked job with its position, its route's first job and its row of the fleet."""
        if self.locked is None:
            return set()
        jobs, offsets = solution.to_jobs(self.instance)
        route = segment_of(offsets)
        columns = [jobs, np.arange(len(jobs)) - offsets[route], jobs[offsets[route]]]
        table = np.column_stack([*columns, solution.vehicle_types[route]])[self.locked[jobs]]
        return set(map(tuple, table.tolist()))

    def _report(self) -> None:
        if self._progress is None or threading.get_ident() != self._thread:
            return
        self._reported = clock.now()
        seconds = self._reported - self.started
        fraction = min(seconds / self._time_limit if self._time_limit else self._fraction, 1.0)
        cost = self.history[-1][1] if self.history else None
        progress = Progress(self._stage, seconds, fraction, cost, self.lower_bound)
        try:
            self.stopped = bool(self._progress(progress)) or self.stopped
        except Exception as error:  # It must not be taken for the fault of the backend it passes.
            self.stopped, self.callback_error, self._progress = True, error, None
