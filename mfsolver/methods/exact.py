"""Proven optima of small instances, by dynamic programming over sets of jobs.

First the shortest way to do each set of jobs with one vehicle, then the best split of all jobs.
A *state* has one ternary digit for each job: 2 while it waits, 1 on board, and 0 otherwise.
"""

import math
from typing import NamedTuple

import numpy as np

from mfsolver.model import OPEN, Deliveries, Instance, Objective, Solution
from mfsolver.model.arrays import Floats, Ints, Row, offsets_of
from mfsolver.model.tolerance import exceeds
from mfsolver.runtime.run import Run
from mfsolver.runtime.stopping import Stop

MAX_JOBS = 14


def seconds_needed(instance: Instance) -> float:
    """A rough estimate."""
    count, fleet = min(instance.num_jobs, 40), instance.fleet
    lightest = np.cumsum(np.sort(instance.jobs.load)[:count])
    most = 1 if isinstance(instance.jobs, Deliveries) else (lightest <= fleet.capacity.max()).sum()
    states = sum(math.comb(count, held) * 2.0 ** (count - held) for held in range(most + 1))
    tables = np.unique([fleet.end, fleet.capacity], axis=1).shape[1]
    vehicles = np.minimum(fleet.count, count).sum()
    return 1e-8 * tables * states * count**2 + 2e-8 * 3.0**count * (count / 2 + vehicles)


def prove_optimum(run: Run) -> None:
    """Offers the best plan and proves it so. If the run stops first, it does neither."""
    instance = run.instance
    try:
        verdict = run.offer(optimal_plan(instance, run.should_stop))
    except Stopped:
        return
    if verdict.num_jobs < instance.num_jobs:
        run.refute(
            f"Every way to split and order the jobs breaks a limit: at most {verdict.num_jobs} "
            f"of the {instance.num_jobs} can be served. Add vehicles, or give --allow-unserved."
        )
    else:
        run.prove(verdict.cost, vehicles=verdict.rank(instance.objective).vehicles)


class Stopped(Exception):
    """The caller's ``stop`` said so, before there was a plan."""


def optimal_plan(instance: Instance, stop: Stop) -> Solution:
    """The best plan among those that serve the most jobs."""
    fleet, count = instance.fleet, instance.num_jobs
    waiting = carried = np.zeros(1, np.int32)  # Of each state, as bits.
    for job in range(count):
        waiting = np.concatenate([waiting, waiting, waiting + (1 << job)])
        carried = np.concatenate([carried, carried + (1 << job), carried])
    tables: dict[tuple, _Routes] = {}
    sets = np.arange(2**count)
    best, vehicles = _Best(np.where(sets, np.inf, 0), np.zeros(len(sets), np.int8)), []
    for row in np.repeat(np.arange(fleet.num_types), np.minimum(fleet.count, count).astype(int)):
        if stop():
            raise Stopped
        if (key := (fleet.end[row], fleet.capacity[row])) not in tables:
            tables[key] = _Routes(instance, row, waiting, carried, stop)
        costs = tables[key].costs(row)
        vehicles.append((row, tables[key], costs, best))
        # The states list every pair of disjoint sets.
        best = best.extended(instance.objective, costs, waiting, carried).least(
            waiting | carried, len(sets)
        )
    left_out = count - np.bitwise_count(sets)
    left = np.lexsort([best.cost, best.vehicles, left_out, np.isinf(best.cost)])[0]
    routes: list[Ints] = []
    for row, table, costs, before in reversed(vehicles):
        options = sets[sets & ~left == 0]
        splits = before.extended(instance.objective, costs, left - options, options)
        mine = options[np.lexsort([splits.cost, splits.vehicles])[0]]
        routes.insert(0, table.stops(row, mine))
        left -= mine
    offsets = offsets_of(list(map(len, routes)))
    return Solution(np.concatenate(routes), offsets, [row for row, *_ in vehicles])


class _Best(NamedTuple):
    """What plans cost, and their vehicles if those come first. No weight would be exact."""

    cost: Floats
    vehicles: Ints

    def extended(self, objective: Objective, costs: Floats, done: Ints, added: Ints) -> "_Best":
        """The plans for the sets ``done``, each with one more vehicle for the set ``added``."""
        combine = np.maximum if objective is Objective.MAKESPAN else np.add
        cost = combine(self.cost[done], costs[added])
        if objective is not Objective.VEHICLES:
            return _Best(cost, np.zeros(len(cost), np.int8))
        vehicles = self.vehicles[done] + (added > 0)
        vehicles[np.isinf(cost)] = MAX_JOBS + 1
        return _Best(cost, vehicles)

    def least(self, sets: Ints, num_sets: int) -> "_Best":
        """The best of the plans for each set."""
        least, cost = _Best(np.full(num_sets, np.inf), np.zeros(num_sets, np.int8)), self.cost
        if self.vehicles.any():
            least.vehicles[:] = MAX_JOBS + 1
            np.minimum.at(least.vehicles, sets, self.vehicles)
            cost = np.where(self.vehicles == least.vehicles[sets], cost, np.inf)
        np.minimum.at(least.cost, sets, cost)
        return least


class _Routes:
    """The least distance still to drive, by state and last stop, for one end and capacity."""

    def __init__(
        self, instance: Instance, row: Row, waiting: Ints, carried: Ints, stop: Stop
    ) -> None:
        self._instance, jobs, end = instance, instance.jobs, instance.fleet.end[row]
        self._powers = 3 ** np.arange(len(jobs))
        self._members = np.arange(2 ** len(jobs))[:, None] >> np.arange(len(jobs)) & 1
        self._places = jobs.places[:, [0, -1]].ravel()
        self._legs = instance.metric.pairs(self._places[:, None], self._places)
        fits = self._members.sum(axis=1) <= (1 if isinstance(jobs, Deliveries) else len(jobs))
        fits[exceeds(self._members @ jobs.load, instance.fleet.capacity[row])] = False
        states = np.flatnonzero(fits[carried])
        self._row_of = np.full(len(carried), len(states), np.int32)  # The last row stays infinite.
        self._row_of[states] = np.arange(len(states))
        self._to_go = np.full((len(states) + 1, len(self._places)), np.inf)
        self._to_go[0] = 0 if end == OPEN else instance.metric.pairs(self._places, end)
        stops_left = 2 * np.bitwise_count(waiting[states]) + np.bitwise_count(carried[states])
        for level in range(1, 2 * len(jobs) + 1):
            if stop():
                raise Stopped
            layer = states[stops_left == level]
            least = np.full((len(layer), len(self._places)), np.inf)
            for goal, rest in zip(*(x.T for x in self._moves(layer)), strict=True):
                able = np.flatnonzero(np.isfinite(rest))
                least[able] = np.minimum(least[able], self._legs.T[goal[able]] + rest[able, None])
            self._to_go[self._row_of[layer]] = least

    def costs(self, row: Row) -> Floats:
        """For each set of jobs, what it costs the fleet's ``row``, or infinity past a limit."""
        instance, members = self._instance, self._members
        fleet, jobs = instance.fleet, instance.jobs
        stop, rest = self._moves(members @ (2 * self._powers))
        length = (instance.metric.pairs(fleet.start[row], self._places)[stop] + rest).min(axis=1)
        time = length / instance.speed + members @ jobs.service.sum(axis=1)
        with np.errstate(invalid="ignore"):
            costs = fleet.fixed_cost[row] + fleet.distance_cost[row] * length
        if instance.objective is Objective.MAKESPAN:
            costs = time.copy()
        uses = {"max_distance": length, "max_duration": time, "max_jobs": members.sum(axis=1)}
        if isinstance(jobs, Deliveries):
            uses["capacity"] = members @ jobs.load
        for name, used in uses.items():
            costs[exceeds(used, getattr(fleet, name)[row])] = np.inf
        return np.append(0, np.where(np.isinf(length), np.inf, costs)[1:])

    def stops(self, row: Row, jobs: int) -> Ints:
        state, route = self._members[jobs] @ (2 * self._powers), []
        legs = self._instance.metric.pairs(self._instance.fleet.start[row], self._places)
        while state:
            stop, rest = self._moves(np.array([state]))
            route.append(stop[0, job := (legs[stop] + rest).argmin()])
            state, legs = state - self._powers[job], self._legs[route[-1]]
        stops = np.array(route, np.int64)
        return stops[1::2] // 2 if isinstance(self._instance.jobs, Deliveries) else stops

    def _moves(self, states: Ints) -> tuple[Ints, Floats]:
        """(states, jobs) each job's next stop, and the least distance after it."""
        digits = states[:, None] // self._powers % 3
        stop = 2 * np.arange(len(self._powers)) + (digits == 1)
        after = self._row_of[np.where(digits > 0, states[:, None] - self._powers, 0)]
        return stop, np.where(digits > 0, self._to_go[after, stop], np.inf)
