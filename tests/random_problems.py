"""Seeded problems of up to seven jobs over every rule, each also as an `Instance` in other units.

Most numbers are whole or tenths, so that limits are often met exactly.
"""

import itertools
import math
import random
from typing import NamedTuple

import numpy as np

from mfsolver import OPEN, Deliveries, Fleet, GreatCircle, Instance, Matrix, Plane, Shipments
from mfsolver.model import RoadGraph, RoadNetwork
from tests.brute_force import Job, Problem, Stop, Vehicle

METRICS = (
    "plane",
    "grid",
    "rounded",
    "globe",
    "roads",
    "matrix",
    "zeros",
    "forbidden",
    "durations",
)
MOST_SHARED = 4  # Jobs. The brute force tries every order of their stops.


class Case(NamedTuple):
    """The instance's costs are `unit` times the problem's."""

    problem: Problem
    instance: Instance
    unit: float


def random_case(seed):
    rng = random.Random(seed)
    kind = METRICS[seed % len(METRICS)]
    unit = 1 if kind in ("rounded", "globe") else rng.choice([1, 1, 1e-7, 1e9])
    metric, distances, durations = _metric(rng, kind, rng.randint(2, 9), unit)
    objective = rng.choice(["distance", "distance", "vehicles", "makespan"])
    # Few rules bind together, and the simplest problems have the most methods.
    chance = rng.choice([0, 0.15, 0.3, 0.5])
    jobs = _jobs(rng, len(distances), chance)
    vehicles = _vehicles(rng, len(distances), jobs, chance)
    speed = rng.choice([1, 1, 2, 0.3])
    times = [[duration / speed for duration in row] for row in durations]
    problem = Problem(distances, times, jobs, vehicles, objective)

    # On a clock in Unix time the tolerance is 0.002, which irrational lengths could fall within.
    zero = 1.7e9 if kind in ("roads", "matrix", "zeros") and speed != 0.3 else 1e5
    zero = rng.choice([0, 0, -20, zero]) * (objective != "makespan")
    weight = rng.choice([1, 1, 1e-14, 1e9])
    return Case(problem, _instance(problem, metric, speed, unit, zero, weight), unit)


def _metric(rng, kind, size, unit):
    """The metric, and tables of its distances and durations."""

    def table(length):
        return [[length(a, b) if a != b else 0 for b in range(size)] for a in range(size)]

    points = [(rng.uniform(0, 10), rng.uniform(0, 10)) for _ in range(size)]
    if kind == "grid":
        points = [(3 * rng.randint(0, 2), 4 * rng.randint(0, 1)) for _ in range(size)]
    lengths = table(lambda a, b: math.dist(points[a], points[b]))
    if kind in ("plane", "grid"):
        return Plane(np.multiply(points, unit)), lengths, lengths
    if kind == "rounded":
        lengths = [[math.floor(length + 0.5) for length in row] for row in lengths]
        return Plane(points, "round"), lengths, lengths
    if kind == "globe":
        points = [(60 + x / 100, (179.9 + y / 50 + 180) % 360 - 180) for x, y in points]
        lengths = table(lambda a, b: _arc(points[a], points[b]))
        return GreatCircle(points), lengths, lengths
    if kind == "roads":
        edges = table(lambda *_: rng.randint(0, 6) if rng.random() < 0.55 else math.inf)
        tails, heads = np.nonzero(np.isfinite(edges))
        network = RoadNetwork(range(size), tails, heads, np.array(edges)[tails, heads] * unit)
        for via, a, b in itertools.product(range(size), repeat=3):
            edges[a][b] = min(edges[a][b], edges[a][via] + edges[via][b])
        return RoadGraph(network, range(size)), edges, edges
    lengths = durations = table(lambda *_: rng.choice([1, 1, 5]) * rng.randint(1, 50) / 10)
    if kind == "zeros":
        lengths = durations = table(lambda *_: rng.choice([0, 0, 1, 7]))
    if kind == "forbidden":
        lengths = durations = table(lambda *_: rng.randint(1, 9) if rng.random() < 0.8 else 2**31)
    if kind == "durations":
        durations = table(lambda *_: rng.randint(0, 12))
    given = None if durations is lengths else np.multiply(durations, unit)
    return Matrix(np.multiply(lengths, unit), durations=given), lengths, durations


def _arc(here, there):
    (lat, lon), (other_lat, other_lon) = (map(math.radians, point) for point in (here, there))
    across = math.cos(lat) * math.cos(other_lat) * math.sin((lon - other_lon) / 2) ** 2
    return 2 * 6371.0088 * math.asin(math.sqrt(math.sin((lat - other_lat) / 2) ** 2 + across))


def _jobs(rng, num_places, chance):
    width, has_service = rng.choice([2, 2, 2, 1]), rng.random() < chance
    windows = rng.choice(["fixed", "wide", "both"]) if rng.random() < 1.5 * chance else None
    loads = rng.choice([[1], [1], [1], [0.1, 0.2, 0.3], [1 / 3], [0, 1, 2], [0.6, 0.7, 1]])
    moments = [rng.randint(0, 40) for _ in range(rng.randint(1, 7))]

    def stop(is_first):
        earliest, latest = -math.inf, math.inf
        if windows == "fixed" and is_first:
            earliest = latest = rng.choice(moments)
        elif windows and (is_first or windows == "both") and rng.random() < 0.8:
            earliest = rng.choice(moments) + 10 * (not is_first)
            latest = earliest + rng.choice([0, 5, 20, 60])
            earliest = earliest if rng.random() < 0.8 else -math.inf
        service = rng.choice([0, 0.1, 2]) * has_service
        return Stop(rng.randrange(num_places), earliest, latest, service)

    return [
        Job(tuple(stop(step == 0) for step in range(width)), rng.choice(loads))
        for _ in range(rng.randint(1, 7))
    ]


def _vehicles(rng, num_places, jobs, chance):
    """It also cuts `jobs` short if their loads can be shared."""
    is_delivery, heaviest = len(jobs[0].stops) == 1, max(job.load for job in jobs)
    choices = {
        "max_distance": [8, 15, 25, 40],
        "max_duration": [8, 15, 25, 40],
        "earliest": [0, 0, 10],
        "latest": [25, 45, 80],
        "fixed_cost": [0, 5, 1e7],
        "distance_cost": [0, 0.5, 1, 3],
    }
    choices = {name: values for name, values in choices.items() if rng.random() < chance}
    if rng.random() < 0.6:
        choices["count"] = [0, 1, 1, 1, 2, 2, 3]
    if rng.random() < 0.5:
        choices["max_jobs"] = [1, 2, 3, 4]
    is_roomy = is_delivery or rng.random() < chance
    choices["capacity"] = [0.3, 1, 1, 2, 3] if is_roomy else [heaviest]
    vehicles, depot = [], rng.randrange(num_places)
    for _ in range(rng.choice([2, 3]) if rng.random() < chance else 1):
        start = rng.choice([depot, rng.randrange(num_places)])
        end = rng.choice([None, rng.randrange(num_places)]) if rng.random() < chance else start
        vehicles.append(Vehicle(start, end, **{k: rng.choice(v) for k, v in choices.items()}))
    lightest_pair = sum(sorted(job.load for job in jobs)[:2])
    if not is_delivery and lightest_pair < max(one.capacity for one in vehicles) + 1e-9:
        del jobs[MOST_SHARED:]
    return vehicles


def _instance(problem, metric, speed, unit, zero, weight):
    places, earliest, latest, service = np.array([job.stops for job in problem.jobs]).T
    kind = Shipments if len(places) == 2 else Deliveries
    loads = [job.load * weight for job in problem.jobs]
    windows = ((earliest.T + zero) * unit, (latest.T + zero) * unit)
    rows = [one._replace(end=OPEN if one.end is None else one.end) for one in problem.vehicles]
    fleet = dict(zip(Vehicle._fields, np.array(rows, float).T, strict=True))
    fleet["capacity"] *= weight
    fleet["earliest"] += zero
    fleet["latest"] += zero
    for name in ("max_distance", "max_duration", "earliest", "latest", "fixed_cost"):
        fleet[name] *= unit
    jobs = kind(places.T, loads, *windows, service.T * unit)
    return Instance(metric, jobs, Fleet(**fleet), problem.objective, speed)
