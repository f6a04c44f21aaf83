"""What a method sees of one call to ``solve``. The state is in the parts that it joins."""

import math
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager

import numpy as np

from mfsolver.evaluation import Evaluation, evaluate
from mfsolver.model import Instance, Solution
from mfsolver.model.arrays import Bools
from mfsolver.runtime import clock
from mfsolver.runtime.budget import Budget
from mfsolver.runtime.crew import Crew
from mfsolver.runtime.incumbent import Incumbent
from mfsolver.runtime.progress import Journal, ProgressCallback, Reporter
from mfsolver.runtime.proofs import Claim, Proofs
from mfsolver.runtime.stopping import Deadline, Stop, StopReason

_LAST_EVALUATIONS = 2  # Of the last plan: by the method that made it, and by the run.
_FIXED_LANES = 2


class Run:
    """What backends, searches and postprocessors get beside the instance.

    Attributes
    ----------
    seed, effort, threads, prefer
        As given to ``solve``.
    rng
        The run's random numbers.
    allows_unserved
        Whether a plan may leave jobs out. One that serves more is always better.
    has_initial
        Whether the first plan is the user's.
    locked
        Which jobs must keep their vehicle and position in that plan, or ``None``.
    """

    def __init__(
        self,
        instance: Instance,
        time_limit: float | None = None,
        effort: float = 1.0,
        seed: int = 0,
        threads: int = 1,
        progress: ProgressCallback | None = None,
        started: float | None = None,
        prefer: str | None = None,
        *,
        allows_unserved: bool = False,
        has_initial: bool = False,
        locked: Bools | None = None,
    ) -> None:
        self.instance = instance
        self.seed, self.effort, self.threads, self.prefer = seed, effort, threads, prefer
        self.allows_unserved, self.has_initial, self.locked = allows_unserved, has_initial, locked
        self.rng = np.random.default_rng(seed)
        self.deadline = Deadline(time_limit, started)
        self.incumbent = Incumbent(instance, allows_unserved, locked)
        self.proofs = Proofs(instance)
        self.journal = Journal(self.deadline)
        self.reporter = Reporter(progress, self.deadline, self.journal)
        self.crew = Crew()
        self._stopped_by: StopReason | None = None

    # Time and work

    @property
    def is_timed(self) -> bool:
        """Whether there is a time limit. Without one, work must not depend on the clock."""
        return self.deadline.limit is not None

    @property
    def remaining(self) -> float:
        """Seconds left to search, keeping enough back to check a last plan."""
        return self.deadline.remaining

    @property
    def lanes(self) -> int:
        """Into how many parts to split work. Fixed work must not depend on the machine."""
        return self.threads if self.is_timed else _FIXED_LANES

    def budget(
        self, steps: float, share: float = 1.0, seconds_per_step: float | None = None
    ) -> Budget:
        """``share`` of the time left or, without a time limit, ``steps`` times the effort.

        Under a limit, the budget's steps are those that fit at about ``seconds_per_step``.
        """
        if not self.is_timed:
            return Budget(math.inf, self.effort * steps)
        seconds = share * self.remaining
        return Budget(seconds, seconds / seconds_per_step if seconds_per_step else math.inf)

    def sharing_time(self, share: float) -> AbstractContextManager[None]:
        """Brings the deadline forward for the block, which gets ``share`` of the time left."""
        return self.deadline.sharing(share)

    def meanwhile(self, task: Callable[[], object]) -> None:
        """Runs ``task`` beside whatever follows, until :meth:`join`, or now if on one thread."""
        if self.threads == 1:
            task()
        else:
            self.crew.start(task)

    def join(self) -> None:
        """Waits for the tasks that run meanwhile."""
        self.crew.join(self.should_stop)

    # Stopping

    @property
    def stop_reason(self) -> StopReason | None:
        """Why the method at work should wrap up now, if it should."""
        if self._stopped_by is not None:
            return self._stopped_by
        if self.is_optimal:
            return StopReason.OPTIMAL
        if self.remaining <= 0:
            return StopReason.TIME_LIMIT
        return None

    @property
    def stopped(self) -> bool:
        """Whether :meth:`stop` was called. A time limit or an optimal plan does not count."""
        return self._stopped_by is not None

    def stop(self, reason: StopReason) -> None:
        """Ends the run. The first reason stands, except that an interrupt is never hidden."""
        if self._stopped_by is None or reason is StopReason.INTERRUPT:
            self._stopped_by = reason

    def should_stop(self, fraction: float | None = None) -> bool:
        """Whether to wrap up. Call it often: it also drives the progress callback.

        ``fraction`` says how much of a fixed budget of work is done.
        """
        if fraction is not None:
            self.reporter.note_work(fraction)
        if self.reporter.is_due:
            self._report()
        return self.stop_reason is not None

    def stop_after(self, share: float) -> Stop:
        """Like :meth:`should_stop`, but also true once ``share`` of the time left now is used."""
        end = clock.now() + share * self.remaining
        return lambda: self.should_stop() or clock.now() >= end

    # Plans

    @property
    def best(self) -> Solution | None:
        """The best feasible plan that was offered."""
        return self.incumbent.plan

    @property
    def evaluation(self) -> Evaluation | None:
        """The figures of the best plan."""
        return self.incumbent.evaluation

    @property
    def cost(self) -> float | None:
        return self.evaluation.cost if self.evaluation else None

    @property
    def num_left_out(self) -> int:
        """The jobs that the best plan does not serve."""
        return self.incumbent.num_left_out

    @property
    def may_serve_more(self) -> bool:
        """Whether the best plan leaves jobs out, although no proof says that it must."""
        return self.num_left_out > 0 and self.proofs.refutation is None

    @property
    def draft(self) -> Solution | None:
        """Routes for all jobs that the fleet is too tight for, which a search may mend."""
        return self.incumbent.draft

    def offer(self, solution: Solution) -> Evaluation:
        """Evaluates a plan, and keeps it if it is feasible and the best so far."""
        before = clock.now()
        evaluation = evaluate(self.instance, solution)
        self.deadline.keep_back(_LAST_EVALUATIONS * (clock.now() - before))
        if self.accepts(solution, evaluation) and self.incumbent.is_beaten_by(evaluation):
            self.incumbent.keep(solution, evaluation)
            self.journal.note(evaluation.cost)
        return evaluation

    def accepts(self, solution: Solution, evaluation: Evaluation) -> bool:
        """Whether a plan keeps every rule of the instance and of this run."""
        return self.incumbent.accepts(solution, evaluation)

    # Proofs

    @property
    def lower_bound(self) -> float | None:
        """The best proven bound on the cost."""
        return self.proofs.lower_bound

    @property
    def min_vehicles(self) -> int:
        """The most vehicles that a plan for all jobs is proven to need."""
        return self.proofs.min_vehicles

    @property
    def is_optimal(self) -> bool:
        """Whether the best plan meets the lower bound, to a millionth of what can be chosen."""
        if self.evaluation is None or self.num_left_out:
            return False
        return self.proofs.show_optimal(self.evaluation)

    def prove(self, lower_bound: float = 0.0, vehicles: int = 0) -> None:
        """Records what no plan for all jobs is below, in cost and in vehicles.

        If vehicles come first, the cost need hold only for plans with no more than the best has.
        """
        self.proofs.add(Claim(self.crew.author, float(lower_bound), int(vehicles)))

    def refute(self, reason: str) -> None:
        """Records why provably no plan serves all jobs. That ends a run which needs one."""
        self.proofs.add(Claim(self.crew.author, refutation=reason))
        if not self.allows_unserved:
            self.stop(StopReason.INFEASIBLE)

    def require_vehicles(self, count: int, cause: str) -> bool:
        """Records that ``cause`` takes ``count`` vehicles. Returns whether the run can go on."""
        self.proofs.add(Claim(self.crew.author, vehicles=int(count)))
        if count > (size := self.instance.fleet.count.sum()):
            self.refute(
                f"By {cause}, at least {count:,} vehicles are needed, and there are {size:,.0f}. "
                "Add vehicles, ease the limits, or give --allow-unserved."
            )
        return self.proofs.refutation is None or self.allows_unserved

    # Progress

    def begin(self, stage: str, tentative: bool = False) -> None:
        """Ends the current stage, and starts one named after the method that is about to run.

        A ``tentative`` name gives way if its backend goes on to name its own stages.
        """
        if tentative or not self.journal.is_tentative:
            self.end()
        self.journal.name_stage(stage, tentative)

    def end(self) -> None:
        """Ends the current stage, if there is one."""
        if self.journal.stage:
            self._report()
            self.journal.end_stage(self.cost)

    def show(self, plans: Callable[[], Iterable[Solution]]) -> None:
        """Now and then, puts the cost of work in progress into the progress and the history.

        Offering those plans would let the clock choose among equal ones.
        """

        def costs() -> list[float]:
            evaluations = (evaluate(self.instance, plan) for plan in plans())
            return [evaluation.cost for evaluation in evaluations if evaluation.feasible]

        self.journal.peek(costs)

    def _report(self) -> None:
        if self.reporter.report(self.lower_bound):
            self.stop(StopReason.CALLBACK)
