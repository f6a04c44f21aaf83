"""The plain annealer's moves, each against a full re-evaluation of its routes.

A move is made if its change in price is below a limit. So each is offered twice, with the limit
just under the true change and then just over it. Only a right prediction refuses the one and takes
the other. The moves that are taken add up to a random walk, with all sums checked on the way.
"""

import itertools

import numpy as np
import pytest

from mfsolver import Instance, Matrix, Run, evaluate
from mfsolver.kernels.packed import PackedRoutes
from mfsolver.kernels.space import Space
from mfsolver.methods.anneal.landscape import Landscape
from mfsolver.methods.anneal.parts import DealtPart
from mfsolver.methods.anneal.plain import moves, rounds, slots
from mfsolver.model.arrays import offsets_of
from mfsolver.model.routes import Routes
from tests.interpreted import interpreted
from tests.methods.anneal.limits_cases import as_lists

METRICS = ["plane", "great_circle", "matrix"]
NUM_JOBS, MAX_JOBS = 20, 5
SIZES = [8, 5, 4, 2, 1, 0]  # Overfull, full, short and idle.
MARGIN = 2e-3  # Prices are in single precision, and reach some hundreds.
NUM_TRIES = 40
ANY_MERGES = 99
STEP = rounds.PlainStep(
    temperature=1e-6,  # So low that no move counts as free.
    worth_scale=0.4,
    stiffness=0.3,
    penalty=0.7,
    max_jobs=MAX_JOBS,
    first_round=0,
    num_rounds=1,
    swap_passes=0,
    reorder_passes=0,
)


class Case:
    """Random routes, and their price by `evaluate` and the docstring of `SlotPricing`."""

    def __init__(self, metric):
        self.rng = rng = np.random.default_rng(0)
        if metric == "matrix":
            metric = Matrix(rng.uniform(1, 10, (30, 30)) * (1 - np.eye(30)))
            ends, depots = rng.integers(30, size=(2, NUM_JOBS)), [0]
        else:
            ends, depots = rng.uniform(48, 52, (2, NUM_JOBS, 2)), [(49, 50)]
        self.instance = Instance.from_trips(*ends, depots=depots, metric=metric, max_jobs=MAX_JOBS)
        self.space = Space.of(self.instance)
        self.landscape = Landscape.of(self.space, MAX_JOBS, 1.0, Run(self.instance))
        self.start = PackedRoutes.of(Routes(rng.permutation(NUM_JOBS), offsets_of(SIZES)))

    def worth(self, jobs):
        return STEP.worth_scale * sum(float(self.landscape.worths[job]) for job in jobs)

    def price(self, routes):
        jobs, sizes = np.array(list(itertools.chain(*routes))), [len(route) for route in routes]
        plan = Routes(jobs, offsets_of(sizes)).solution(self.instance)
        price = evaluate(self.instance, plan).empty_distance / self.space.unit
        for route in filter(None, routes):
            excess = len(route) - MAX_JOBS
            price += STEP.stiffness * excess**2
            # The depot counts as a job in each route, but a round trip to it is worth nothing.
            price += (STEP.penalty + self.worth(route)) * max(excess, 0)
        return price

    def run_kernel(self, kernel, routes, **step):
        landscape = self.landscape
        noise = np.random.default_rng(0).exponential(size=1000).astype(np.float32)
        step = STEP._replace(swap_passes=8, reorder_passes=8, **step)
        tables = (self.space.geometry, landscape.ends, landscape.curves, landscape.worths)
        with np.errstate(over="ignore"):  # The random numbers wrap round on purpose.
            return kernel(*tables, noise, step, DealtPart(routes, ANY_MERGES, seed=1))


class Walk:
    """A case's routes, in slots and as lists of jobs in the order in which a round reads them."""

    def __init__(self, metric, is_backward):
        self.case = case = Case(metric)
        self.is_backward = is_backward
        self.routes = self.turned(as_lists(case.start))
        self.num_made = 0

        _, bend, matrix = case.space.geometry
        lookup = slots.BY_POINTS
        if len(matrix):
            lookup = slots.BY_TRANSPOSE if is_backward else slots.BY_MATRIX
        scales = np.array([bend, MAX_JOBS, STEP.stiffness, STEP.penalty], np.float32)
        self.pricing = slots.SlotPricing(lookup, *scales)

        source, landscape = interpreted(rounds), case.landscape
        stream = np.ones(1, np.uint64)
        with np.errstate(over="ignore"):
            order = source._sort_links(case.start, landscape.curves[0], is_backward, stream)
        tables = (landscape.ends, landscape.worths, matrix)
        self.slots = source._lay_out(order, case.start.sizes, *tables, STEP, is_backward)
        source._run_passes(self.slots, self.pricing, STEP, None, stream, 0)  # For the lengths.
        self.check()

    def turned(self, routes):
        return [route[::-1] for route in routes] if self.is_backward else routes

    def slot(self, route, position):
        return int(self.slots.rows[route, position])

    def read_back(self):
        packed = interpreted(rounds)._read_back(self.slots, None, self.is_backward)
        return self.turned(as_lists(packed))

    def check(self):
        """Asserts all that the slots hold."""
        assert self.read_back() == self.routes
        case, sums = self.case, self.slots.sums.reshape(-1, slots.NUM_SUMS)
        for index, route in enumerate(self.routes):
            row, cuts = self.slots.rows[index, : len(route) + 1], range(len(route) + 1)
            assert (self.slots.route[row] == index).all()
            assert sums[row, slots.BEFORE].tolist() == list(cuts)
            assert sums[row, slots.AFTER].tolist() == list(reversed(cuts))
            before = np.array([case.worth(route[:cut]) for cut in cuts])
            assert np.allclose(sums[row, slots.WORTH_BEFORE], before, atol=1e-4)
            assert np.allclose(sums[row, slots.WORTH_AFTER], before[-1] - before, atol=1e-4)
            assert np.allclose(self.slots.links[slots.LENGTH, row], self.lengths(route), atol=1e-5)

    def lengths(self, route):
        """Of a route's links, in the order in which they are read."""
        instance = self.case.instance
        (driven,), depot = self.turned([route]), instance.fleet.start[0]
        places = np.array([depot, *instance.jobs.places[driven].ravel(), depot])
        lengths = instance.metric.pairs(places[0::2], places[1::2]) / self.case.space.unit
        return self.turned([lengths])[0]

    def offer(self, move, first, changed):
        """`move` takes the noise of slot `first`. `changed` has the routes that it should make."""
        new = [changed.get(index, route) for index, route in enumerate(self.routes)]
        change = self.case.price(self.turned(new)) - self.case.price(self.turned(self.routes))
        if abs(change) < MARGIN:
            return
        heat = self.slots.links[slots.HEAT, first]
        move(np.array([(change - MARGIN) / heat], np.float32))
        assert self.read_back() == self.routes, "The move was taken for cheaper than it is."
        move(np.array([(change + MARGIN) / heat], np.float32))
        assert self.read_back() == new, "The move was taken for dearer than it is."
        self.routes = new
        self.num_made += 1
        self.check()

    def swap(self, a, b, noise, merges=ANY_MERGES):
        first, offset, hits = min(a, b), abs(a - b), np.zeros(8, np.uint8)
        swap_pass = interpreted(moves).swap_pass
        return swap_pass(self.slots, self.pricing, first, offset, noise, hits, merges)


def swap_at_random(walk):
    rng, routes = walk.case.rng, walk.routes
    one, other = rng.choice(len(routes), 2, replace=False).tolist()
    i, j = rng.integers(len(routes[one]) + 1), rng.integers(len(routes[other]) + 1)
    a, b = walk.slot(one, i), walk.slot(other, j)
    changed = {one: routes[one][:i] + routes[other][j:], other: routes[other][:j] + routes[one][i:]}
    if max(map(len, changed.values())) < walk.slots.rows.shape[1]:
        walk.offer(lambda noise: walk.swap(a, b, noise), min(a, b), changed)


def reorder_at_random(walk):
    rng = walk.case.rng
    index = int(rng.choice([index for index, route in enumerate(walk.routes) if len(route) > 1]))
    jobs = walk.routes[index]
    i, j, k = sorted(rng.choice(len(jobs) + 1, 3, replace=False).tolist())
    a, b, c = sorted(walk.slot(index, position) for position in (i, j, k))

    def move(noise):
        interpreted(moves).reorder_pass(walk.slots, walk.pricing, a, b - a, c - a, noise)

    walk.offer(move, a, {index: jobs[:i] + jobs[j:k] + jobs[i:j] + jobs[k:]})


@pytest.mark.parametrize("is_backward", [False, True], ids=["forwards", "backwards"])
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("move_at_random", [swap_at_random, reorder_at_random])
def test_a_move_costs_what_it_predicts(move_at_random, metric, is_backward):
    walk = Walk(metric, is_backward)
    for _ in range(NUM_TRIES):
        move_at_random(walk)
    assert walk.num_made > NUM_TRIES / 2


def test_a_swap_empties_a_route_only_while_merges_are_left():
    walk, noise = Walk("plane", False), np.array([1e30], np.float32)
    end, start = walk.slot(2, SIZES[2]), walk.slot(3, 0)
    assert walk.swap(end, start, noise, merges=0) == 0
    walk.check()
    assert walk.swap(end, start, noise, merges=1) == 0
    assert walk.read_back()[2:4] == [walk.routes[2] + walk.routes[3], []]


def test_no_swap_makes_a_route_that_its_row_cannot_hold():
    """Routes are joined end to end until the next would not fit."""
    walk, noise = Walk("plane", False), np.array([1e30], np.float32)
    for other in (1, 2, 4):
        walk.swap(walk.slot(0, len(walk.read_back()[0])), walk.slot(other, 0), noise)
    assert walk.slots.rows.shape[1] == 18
    assert [len(route) for route in walk.read_back()] == [17, 0, 0, 2, 1, 0]


@pytest.mark.parametrize("metric", METRICS)
def test_the_compiled_kernel_makes_the_moves_that_were_checked(metric):
    case = Case(metric)
    compiled, checked = (
        as_lists(case.run_kernel(kernel, case.start, temperature=0.5, num_rounds=2))
        for kernel in (rounds.anneal_plain_part, interpreted(rounds).anneal_plain_part)
    )
    assert compiled == checked != as_lists(case.start)


@pytest.mark.parametrize("metric", METRICS)
def test_without_heat_no_round_makes_the_routes_worse(metric):
    case = Case(metric)
    routes, prices = case.start, [case.price(as_lists(case.start))]
    for turn in range(12):
        routes = case.run_kernel(
            rounds.anneal_plain_part, routes, temperature=0.0, first_round=turn
        )
        prices.append(case.price(as_lists(routes)))
    assert sorted(routes.jobs) == list(range(NUM_JOBS))
    assert (np.diff(prices) < MARGIN).all()
    assert prices[2] < prices[1] < prices[0]  # In both directions.
