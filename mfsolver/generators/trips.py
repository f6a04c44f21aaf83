"""The three data sets of the MFVRP paper's appendix A. All lie in [-1, 1]², around the depot."""

import csv
import dataclasses
from importlib import resources

import numpy as np

from mfsolver.errors import InputError, unknown_name
from mfsolver.generators.roadmaps import generate_roadmap
from mfsolver.model import Instance, arrays
from mfsolver.model.arrays import Floats
from mfsolver.model.jobs import MAX_JOBS

TRIP_SETS = ("uniform", "finite", "cities")
_MAX_POINTS = 2000
_CITY_SPREAD = 0.02


def generate(kind: str, jobs: int, *, seed: int = 0, clusters: int = 5) -> Instance:
    """An instance of the paper's, with the depot at (0, 0) and at most 15 jobs a route.

    ``uniform`` spreads both ends evenly. ``finite`` puts them on ``clusters`` random points, and
    ``cities`` around that many of the 80 largest German cities. In those two, the share of each
    pair of clusters comes from a flat Dirichlet distribution. ``roadmap`` is the MATAC paper's
    problem instead, on a map of 30 nodes.
    """
    if kind == "roadmap":
        return generate_roadmap(jobs, seed=seed).instance()
    points = generate_points(kind, jobs, seed=seed, clusters=clusters)
    instance = Instance.from_trips(*points, depots=[(0, 0)], max_jobs=15)
    return dataclasses.replace(instance, name=f"{kind}-{jobs}", assumptions=())


def generate_points(kind: str, jobs: int, *, seed: int, clusters: int) -> Floats:
    """The (2, jobs, 2) pickups and drop-offs of :func:`generate`."""
    if kind not in TRIP_SETS:
        raise unknown_name("data set", kind, TRIP_SETS)
    cities = _german_cities()
    most = len(cities) if kind == "cities" else _MAX_POINTS
    limits = {
        "jobs": (jobs, 0, MAX_JOBS),
        "seed": (seed, 0, 2**32),
        "clusters": (clusters, 1, most),
    }
    for name, (value, low, high) in limits.items():
        if arrays.counts(name, value, (), minimum=low) > high:
            raise InputError(f"{name} is {value:,}; the limit is {high:,}.")
    rng, jobs, clusters = np.random.default_rng(int(seed)), int(jobs), int(clusters)
    if kind == "uniform":
        return rng.uniform(-1, 1, (2, jobs, 2))
    if kind == "finite":
        centres, spread = rng.uniform(-1, 1, (clusters, 2)), 0.0
    else:
        centres, spread = rng.choice(cities, clusters, replace=False), _CITY_SPREAD
    pairs = rng.choice(clusters**2, jobs, p=rng.dirichlet(np.ones(clusters**2)))
    ends = centres[np.array(np.divmod(pairs, clusters))]
    return np.clip(ends + spread * rng.standard_normal(ends.shape), -1, 1)


def _german_cities() -> Floats:
    """(x, y) = (longitude − 10, latitude − 51) / 5, as in the paper."""
    text = (resources.files(__package__) / "german_cities.csv").read_text(encoding="utf-8")
    rows = csv.DictReader(line for line in text.splitlines() if not line.startswith("#"))
    return (np.array([(float(row["lon"]), float(row["lat"])) for row in rows]) - (10, 51)) / 5
