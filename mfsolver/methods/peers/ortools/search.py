"""OR-Tools' guided local search. A step of its budget is one solution, better or worse."""

import math
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from ortools.constraint_solver import pywrapcp, routing_enums_pb2

from mfsolver.methods.peers.integer.model import IntegerModel
from mfsolver.methods.peers.ortools.model import OrtoolsModel
from mfsolver.model import Instance, Solution
from mfsolver.runtime.budget import Budget
from mfsolver.runtime.stopping import Stop

PlanReader: TypeAlias = Callable[[], Solution]
"""Reads the plan that the search holds at this moment, which takes a loop in Python."""

_Strategy = routing_enums_pb2.FirstSolutionStrategy
_PARALLEL_NODES = 1500  # With more, parallel insertion overruns any time limit, by gigabytes too.

# A heuristic that fails backtracks without end, so each gets only so long. These are rules of
# thumb. A small instance has time to try three of them, and a large one only for one.
_LEAST_PATIENCE = 1.0  # Seconds,
_PAIRS_A_SECOND = 2e4  # and one more for this many pairs of nodes.
_MANY_NODES = 500
_FIRST_PLAN_SHARE, _FIRST_PLAN_SHARE_FOR_MANY = 0.3, 0.9  # At most, of the time left.

_POLLS_PER_LOOK = 500  # At the stop. That is about a millisecond.
# A search that polls this often without a move has none: 400 nodes took up to 2 for each pair.
_STALL_POLLS, _STALL_POLLS_PER_PAIR = 20_000, 100

_NO_LIMIT = 1e6  # Seconds. OR-Tools warns on stderr if it has none.


@dataclass(frozen=True)
class Supervision:
    """How the caller follows a search.

    Attributes
    ----------
    stop
        Asked after each move.
    on_better_plan
        Hears of each one, and is given the means to read it.
    is_close
        Whether ``stop`` is asked between moves too, and a search that stalls is ended. That takes
        a seventh of its speed.
    """

    stop: Stop
    on_better_plan: Callable[[PlanReader], object]
    is_close: bool


class _Attempt(NamedTuple):
    """One way to a first plan: to be given ``start``, or else to build one by ``strategy``."""

    strategy: int
    start: Solution | None = None
    has_optional_jobs: bool = False


def guided_local_search(
    instance: Instance, start: Solution | None, budget: Budget, supervision: Supervision
) -> Solution | None:
    """The best plan found from ``start``, or from the first heuristic that finds one."""
    integers = IntegerModel(instance)
    for attempt in _attempts(integers, start):
        if supervision.stop():
            return None
        plan = _search(integers, attempt, budget, supervision)
        if plan is not None:
            return plan
    return None


def _attempts(integers: IntegerModel, start: Solution | None) -> list[_Attempt]:
    """In the order in which they are tried."""
    if start is not None:
        lacks_jobs = len(start.stops) < integers.instance.jobs.places.size
        return [_Attempt(_Strategy.PATH_CHEAPEST_ARC, start, has_optional_jobs=lacks_jobs)]
    by_arc = _Attempt(_Strategy.PATH_CHEAPEST_ARC)
    in_turn = _Attempt(_Strategy.LOCAL_CHEAPEST_INSERTION)
    if integers.size > _PARALLEL_NODES:
        return [by_arc, in_turn]
    in_parallel = _Attempt(_Strategy.PARALLEL_CHEAPEST_INSERTION)
    as_many_as_fit = in_parallel._replace(has_optional_jobs=True)
    if integers.per_job == 2 or integers.durations is not None:  # Arcs do not look ahead to these.
        return [in_parallel, by_arc, in_turn, as_many_as_fit]
    return [by_arc, in_parallel, in_turn, as_many_as_fit]


def _search(
    integers: IntegerModel, attempt: _Attempt, budget: Budget, supervision: Supervision
) -> Solution | None:
    model = OrtoolsModel(integers, attempt.start, attempt.has_optional_jobs)
    monitor = _Monitor(model, supervision)
    settings = _settings(attempt, budget, integers.size)
    model.routing.CloseModelWithParameters(settings)
    if attempt.start is None:
        first = _first_assignment(model, settings, budget)
    else:
        first = model.to_peer(attempt.start)
    monitor.raise_any_error()
    if first is None:
        return None

    plan = model.from_peer(first.Value)  # The search below reuses the assignment.
    if supervision.stop():
        return plan
    _limit_time(settings, budget.seconds_left)
    monitor.note_move()
    best = model.routing.SolveFromAssignmentWithParameters(first, settings)
    monitor.raise_any_error()
    return plan if best is None else model.from_peer(best.Value)


def _settings(attempt: _Attempt, budget: Budget, num_nodes: int) -> Any:
    settings = pywrapcp.DefaultRoutingSearchParameters()
    settings.first_solution_strategy = attempt.strategy
    heuristics = routing_enums_pb2.LocalSearchMetaheuristic
    settings.local_search_metaheuristic = heuristics.GUIDED_LOCAL_SEARCH
    _limit_time(settings, budget.seconds_left)
    if math.isfinite(budget.steps):  # One more for each node lets the first descent get far.
        settings.solution_limit = math.ceil(budget.steps + num_nodes)
    return settings


def _first_assignment(
    model: OrtoolsModel, settings: Any, budget: Budget
) -> pywrapcp.Assignment | None:
    size = model.integers.size
    share = _FIRST_PLAN_SHARE_FOR_MANY if size > _MANY_NODES else _FIRST_PLAN_SHARE
    patience = _LEAST_PATIENCE + size**2 / _PAIRS_A_SECOND
    once = pywrapcp.DefaultRoutingSearchParameters()
    once.CopyFrom(settings)
    once.solution_limit = 1
    _limit_time(once, min(patience, share * budget.seconds_left))
    return model.routing.SolveWithParameters(once)


def _limit_time(settings: Any, seconds: float) -> None:
    milliseconds = int(1000 * min(seconds, _NO_LIMIT))
    settings.time_limit.FromMilliseconds(max(milliseconds, 1))


class _Monitor:
    """The callbacks by which a model's searches are supervised, for as long as this object lives.

    OR-Tools swallows whatever a callback raises, and calls the result optimal. So an error ends
    the search, and is kept for :meth:`raise_any_error`.
    """

    def __init__(self, model: OrtoolsModel, supervision: Supervision) -> None:
        self._model, self._supervision = model, supervision
        self._error: BaseException | None = None
        self._least_cost = math.inf
        self._idle_polls = 0
        self._stall_polls = _STALL_POLLS + _STALL_POLLS_PER_PAIR * model.integers.size**2
        # Python cannot see a cycle through OR-Tools, and would never free the model.
        monitor, routing = weakref.proxy(self), model.routing
        routing.AddAtSolutionCallback(lambda: monitor._guarded(monitor._on_solution))
        if supervision.is_close:
            routing.AddSearchMonitor(routing.solver().CustomLimit(lambda: monitor._on_poll()))

    def note_move(self) -> None:
        self._idle_polls = 0

    def raise_any_error(self) -> None:
        if self._error is not None:
            raise self._error

    def _on_solution(self) -> None:
        self.note_move()
        cost = self._model.routing.CostVar().Min()
        if cost < self._least_cost:
            self._least_cost = cost
            self._supervision.on_better_plan(self._current_plan)
        if self._supervision.stop():
            self._model.routing.CancelSearch()

    def _on_poll(self) -> bool:
        """Whether to stop. Only its own limits would otherwise end a search that has no move."""
        self._idle_polls += 1
        if self._idle_polls % _POLLS_PER_LOOK:
            return False
        if self._idle_polls > self._stall_polls:
            return True
        return bool(self._guarded(self._supervision.stop)) or self._error is not None

    def _current_plan(self) -> Solution:
        return self._model.from_peer(lambda variable: variable.Value())

    def _guarded(self, callback: Callable[[], object]) -> object:
        try:
            return callback()
        except BaseException as error:
            self._error = error
            self._model.routing.CancelSearch()
            return None
