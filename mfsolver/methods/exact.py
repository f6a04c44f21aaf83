"""Proven optima of small instances, by dynamic programming over sets of jobs.

First the shortest way to do each set of jobs with one vehicle, then the best split of all jobs.
A *set* has one bit for each job. A *state* has one ternary digit for each job: 2 while it waits,
1 on board, and 0 otherwise. So each stop lowers one digit by 1, and a route ends in state 0.
A delivery counts as a shipment with both of its stops in one place.
"""

import math
from typing import NamedTuple

import numpy as np

from mfsolver.model import OPEN, Deliveries, Instance, Objective, Solution
from mfsolver.model.arrays import Bools, Floats, Ints, Row, offsets_of
from mfsolver.model.route_limits import Usage
from mfsolver.model.tolerance import exceeds
from mfsolver.runtime.run import Run
from mfsolver.runtime.stopping import Stop

MAX_JOBS = 14  # Each further job triples the time and the memory. These have 4.8 million states.

_ON_BOARD, _WAITING = 1, 2
_TOO_MANY_VEHICLES = MAX_JOBS + 1  # Ranks a set without a plan behind all others.

# Rules of thumb for NumPy on one core. They need only tell a second from a minute.
_SECONDS_PER_LEG = 1e-8  # For one state and two jobs, in a table of routes.
_SECONDS_PER_SPLIT = 2e-8  # For one pair of disjoint sets and one vehicle.
_HOPELESS_JOBS = 40  # More count as these, so that the estimate stays finite.


def seconds_needed(instance: Instance) -> float:
    """A rough estimate."""
    fleet = instance.fleet
    num_jobs = min(instance.num_jobs, _HOPELESS_JOBS)
    if isinstance(instance.jobs, Deliveries):
        most_on_board = 1
    else:
        lightest_loads = np.cumsum(np.sort(instance.jobs.load)[:num_jobs])
        most_on_board = int((lightest_loads <= fleet.capacity.max()).sum())
    num_states = sum(
        math.comb(num_jobs, on_board) * 2.0 ** (num_jobs - on_board)
        for on_board in range(most_on_board + 1)
    )
    num_tables = np.unique([fleet.end, fleet.capacity], axis=1).shape[1]
    # Listing the states takes about as long as half a vehicle for each job.
    num_passes = num_jobs / 2 + np.minimum(fleet.count, num_jobs).sum()
    return (
        _SECONDS_PER_LEG * num_tables * num_states * num_jobs**2
        + _SECONDS_PER_SPLIT * 3.0**num_jobs * num_passes
    )


def prove_optimum(run: Run) -> None:
    """Offers the best plan and proves it so. If the run stops first, it does neither."""
    instance = run.instance
    try:
        plan = optimal_plan(instance, run.should_stop)
    except Stopped:
        return
    verdict = run.offer(plan)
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
    """The best plan among those that serve the most jobs. It adds one vehicle at a time."""
    fleet, num_jobs = instance.fleet, instance.num_jobs
    states = _States.of(num_jobs)
    tables: dict[tuple[int, float], _RouteTable] = {}  # By end and capacity.
    best = _Best.without_vehicles(2**num_jobs)
    turns: list[_VehicleTurn] = []
    counts = np.minimum(fleet.count, num_jobs).astype(int)
    for row in np.repeat(np.arange(fleet.num_types), counts):
        if stop():
            raise Stopped
        key = (fleet.end[row], fleet.capacity[row])
        if key not in tables:
            tables[key] = _RouteTable(instance, row, states, stop)
        turn = _VehicleTurn(row, tables[key], tables[key].costs(row), before=best)
        turns.append(turn)
        # The states happen to list every pair of disjoint sets.
        splits = best.extended(instance.objective, turn.costs, states.waiting, states.on_board)
        best = splits.least(states.waiting | states.on_board, 2**num_jobs)
    return _read_back(instance, turns, best)


class _States(NamedTuple):
    """(3 ** jobs,) the set of jobs that wait in each state, and the set that is on board."""

    waiting: Ints
    on_board: Ints

    @classmethod
    def of(cls, num_jobs: int) -> "_States":
        waiting = on_board = np.zeros(1, np.int32)
        for job in range(num_jobs):  # Each adds a highest digit, of 0, 1 and 2 in turn.
            waiting = np.concatenate([waiting, waiting, waiting + (1 << job)])
            on_board = np.concatenate([on_board, on_board + (1 << job), on_board])
        return cls(waiting, on_board)


class _Best(NamedTuple):
    """What plans cost, and their vehicles if those come first. No weight would be exact."""

    cost: Floats
    vehicles: Ints

    @classmethod
    def without_vehicles(cls, num_sets: int) -> "_Best":
        """Only the empty set has a plan."""
        cost = np.full(num_sets, np.inf)
        cost[0] = 0
        return cls(cost, np.zeros(num_sets, np.int8))

    def extended(self, objective: Objective, costs: Floats, done: Ints, added: Ints) -> "_Best":
        """The plans for the sets ``done``, each with one more vehicle for the set ``added``."""
        combine = np.maximum if objective is Objective.MAKESPAN else np.add
        cost = combine(self.cost[done], costs[added])
        if objective is not Objective.VEHICLES:
            return _Best(cost, np.zeros(len(cost), np.int8))
        is_used = added > 0
        vehicles = self.vehicles[done] + is_used
        vehicles[np.isinf(cost)] = _TOO_MANY_VEHICLES
        return _Best(cost, vehicles)

    def least(self, sets: Ints, num_sets: int) -> "_Best":
        """The best of these plans for each set, where plan ``i`` is for ``sets[i]``."""
        cost = self.cost
        fewest = np.zeros(num_sets, np.int8)
        if self.vehicles.any():
            fewest[:] = _TOO_MANY_VEHICLES
            np.minimum.at(fewest, sets, self.vehicles)
            cost = np.where(self.vehicles == fewest[sets], cost, np.inf)
        cheapest = np.full(num_sets, np.inf)
        np.minimum.at(cheapest, sets, cost)
        return _Best(cheapest, fewest)


class _VehicleTurn(NamedTuple):
    """One vehicle, what each set ``costs`` it, and the best plans of the vehicles ``before`` it."""

    row: Row
    table: "_RouteTable"
    costs: Floats
    before: _Best


def _read_back(instance: Instance, turns: list[_VehicleTurn], best: _Best) -> Solution:
    """Picks the best set that has a plan, and takes each vehicle's part off it, last one first."""
    sets = np.arange(len(best.cost))
    num_left_out = instance.num_jobs - np.bitwise_count(sets)
    # The last key counts most.
    jobs = np.lexsort([best.cost, best.vehicles, num_left_out, np.isinf(best.cost)])[0]
    routes: list[Ints] = []
    for turn in reversed(turns):
        subsets = sets[(sets & ~jobs) == 0]
        splits = turn.before.extended(instance.objective, turn.costs, jobs - subsets, subsets)
        mine = subsets[np.lexsort([splits.cost, splits.vehicles])[0]]
        routes.insert(0, turn.table.stops(turn.row, mine))
        jobs -= mine
    offsets = offsets_of([len(route) for route in routes])
    return Solution(np.concatenate(routes), offsets, np.array([turn.row for turn in turns]))


class _NextStops(NamedTuple):
    """(states, jobs) each job's next stop, and the least distance after it, or infinity."""

    stops: Ints
    onward: Floats


class _RouteTable:
    """The least distance still to drive, by state and last stop, for one end and capacity."""

    def __init__(self, instance: Instance, row: Row, states: _States, stop: Stop) -> None:
        jobs, end = instance.jobs, instance.fleet.end[row]
        self._instance = instance
        self._powers = 3 ** np.arange(len(jobs))
        # (sets, jobs): 1 where the set holds the job.
        self._members = (np.arange(2 ** len(jobs))[:, None] >> np.arange(len(jobs))) & 1
        self._places = jobs.places[:, [0, -1]].ravel()  # Job `j` has the stops `2 j` and `2 j + 1`.
        self._legs = instance.metric.pairs(self._places[:, None], self._places)

        # Only the states whose load fits get a line. The others share the last, which is infinite.
        possible = np.flatnonzero(self._fits_on_board(row)[states.on_board])
        self._line_of = np.full(len(states.on_board), len(possible), np.int32)
        self._line_of[possible] = np.arange(len(possible))
        self._to_go = np.full((len(possible) + 1, len(self._places)), np.inf)
        self._to_go[0] = 0 if end == OPEN else instance.metric.pairs(self._places, end)

        num_waiting = np.bitwise_count(states.waiting[possible])
        stops_left = 2 * num_waiting + np.bitwise_count(states.on_board[possible])
        for level in range(1, len(self._places) + 1):
            if stop():
                raise Stopped
            self._fill_in(possible[stops_left == level])

    def costs(self, row: Row) -> Floats:
        """For each set of jobs, what it costs the fleet's ``row``, or infinity past a limit."""
        instance, members = self._instance, self._members
        fleet, jobs = instance.fleet, instance.jobs
        moves = self._moves(members @ (_WAITING * self._powers))
        distance = (self._ways_out(row)[moves.stops] + moves.onward).min(axis=1)
        duration = distance / instance.speed + members @ jobs.service.sum(axis=1)
        # Deliveries all leave the depot together. The states have seen to the loads of shipments.
        load = members @ jobs.load if isinstance(jobs, Deliveries) else 0.0
        usage = Usage(load=load, distance=distance, duration=duration, jobs=members.sum(axis=1))
        if instance.objective is Objective.MAKESPAN:
            costs = duration
        else:
            with np.errstate(invalid="ignore"):  # A free vehicle on a set that it cannot do.
                costs = fleet.fixed_cost[row] + fleet.distance_cost[row] * distance
        costs = np.where(np.isinf(distance) | usage.is_over(fleet, row), np.inf, costs)
        costs[0] = 0  # With the empty set, the vehicle is not used.
        return costs

    def stops(self, row: Row, jobs: int) -> Ints:
        """The shortest route through the set ``jobs``, as the instance numbers its stops."""
        state = self._members[jobs] @ (_WAITING * self._powers)
        legs = self._ways_out(row)
        route = []
        while state > 0:
            moves = self._moves(np.array([state]))
            job = (legs[moves.stops] + moves.onward).argmin()
            route.append(moves.stops[0, job])
            state -= self._powers[job]
            legs = self._legs[route[-1]]
        stops = np.array(route, np.int64)
        if isinstance(self._instance.jobs, Deliveries):
            return stops[1::2] // 2
        return stops

    def _ways_out(self, row: Row) -> Floats:
        return self._instance.metric.pairs(self._instance.fleet.start[row], self._places)

    def _fits_on_board(self, row: Row) -> Bools:
        """For each set, whether its jobs can all be between their two stops at once."""
        jobs = self._instance.jobs
        fits = ~exceeds(self._members @ jobs.load, self._instance.fleet.capacity[row])
        if isinstance(jobs, Deliveries):
            fits &= self._members.sum(axis=1) <= 1
        return fits

    def _fill_in(self, states: Ints) -> None:
        """All states with one stop less to make must be filled in already."""
        moves = self._moves(states)
        least = np.full((len(states), len(self._places)), np.inf)
        for goals, onward in zip(moves.stops.T, moves.onward.T, strict=True):  # Job by job.
            able = np.flatnonzero(np.isfinite(onward))
            by_goal = self._legs.T[goals[able]] + onward[able, None]
            least[able] = np.minimum(least[able], by_goal)
        self._to_go[self._line_of[states]] = least

    def _moves(self, states: Ints) -> _NextStops:
        digits = states[:, None] // self._powers % 3
        has_stop = digits > 0
        pickups = 2 * np.arange(len(self._powers))
        stops = np.where(digits == _ON_BOARD, pickups + 1, pickups)
        after = self._line_of[np.where(has_stop, states[:, None] - self._powers, 0)]
        return _NextStops(stops, np.where(has_stop, self._to_go[after, stops], np.inf))
