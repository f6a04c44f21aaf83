"""Transport, against SciPy's assignment on the dense table of all vehicles."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from mfsolver.kernels.space import Space
from mfsolver.methods.bounds.transport import Side, Transport
from mfsolver.runtime.stopping import never
from tests.kernels.geometries import KINDS, trips_on, true_distances

NUM_JOBS = 250  # Enough for several scales.
CLOSE = {"rel": 1e-7, "abs": 1e-7}


class Case:
    """The links of some trips. With ``lanes``, every link also has a random surcharge."""

    def __init__(self, kind, departures, lanes=0, num_jobs=NUM_JOBS, **options):
        self.instance = trips_on(kind, num_jobs, **options)
        self.space = space = Space.of(self.instance)
        self.tails = Side.of(space, space.dropoffs, departures, is_heads=False)
        self.heads = Side.of(space, space.pickups, departures, is_heads=True)
        if lanes:
            rng = np.random.default_rng(lanes)
            self.tails, self.heads = (
                replace(side, surcharges=rng.normal(0, 0.2, (lanes, side.num_places)))
                for side in (self.tails, self.heads)
            )

    def transport(self):
        return Transport(self.space, self.tails, self.heads)

    def table(self, departures):
        """(vehicles, vehicles) costs, by place and with the depot last, as a matching has them."""
        space, distances = self.space, true_distances(self.instance, self.space)
        origins, destinations = np.sort(space.dropoffs), np.sort(space.pickups)
        at_tails = self.tails.surcharges[:, np.searchsorted(self.tails.places, origins)]
        at_heads = self.heads.surcharges[:, np.searchsorted(self.heads.places, destinations)]
        surcharges = (at_tails[:, :, None] + at_heads[:, None, :]).min(axis=0)
        size = space.num_jobs
        table = np.full((size + departures, size + departures), np.inf)
        table[:size, :size] = distances[np.ix_(origins, destinations)] + surcharges
        table[size:, :size] = distances[np.ix_(space.starts, destinations)].min(axis=0)
        home = distances[np.ix_(origins, space.ends)].min(axis=1, keepdims=True)
        table[:size, size:] = 0 if (space.ends < 0).any() else home
        return table

    def least(self, departures):
        table = self.table(departures)
        return table[linear_sum_assignment(table)].sum()

    def cost_of(self, matching):
        assert sorted(matching) == list(range(len(matching)))
        table = self.table(len(matching) - self.space.num_jobs)
        return table[np.arange(len(matching)), matching].sum()


def finished(case):
    transport = case.transport()
    transport.improve(never, gap=0.0, max_rounds=100)
    return transport


def stop_at_call(number):
    calls = itertools.count()
    return lambda: next(calls) >= number


@pytest.mark.parametrize("lanes", [0, 3])
@pytest.mark.parametrize("num_jobs", [20, NUM_JOBS])
@pytest.mark.parametrize("kind", KINDS)
def test_cost_matching_and_certificate_meet_the_optimum(kind, num_jobs, lanes):
    case = Case(kind, departures=12, lanes=lanes, num_jobs=num_jobs)
    transport, least = finished(case), case.least(12)
    assert transport.cost == pytest.approx(least, **CLOSE)
    assert case.cost_of(transport.matching()) == pytest.approx(least, **CLOSE)
    assert least - 1e-6 < transport.certificate(never).bound(12) <= least


@pytest.mark.parametrize("kind", KINDS)
def test_without_departures_it_is_an_assignment_of_the_places(kind):
    case = Case(kind, departures=0)
    assert case.cost_of(finished(case).matching()) == pytest.approx(case.least(0), **CLOSE)


@pytest.mark.parametrize("lanes", [0, 3])
@pytest.mark.parametrize("kind", KINDS)
def test_wherever_it_stops_there_is_a_matching_and_a_valid_bound(kind, lanes):
    case = Case(kind, departures=12, lanes=lanes)
    least = {departures: case.least(departures) for departures in (3, 12, 60)}
    for calls in (0, 3, 10, 20, 40):
        transport = case.transport()
        transport.improve(stop_at_call(calls), gap=0.0, max_rounds=100)
        assert least[12] - 1e-7 <= case.cost_of(transport.matching()) < np.inf
        certificate = transport.certificate(never)
        assert all(certificate.bound(count) <= cost for count, cost in least.items())


@pytest.mark.parametrize("gap", [0.01, 0.001])
@pytest.mark.parametrize("kind", KINDS)
def test_a_gap_is_kept(kind, gap):
    transport = Case(kind, departures=12, num_jobs=1000).transport()
    transport.improve(never, gap, max_rounds=100)
    assert transport.certificate(never).bound(12) >= (1 - gap) * transport.cost - 1e-6


@pytest.mark.parametrize("options", [{"num_depots": 9}, {"num_depots": 9, "open": True}])
@pytest.mark.parametrize("departures", [1, 100])
def test_where_more_routes_are_cheaper_the_bound_covers_them(options, departures):
    """A plan may have any number of routes from the fewest on, and the bound must hold for each."""
    case = Case("plane", departures, **options)
    transport = finished(case)
    assert transport.cost == pytest.approx(case.least(departures), **CLOSE)
    assert transport.wants_departures == (case.least(departures + 1) < case.least(departures))
    assert transport.wants_departures == (departures == 1)
    bound = transport.certificate(never).bound(departures)
    assert bound <= min(case.least(departures + more) for more in (0, 3, 10, 30, 100))


def test_vehicles_that_no_head_needs_go_home():
    """That is how an epoch is linked to one with fewer jobs."""
    case = Case("plane", departures=0)
    space = case.space
    heads = Side.of(space, np.sort(space.pickups)[:-30], 30, is_heads=True)
    transport = Transport(space, case.tails, heads)
    transport.improve(never, gap=0.0, max_rounds=100)
    table = np.delete(case.table(30)[:NUM_JOBS], range(NUM_JOBS - 30, NUM_JOBS), axis=1)
    cost = table[np.arange(NUM_JOBS), transport.matching()].sum()
    assert cost == pytest.approx(table[linear_sum_assignment(table)].sum(), **CLOSE)
