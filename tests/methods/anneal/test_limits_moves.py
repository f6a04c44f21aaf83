"""The moves of the annealer with limits, each against a full re-evaluation of its routes.

A move is made if its change in price is below a limit. So each is offered twice, with the limit
just under the true change and then just over it. Only a right prediction refuses the one and takes
the other. The moves that are taken add up to a random walk, with all sums checked on the way.
"""

import math

import numpy as np
import pytest

from mfsolver.methods.anneal.limits import moves, rounds
from mfsolver.methods.anneal.parts import DealtPart
from tests.interpreted import interpreted
from tests.methods.anneal.limits_cases import FLEETS, NUM_JOBS, Case, as_lists, chain

HEAT = 1e-9  # So low that no move counts as free.
MARGIN = 1e-7
NUM_TRIES = 60
ANY_MERGES = 99
# The first look at a move takes every length at the dearest cost, and so may miss a good move.
UNEQUAL_COSTS = {"distance costs", "too few vehicles"}


def prices_with(limits, case):
    hard = case.links.prices._replace(usual=4.0)
    return hard if limits == "hard" else hard._replace(stiffness=0.3, rate=0.5, far=1.5)


def with_idle_vehicles(case):
    for row in range(case.stand_in):
        case.routes.append([])
        case.rows.append(row)
    return case


class Walk:
    """A case's routes, as lists and as links in random slots."""

    def __init__(self, name, limits):
        self.case = case = with_idle_vehicles(Case(name))
        self.prices = prices_with(limits, case)
        case.links.tasks["heat"] = HEAT
        self.tables = case.interpreted_tables()
        slots = case.rng.permutation(NUM_JOBS + len(case.routes))
        lay_out = interpreted(rounds)._lay_out
        self.linked = lay_out(self.tables, self.prices, case.packed(), slots, 1.0)
        self.num_made = 0
        self.check(range(len(case.routes)))

    def link(self, route, position):
        return chain(self.linked, route)[position]

    def random_position(self, route):
        return int(self.case.rng.integers(len(self.case.routes[route]) + 1))

    def as_lists(self):
        routes = range(len(self.case.routes))
        return [[link.job for link in chain(self.linked, route)[1:]] for route in routes]

    def check(self, routes):
        for route in routes:
            self.case.check_sums(self.linked, route, self.prices)

    def offer(self, move, changed, may_be_missed):
        """`move` takes a noise. `changed` has the routes that it should make, by their index."""
        case = self.case
        old = case.routes
        new = [changed.get(index, route) for index, route in enumerate(old)]
        change = sum(
            case.price(new[index], case.rows[index], self.prices)
            - case.price(old[index], case.rows[index], self.prices)
            for index in changed
        )
        keeps_locks = all(
            after[position : position + 1] == [job]
            for before, after in zip(old, new, strict=True)
            for position, job in enumerate(before)
            if case.locked[job]
        )
        if change == math.inf or not keeps_locks:
            move(1e9 / HEAT)
        elif abs(change) > MARGIN:
            move((change - MARGIN) / HEAT)
            assert self.as_lists() == old, "The move was taken for cheaper than it is."
            move((change + MARGIN) / HEAT)
            if not may_be_missed or self.as_lists() != old:
                assert self.as_lists() == new, "The move was taken for dearer than it is."
                case.routes = new
                self.num_made += 1
        self.check(changed)


def swap_at_random(walk, may_be_missed):
    case = walk.case
    one, other = case.rng.choice(len(case.routes), 2, replace=False).tolist()
    i, j = walk.random_position(one), walk.random_position(other)
    a, b = walk.link(one, i), walk.link(other, j)
    changed = {
        one: case.routes[one][:i] + case.routes[other][j:],
        other: case.routes[other][:j] + case.routes[one][i:],
    }

    def move(noise):
        interpreted(moves).try_swap(walk.tables, walk.prices, walk.linked, a, b, noise, ANY_MERGES)

    walk.offer(move, changed, may_be_missed)


def move_stretch_at_random(walk, name):
    case, rng = walk.case, walk.case.rng
    source = int(rng.choice([index for index, route in enumerate(case.routes) if route]))
    target = source if rng.random() < 0.4 else int(rng.integers(len(case.routes)))
    jobs = case.routes[source]
    i, j = sorted(rng.choice(len(jobs) + 1, 2, replace=False).tolist())
    k = walk.random_position(target)
    if target != source:
        into = case.routes[target]
        changed = {source: jobs[:i] + jobs[j:], target: into[:k] + jobs[i:j] + into[k:]}
    elif k < i:
        changed = {source: jobs[:k] + jobs[i:j] + jobs[k:i] + jobs[j:]}
    elif k > j:
        changed = {source: jobs[:i] + jobs[j:k] + jobs[i:j] + jobs[k:]}
    else:
        changed = {source: jobs}
    links = walk.link(source, i), walk.link(source, j), walk.link(target, k)

    def move(noise):
        interpreted(moves).try_stretch_move(walk.tables, walk.prices, walk.linked, *links, noise)

    is_among_own_windows = target == source and case.links.has_windows
    walk.offer(move, changed, name in UNEQUAL_COSTS or is_among_own_windows)


@pytest.mark.parametrize("limits", ["soft", "hard"])
@pytest.mark.parametrize("name", FLEETS)
def test_a_swap_costs_what_it_predicts(name, limits):
    walk = Walk(name, limits)
    for _ in range(NUM_TRIES):
        swap_at_random(walk, name in UNEQUAL_COSTS)
    assert walk.num_made >= 3


@pytest.mark.parametrize("limits", ["soft", "hard"])
@pytest.mark.parametrize("name", FLEETS)
def test_a_stretch_move_costs_what_it_predicts(name, limits):
    walk = Walk(name, limits)
    for _ in range(NUM_TRIES):
        move_stretch_at_random(walk, name)
    assert walk.num_made >= 3


def test_a_swap_empties_a_route_only_while_merges_are_left():
    walk = Walk("max jobs", "soft")
    before = walk.as_lists()
    idle = len(before) - 1

    def swap(a, b, merges):
        try_swap = interpreted(moves).try_swap
        return try_swap(walk.tables, walk.prices, walk.linked, a, b, 1e9 / HEAT, merges)

    assert swap(walk.link(0, -1), walk.link(1, 0), merges=0) == 0
    assert walk.as_lists() == before
    assert swap(walk.link(0, -1), walk.link(1, 0), merges=1) == 0
    assert walk.as_lists()[:2] == [before[0] + before[1], []]
    assert swap(walk.link(0, 1), walk.link(idle, 0), merges=0) == 1  # A split earns one back.


def run_kernel(case, prices, temperature, num_rounds, is_compiled=True):
    rng = np.random.default_rng(0)
    case.links.tasks["heat"] = 1
    curves = rng.random((2, 2, NUM_JOBS + 1), np.float32)
    noise = rng.exponential(size=1000).astype(np.float32)
    step = rounds.LimitsStep(temperature, case.links.horizon, 5.0, num_rounds)
    part = DealtPart(case.packed(), ANY_MERGES, seed=1)
    if is_compiled:
        kernel, tables = rounds.anneal_limits_part, case.links.tables
    else:
        kernel, tables = interpreted(rounds).anneal_limits_part, case.interpreted_tables()
    with np.errstate(over="ignore"):  # The random numbers wrap round on purpose.
        return as_lists(kernel(tables, prices, curves, noise, step, part))


@pytest.mark.parametrize("name", ["windows and all", "locks", "matrix"])
def test_the_compiled_kernel_makes_the_moves_that_were_checked(name):
    case = with_idle_vehicles(Case(name))
    prices = prices_with("soft", case)
    compiled = run_kernel(case, prices, temperature=0.5, num_rounds=2)
    checked = run_kernel(case, prices, temperature=0.5, num_rounds=2, is_compiled=False)
    assert compiled == checked != case.routes


@pytest.mark.parametrize("name", FLEETS)
def test_without_heat_the_kernel_only_improves(name):
    case = with_idle_vehicles(Case(name))
    prices = prices_with("hard", case)
    routes = run_kernel(case, prices, temperature=0.0, num_rounds=20)
    assert sorted(job for route in routes for job in route) == list(range(NUM_JOBS))
    assert case.total(routes, prices) < case.total(case.routes, prices)
