"""How well the shipped policies plan."""

import itertools

import numpy as np
import pytest

import mfsolver
from mfsolver import Instance, Matac, Matrix, solve
from mfsolver.generators import generate_roadmap

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def test_the_shipped_policies_beat_the_rules_on_unseen_maps():
    instances = [generate_roadmap(8, seed=seed).instance() for seed in range(2000, 2020)]

    def mean(backend):
        return np.mean([solve(instance, backend).cost for instance in instances])

    best, rules = mean("exact"), min(mean("glf"), mean("guf"))
    assert mean(mfsolver.Matac(samples=0)) <= min(1.2 * best, 0.83 * rules)
    assert mean(mfsolver.Madqn(samples=0)) <= 0.9 * rules
    assert best <= mean(mfsolver.Matac(samples=64)) <= 1.1 * best


def test_the_policy_takes_other_sizes_and_shared_destinations():
    instance = generate_roadmap(60, seed=1, nodes=40).instance().under(mfsolver.Rules(vehicles=7))
    assert solve(instance, mfsolver.Matac(samples=0)).cost < solve(instance, "glf").cost


def test_a_forbidden_arc_does_not_blind_the_policy():
    instance = generate_roadmap(8, seed=4).instance()
    places = np.arange(instance.metric.num_places)
    usual = solve(instance, Matac(samples=0))
    distances = instance.metric.block(places, places)
    pickups, dropoffs = instance.jobs.places.T
    driven = set(itertools.pairwise(instance.jobs.places.ravel()[usual.solution.stops]))
    unused = next(leg for leg in itertools.product(dropoffs, pickups) if leg not in driven)
    distances[unused] = 2**44
    barred = Instance(Matrix(distances), instance.jobs, instance.fleet, "makespan")
    assert solve(barred, Matac(samples=0)).cost < 1.1 * usual.cost
