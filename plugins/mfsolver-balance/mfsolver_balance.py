"""``--postprocess balance``: shortens the longest routes, for at most 2% more cost in all."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import mfsolver
from mfsolver import Instance, Run, Solution

_TRIES = 30  # Exchanges that the evaluator may refuse in a row.


@dataclass(frozen=True)
class Balance:
    """Exchanges the end of the longest route with that of another, cheapest exchange first.

    ``extra`` is the most that the cost may grow, as a share. ``max_steps`` bounds the work.
    """

    extra: float = 0.02
    max_steps: int = 300
    name: str = "balance"

    def __call__(self, instance: Instance, solution: Solution, run: Run) -> Solution:
        budget = (1 + self.extra) * mfsolver.evaluate(instance, solution).cost
        for _ in range(self.max_steps if solution.num_routes > 1 else 0):
            for candidate in itertools.islice(_exchanges(instance, solution, run.locked), _TRIES):
                verdict = mfsolver.evaluate(instance, candidate)
                if run.accepts(candidate, verdict) and verdict.cost <= budget and not run.stopped:
                    solution = candidate
                    break
            else:
                break
        return solution


def _exchanges(instance: Instance, plan: Solution, locked: np.ndarray | None) -> Iterator[Solution]:
    """Plans in which the longest route and one other are both shorter than the longest was."""
    jobs, fleet, types, pairs = (
        instance.jobs,
        instance.fleet,
        plan.vehicle_types,
        instance.metric.pairs,
    )
    # One link before each stop, and one after each route's last.
    route = np.repeat(np.arange(plan.num_routes), np.diff(plan.offsets) + 1)
    cut, places = np.arange(len(route)) - route, jobs.places.ravel()[plan.stops]
    tails = np.insert(places, plan.offsets[:-1], fleet.start[types])
    heads = np.insert(places, plan.offsets[1:], fleet.end[types])

    def length(tails: np.ndarray, heads: np.ndarray) -> np.ndarray:
        return np.where(heads == mfsolver.OPEN, 0, pairs(tails, heads))

    def halves(amounts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The sums of the stops' amounts before and after each link, within its route."""
        total = np.append(0, np.cumsum(amounts))
        return total[cut] - total[plan.offsets[route]], total[plan.offsets[route + 1]] - total[cut]

    links = length(tails, heads)
    totals = np.bincount(route, links)
    before = np.cumsum(links) - links - (np.cumsum(totals) - totals)[route]
    after, longest = totals[route] - before - links, totals.argmax()
    width, job = jobs.stops_per_job, plan.stops // jobs.stops_per_job
    is_empty = halves((1 - 2 * (plan.stops % 2)) * (width - 1))[0] == 0
    if locked is not None:
        is_empty &= halves(locked[job])[1] == 0
    ends = fleet.end[types]
    a = np.flatnonzero(is_empty & (route == longest))[:, None]
    b = np.flatnonzero(is_empty & (route != longest) & (ends[route] == ends[longest]))[None]
    first = before[a] + length(tails[a], heads[b]) + after[b]
    second = before[b] + length(tails[b], heads[a]) + after[a]
    gain = totals[longest] - np.maximum(first, second)
    works = gain > 1e-3 * totals[longest]
    limits = [
        (np.ones(len(job)), fleet.max_jobs * width),
        (jobs.load[job] * (2 - width), fleet.capacity),
    ]
    for amounts, limit in limits:
        past, future = halves(amounts)
        works &= past[a] + future[b] <= limit[types[longest]]
        works &= past[b] + future[a] <= limit[types[route[b]]]
    added = first + second - totals[longest] - totals[route[b]]
    order = np.argsort(added[works] / gain[works])
    for i, j in np.argwhere(works)[order]:
        routes = np.split(plan.stops, plan.offsets[1:-1])
        (one, other), links = route[[a[i, 0], b[0, j]]], [a[i, 0], b[0, j]]
        x, y = cut[links] - plan.offsets[[one, other]]
        routes[one], routes[other] = (
            np.append(routes[one][:x], routes[other][y:]),
            np.append(routes[other][:y], routes[one][x:]),
        )
        yield Solution(np.concatenate(routes), np.cumsum([0, *map(len, routes)]), types)


@mfsolver.hookimpl
def mfsolver_postprocessors() -> dict[str, Balance]:
    return {"balance": Balance()}
