"""The three data sets of the MFVRP paper's appendix A. All lie in [-1, 1]², around the depot."""

import csv
import dataclasses
from importlib import resources

import numpy as np

from mfsolver.errors import unknown_name
from mfsolver.generators.arguments import MAX_SEED, count_within
from mfsolver.generators.roadmaps import generate_roadmap
from mfsolver.model import Instance
from mfsolver.model.arrays import Floats
from mfsolver.model.jobs import MAX_JOBS

TRIP_SETS = ("uniform", "finite", "cities")
_MAX_POINTS = 2000  # Of the finite set, which draws a share for every pair of them.

# As in the paper.
_JOBS_PER_ROUTE = 15
_CITY_SPREAD = 0.02  # The standard deviation of the stops around a city's centre.
_MAP_CENTRE = (10, 51)  # The longitude and the latitude of (0, 0).
_DEGREES_PER_UNIT = 5


def generate(kind: str, jobs: int, *, seed: int = 0, clusters: int = 5) -> Instance:
    """An instance of the paper's, with the depot at (0, 0) and at most 15 jobs a route.

    ``uniform`` spreads both ends evenly. ``finite`` puts them on ``clusters`` random points, and
    ``cities`` around that many of the 80 largest German cities. In those two, the share of each
    pair of clusters comes from a flat Dirichlet distribution. ``roadmap`` is the MATAC paper's
    problem instead, on a map of 30 nodes.
    """
    if kind == "roadmap":
        return generate_roadmap(jobs, seed=seed).instance()
    pickups, dropoffs = generate_points(kind, jobs, seed=seed, clusters=clusters)
    instance = Instance.from_trips(pickups, dropoffs, depots=[(0, 0)], max_jobs=_JOBS_PER_ROUTE)
    return dataclasses.replace(instance, name=f"{kind}-{jobs}", assumptions=())


def generate_points(kind: str, jobs: int, *, seed: int, clusters: int) -> Floats:
    """The (2, jobs, 2) pickups and drop-offs of :func:`generate`."""
    if kind not in TRIP_SETS:
        raise unknown_name("data set", kind, TRIP_SETS)
    cities = _german_cities()
    jobs = count_within("jobs", jobs, 0, MAX_JOBS)
    rng = np.random.default_rng(count_within("seed", seed, 0, MAX_SEED))
    max_clusters = len(cities) if kind == "cities" else _MAX_POINTS
    clusters = count_within("clusters", clusters, 1, max_clusters)

    if kind == "uniform":
        return rng.uniform(-1, 1, (2, jobs, 2))
    if kind == "finite":
        return _trips_between(rng.uniform(-1, 1, (clusters, 2)), jobs, rng)
    centres = _trips_between(rng.choice(cities, clusters, replace=False), jobs, rng)
    return np.clip(centres + _CITY_SPREAD * rng.standard_normal(centres.shape), -1, 1)


def _trips_between(centres: Floats, jobs: int, rng: np.random.Generator) -> Floats:
    """(2, jobs, 2) ends. The share of each pair of ``centres`` comes from a flat Dirichlet."""
    num_pairs = len(centres) ** 2
    pairs = rng.choice(num_pairs, jobs, p=rng.dirichlet(np.ones(num_pairs)))
    origins, destinations = np.divmod(pairs, len(centres))
    return np.stack([centres[origins], centres[destinations]])


def _german_cities() -> Floats:
    """(80, 2) positions on the paper's map."""
    text = (resources.files(__package__) / "german_cities.csv").read_text(encoding="utf-8")
    rows = csv.DictReader(line for line in text.splitlines() if not line.startswith("#"))
    degrees = np.array([(float(row["lon"]), float(row["lat"])) for row in rows])
    return (degrees - _MAP_CENTRE) / _DEGREES_PER_UNIT
