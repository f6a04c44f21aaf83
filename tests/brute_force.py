"""Every plan of a tiny problem, in plain Python. It imports nothing from the package.

A new rule needs a field here, a line in `drive` or `orders`, and a draw in `random_problems`.
"""

import itertools
import math
from dataclasses import dataclass
from typing import NamedTuple

SLACK = 1e-9  # The problems' numbers are near 1 to 100.


class Stop(NamedTuple):
    place: int
    earliest: float = -math.inf
    latest: float = math.inf
    service: float = 0


class Job(NamedTuple):
    """Two stops make a shipment, and one a delivery."""

    stops: tuple[Stop, ...]
    load: float = 1


class Vehicle(NamedTuple):
    """An `end` of None is open."""

    start: int
    end: int | None
    count: float = math.inf
    capacity: float = math.inf
    max_jobs: float = math.inf
    max_distance: float = math.inf
    max_duration: float = math.inf
    earliest: float = -math.inf
    latest: float = math.inf
    fixed_cost: float = 0
    distance_cost: float = 1


@dataclass
class Problem:
    distances: list[list[float]]
    times: list[list[float]]
    jobs: list[Job]
    vehicles: list[Vehicle]
    objective: str

    def total(self, costs):
        return max(costs, default=0) if self.objective == "makespan" else sum(costs)


def drive(problem, vehicle, visits):
    """The cost of the route of (job, step) `visits`, or None if it breaks a rule."""
    jobs = [problem.jobs[job] for job, step in visits if step == 0]
    load = sum(job.load for job in jobs if len(job.stops) == 1)
    stops = [problem.jobs[job].stops[step] for job, step in visits]
    end = stops[-1].place if vehicle.end is None else vehicle.end
    loads = [load]
    for job, step in visits:
        is_pickup = step < len(problem.jobs[job].stops) - 1
        loads.append(loads[-1] + problem.jobs[job].load * (1 if is_pickup else -1))
    if max(loads) > vehicle.capacity + SLACK or len(jobs) > vehicle.max_jobs:
        return None

    route = [Stop(vehicle.start, vehicle.earliest), *stops, Stop(end, latest=vehicle.latest)]
    legs = list(itertools.pairwise(route))
    length = sum(problem.distances[a.place][b.place] for a, b in legs)
    if length == math.inf or length > vehicle.max_distance + SLACK:
        return None
    steps = [a.service + problem.times[a.place][b.place] for a, b in legs]

    def finish(departure):
        now = departure
        for step, stop in zip(steps, route[1:], strict=True):
            now = max(now + step, stop.earliest)
            if now > stop.latest + SLACK:
                return math.inf
        return now

    soonest = finish(vehicle.earliest)
    if soonest == math.inf:
        return None
    last_departure = math.inf
    for step, stop in zip(reversed(steps), reversed(route[1:]), strict=True):
        last_departure = min(last_departure, stop.latest) - step
    last_departure = max(last_departure, vehicle.earliest)
    duration = finish(last_departure) - last_departure if last_departure < math.inf else sum(steps)
    if duration > vehicle.max_duration + SLACK:
        return None
    if problem.objective != "makespan":
        return vehicle.fixed_cost + vehicle.distance_cost * length
    return max(soonest if soonest > -math.inf else finish(min(last_departure, 0)), 0)


def orders(problem, vehicle, visits=(), aboard=frozenset()):
    """Every sequence of visits that completes the jobs that it begins, and fits the vehicle."""
    if visits and not aboard:
        yield visits
    begun = {job for job, _ in visits}
    room = vehicle.capacity + SLACK - sum(problem.jobs[job].load for job in aboard)
    for job in aboard:
        yield from orders(problem, vehicle, (*visits, (job, 1)), aboard - {job})
    for index, job in enumerate(problem.jobs):
        if index not in begun and job.load <= room and len(begun) < vehicle.max_jobs:
            carried = aboard | {index} if len(job.stops) == 2 else aboard
            yield from orders(problem, vehicle, (*visits, (index, 0)), carried)


def cheapest_routes(problem, vehicle):
    """The least cost of each set of jobs that the vehicle can do."""
    least = {}
    for visits in orders(problem, vehicle):
        if (cost := drive(problem, vehicle, visits)) is not None:
            jobs = frozenset(job for job, _ in visits)
            least[jobs] = min(cost, least.get(jobs, math.inf))
    return least


def cheapest_plans(problem):
    """The least cost of each pair of a set of jobs and a number of vehicles that has a plan."""
    plans = {(frozenset(), 0): 0}
    for vehicle in problem.vehicles:
        routes = cheapest_routes(problem, vehicle)
        for _ in range(int(min(vehicle.count, len(problem.jobs)))):
            for ((done, used), cost), (jobs, more) in itertools.product(
                list(plans.items()), routes.items()
            ):
                if done.isdisjoint(jobs):
                    key = (done | jobs, used + 1)
                    plans[key] = min(problem.total([cost, more]), plans.get(key, math.inf))
    return plans
