"""``--postprocess balance``: shortens the longest routes, for at most 2% more cost in all."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import mfsolver
from mfsolver import Instance, Run, Solution

# Rules of thumb.
_TRIES = 30  # Exchanges that the evaluator may refuse in a row.
_LEAST_GAIN = 1e-3  # Of the longest route's length. Less is not worth a step.


@dataclass(frozen=True)
class Balance:
    """Exchanges the end of the longest route with that of another, cheapest exchange first.

    ``extra`` is the most that the cost may grow, as a share. ``max_steps`` bounds the work.
    """

    extra: float = 0.02
    max_steps: int = 300
    name: str = "balance"

    def __call__(self, instance: Instance, solution: Solution, run: Run) -> Solution:
        if solution.num_routes < 2:
            return solution
        max_cost = (1 + self.extra) * mfsolver.evaluate(instance, solution).cost
        for _ in range(self.max_steps):
            more_even = _more_even(instance, solution, run, max_cost)
            if more_even is None or run.stopped:
                break
            solution = more_even
        return solution


def _more_even(instance: Instance, plan: Solution, run: Run, max_cost: float) -> Solution | None:
    """The first exchange that keeps every rule. Times are left to the evaluator."""
    for candidate in itertools.islice(_exchanges(instance, plan, run.locked), _TRIES):
        evaluation = mfsolver.evaluate(instance, candidate)
        if run.accepts(candidate, evaluation) and evaluation.cost <= max_cost:
            return candidate
    return None


class _Sides(NamedTuple):
    """For each link, a sum over the rest of its route on either side."""

    before: np.ndarray
    after: np.ndarray


class _Links:
    """Where a plan can be cut: one link before each stop, and one after each route's last.

    Attributes
    ----------
    route
        Of each link.
    route_lengths
        For each route.
    """

    def __init__(self, instance: Instance, plan: Solution) -> None:
        self._metric, self._plan = instance.metric, plan
        fleet, places = instance.fleet, instance.jobs.places.ravel()[plan.stops]
        self.route = np.repeat(np.arange(plan.num_routes), np.diff(plan.offsets) + 1)
        self._next_stop = np.arange(len(self.route)) - self.route  # Its position in `plan.stops`.
        self._tails = np.insert(places, plan.offsets[:-1], fleet.start[plan.vehicle_types])
        self._heads = np.insert(places, plan.offsets[1:], fleet.end[plan.vehicle_types])

        lengths = self._lengths(self._tails, self._heads)
        self.route_lengths = np.bincount(self.route, lengths)
        earlier_routes = np.cumsum(self.route_lengths) - self.route_lengths
        before = np.cumsum(lengths) - lengths - earlier_routes[self.route]
        self._distance = _Sides(before, self.route_lengths[self.route] - before - lengths)

    def sums(self, amounts: np.ndarray) -> _Sides:
        """Of an amount for each of the plan's stops."""
        total, offsets = np.append(0, np.cumsum(amounts)), self._plan.offsets
        here = total[self._next_stop]
        return _Sides(here - total[offsets[self.route]], total[offsets[self.route + 1]] - here)

    def joined_length(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Of a route that drives up to the link ``first``, and goes on after ``second``."""
        bridge = self._lengths(self._tails[first], self._heads[second])
        return self._distance.before[first] + bridge + self._distance.after[second]

    def exchanged(self, link: int, other_link: int) -> Solution:
        """The plan in which two routes have each other's stops after those links."""
        plan, route, other_route = self._plan, self.route[link], self.route[other_link]
        routes = np.split(plan.stops, plan.offsets[1:-1])
        start, end = np.split(routes[route], [self._next_stop[link] - plan.offsets[route]])
        other_start, other_end = np.split(
            routes[other_route], [self._next_stop[other_link] - plan.offsets[other_route]]
        )
        routes[route] = np.append(start, other_end)
        routes[other_route] = np.append(other_start, end)
        offsets = np.cumsum([0, *map(len, routes)])
        return Solution(np.concatenate(routes), offsets, plan.vehicle_types)

    def _lengths(self, tails: np.ndarray, heads: np.ndarray) -> np.ndarray:
        return np.where(heads == mfsolver.OPEN, 0, self._metric.pairs(tails, heads))


def _exchanges(instance: Instance, plan: Solution, locked: np.ndarray | None) -> Iterator[Solution]:
    """Plans in which the longest route and one other are both shorter than the longest was."""
    links = _Links(instance, plan)
    longest = links.route_lengths.argmax()
    length = links.route_lengths[longest]
    ends = instance.fleet.end[plan.vehicle_types]
    can_cut = _can_cut(instance, plan, links, locked) & (ends[links.route] == ends[longest])
    # A column of the longest route's links and a row of the others'. What follows is by pair.
    ours = np.flatnonzero(can_cut & (links.route == longest))[:, None]
    theirs = np.flatnonzero(can_cut & (links.route != longest))[None]

    our_length, their_length = links.joined_length(ours, theirs), links.joined_length(theirs, ours)
    gain = length - np.maximum(our_length, their_length)
    added = our_length + their_length - length - links.route_lengths[links.route[theirs]]
    works = gain > _LEAST_GAIN * length
    works &= _fits(instance, plan, links, ours, theirs) & _fits(instance, plan, links, theirs, ours)
    cheapest_first = np.argsort(added[works] / gain[works])
    for row, column in np.argwhere(works)[cheapest_first]:
        yield links.exchanged(ours[row, 0], theirs[0, column])


def _can_cut(
    instance: Instance, plan: Solution, links: _Links, locked: np.ndarray | None
) -> np.ndarray:
    """For each link, whether no trip is under way on it, and no locked job comes after it."""
    job, step = np.divmod(plan.stops, instance.jobs.stops_per_job)
    can_cut = np.ones(len(links.route), bool)
    if isinstance(instance.jobs, mfsolver.Shipments):
        can_cut &= links.sums(np.where(step == 0, 1, -1)).before == 0
    if locked is not None:
        can_cut &= links.sums(locked[job]).after == 0
    return can_cut


def _fits(
    instance: Instance, plan: Solution, links: _Links, first: np.ndarray, second: np.ndarray
) -> np.ndarray:
    """Whether the vehicle of the link ``first`` has room for the jobs after ``second``."""
    jobs, fleet = instance.jobs, instance.fleet
    rows = plan.vehicle_types[links.route[first]]
    stops = links.sums(np.ones(len(plan.stops)))
    fits = stops.before[first] + stops.after[second] <= fleet.max_jobs[rows] * jobs.stops_per_job
    if isinstance(jobs, mfsolver.Deliveries):  # All of their load is on board from the start.
        load = links.sums(jobs.load[plan.stops])
        fits &= load.before[first] + load.after[second] <= fleet.capacity[rows]
    return fits


@mfsolver.hookimpl
def mfsolver_postprocessors() -> dict[str, Balance]:
    return {"balance": Balance()}
