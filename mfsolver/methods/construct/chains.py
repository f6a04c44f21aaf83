"""Routes as chains of jobs, which can be joined end to end and checked in constant time.

Distances and times are in the instance's own units, as its metric gave them.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import from_dtype, types

from mfsolver.kernels.jit import inlined, kernel, named, reads, writes
from mfsolver.kernels.spans import Span, follow
from mfsolver.model.arrays import Bools, Floats, Ints
from mfsolver.model.route_limits import Usage

BEFORE, AFTER = 0, 1  # The two sides of a job.
FREE = -1  # A side with no job on it.

FIGURES = np.dtype(
    [
        # Of a whole chain, without its depot legs. They are current only at its two ends.
        ("jobs", "f8"),
        ("load", "f8"),
        ("length", "f8"),
        ("duration", "f8"),
        ("earliest", "f8"),
        ("latest", "f8"),
        # The job's own legs from the start and to the end, which never change.
        ("way_out", "f8"),
        ("way_home", "f8"),
        ("time_out", "f8"),
        ("time_home", "f8"),
    ]
)


class Chains(NamedTuple):
    """Every job is in one chain, and every chain of several jobs keeps the vehicle's limits.

    Attributes
    ----------
    figures
        (jobs,) of :data:`FIGURES`.
    neighbours
        (jobs, 2) the job on each side, or :data:`FREE`.
    other_end
        (jobs,) for a job at one end of its chain, the job at the other.
    can_turn
        Whether a chain costs the same backwards. A job's two sides are then alike.
    """

    figures: np.ndarray
    neighbours: Ints
    other_end: Ints
    can_turn: bool

    @classmethod
    def apart(cls, figures: np.ndarray, can_turn: bool) -> "Chains":
        """Each job in a chain of its own."""
        return cls(figures, np.full((len(figures), 2), FREE), np.arange(len(figures)), can_turn)

    def open_at(self, side: int) -> Ints:
        """The jobs that can take a neighbour on that side, if need be by turning their chain."""
        is_free = self.neighbours == FREE
        return np.flatnonzero(is_free.any(axis=1) if self.can_turn else is_free[:, side])

    def routes(self) -> list[Ints]:
        """The jobs of each chain, in order."""
        order, begins_chain = _walk(self.neighbours, self.can_turn)
        return np.split(order, np.flatnonzero(begins_chain)[1:])


class Joins(NamedTuple):
    """Links to try, best first. A link ``pays`` if it costs no more than the legs that it saves."""

    tails: Ints
    heads: Ints
    lengths: Floats
    times: Floats
    pays: Bools


class RouteAllowance(NamedTuple):
    """The ``most`` that one vehicle may use, and its shift."""

    most: Usage
    earliest: float
    latest: float


_CHAINS = named(
    Chains,
    figures=writes(from_dtype(FIGURES)),
    neighbours=writes(types.i8, 2),
    other_end=writes(types.i8),
    can_turn=types.b1,
)
_JOINS = named(
    Joins,
    tails=reads(types.i8),
    heads=reads(types.i8),
    lengths=reads(types.f8),
    times=reads(types.f8),
    pays=reads(types.b1),
)
_USAGE = named(Usage, **dict.fromkeys(Usage._fields, types.f8))
_ALLOWANCE = named(RouteAllowance, most=_USAGE, earliest=types.f8, latest=types.f8)


class _Stretch(NamedTuple):
    """The figures of a chain that may come to be."""

    jobs: float
    load: float
    length: float
    span: Span


@inlined
def _joined(tail: Any, head: Any, length: float, time: float) -> _Stretch:
    """One chain followed by another, from the figures at the two ends that meet."""
    span = follow(
        (tail.duration, tail.earliest, tail.latest),
        time,
        (head.duration, head.earliest, head.latest),
    )
    return _Stretch(
        tail.jobs + head.jobs, tail.load + head.load, tail.length + length + head.length, span
    )


@inlined
def _fits(stretch: _Stretch, first: Any, last: Any, vehicle: RouteAllowance) -> bool:
    """Whether the vehicle can do the stretch, with the depot legs of its first and last jobs."""
    duration, earliest, latest = stretch.span
    begin = max(earliest, vehicle.earliest + first.time_out)
    to_end = duration + last.time_home
    return bool(
        stretch.jobs <= vehicle.most.jobs
        and stretch.load <= vehicle.most.load
        and first.way_out + stretch.length + last.way_home <= vehicle.most.distance
        and first.time_out + to_end <= vehicle.most.duration
        and begin <= latest
        and begin + to_end <= vehicle.latest
    )


@inlined
def _store(end: Any, stretch: _Stretch) -> None:
    end.jobs, end.load, end.length = stretch.jobs, stretch.load, stretch.length
    end.duration, end.earliest, end.latest = stretch.span


@kernel(_CHAINS, _JOINS, _ALLOWANCE, types.i8)
def join_chains(chains: Chains, joins: Joins, vehicle: RouteAllowance, num_needed: int) -> int:
    """Makes each join that is still open, pays and fits, and returns how many it made.

    The first ``num_needed`` of them need not pay.
    """
    figures, neighbours, other_end, can_turn = chains
    num_made = 0
    for join in range(len(joins.tails)):
        tail, head = joins.tails[join], joins.heads[join]
        tail_side = BEFORE if can_turn and neighbours[tail, AFTER] != FREE else AFTER
        head_side = AFTER if can_turn and neighbours[head, BEFORE] != FREE else BEFORE
        if neighbours[tail, tail_side] != FREE or neighbours[head, head_side] != FREE:
            continue
        if tail == head or other_end[tail] == head:  # It would close a cycle.
            continue
        if not joins.pays[join] and num_made >= num_needed:
            continue
        first, last = other_end[tail], other_end[head]
        stretch = _joined(figures[tail], figures[head], joins.lengths[join], joins.times[join])
        if _fits(stretch, figures[first], figures[last], vehicle):
            neighbours[tail, tail_side], neighbours[head, head_side] = head, tail
            other_end[first], other_end[last] = last, first
            _store(figures[first], stretch)
            _store(figures[last], stretch)
            num_made += 1
    return num_made


@kernel(reads(types.i8, 2), types.b1)
def _walk(neighbours: Ints, can_turn: bool) -> tuple[Ints, Bools]:
    """The jobs chain by chain, and whether each position begins one."""
    order = np.empty(len(neighbours), np.int64)
    begins_chain = np.zeros(len(neighbours), np.bool_)
    is_seen = np.zeros(len(neighbours), np.bool_)
    position = 0
    for first in range(len(neighbours)):
        is_end = neighbours[first, BEFORE] == FREE or (
            can_turn and neighbours[first, AFTER] == FREE
        )
        if is_seen[first] or not is_end:
            continue
        begins_chain[position] = True
        previous, job = FREE, first
        while job != FREE:
            order[position] = job
            is_seen[job] = True
            position += 1
            onward = AFTER if neighbours[job, BEFORE] == previous else BEFORE
            previous, job = job, neighbours[job, onward]
    return order, begins_chain
