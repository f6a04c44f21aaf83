"""The flow on given arcs, against SciPy's linear programming."""

from typing import NamedTuple

import numpy as np
import pytest
from scipy.optimize import linprog

from mfsolver.methods.bounds.transport import OutOfTime
from mfsolver.methods.bounds.transport.flow import solve_flow
from mfsolver.runtime.stopping import never


class Network(NamedTuple):
    tails: np.ndarray
    heads: np.ndarray
    costs: np.ndarray
    supply: np.ndarray
    demand: np.ndarray
    some_flow: np.ndarray


def random_network(seed):
    """Sparse, with negative costs and empty nodes. Odd seeds have whole costs, and so many ties."""
    rng = np.random.default_rng(seed)
    shape = rng.integers(2, 40, size=2)
    flows = rng.integers(1, 6, shape) * (rng.random(shape) < 0.1)
    is_arc = (flows > 0) | (rng.random(shape) < 0.3)
    is_arc[:, 0] = True
    tails, heads = np.nonzero(is_arc)
    costs = rng.uniform(-2, 5, len(tails))
    if seed % 2:
        costs = costs.round()
    return Network(tails, heads, costs, flows.sum(axis=1), flows.sum(axis=0), flows[is_arc])


def solved(network, flows=None, prices=None, stop=never):
    tails, heads, costs, supply, demand, _ = network
    flows = np.zeros(len(tails), np.int64) if flows is None else flows
    prices = np.zeros(len(demand)) if prices is None else prices
    return solve_flow(tails, heads, costs, flows, supply, demand, prices, stop)


def check_optimal(network, result):
    tails, heads, costs, supply, demand, _ = network
    incidence = np.vstack([np.eye(len(supply))[tails].T, np.eye(len(demand))[heads].T])
    masses = np.append(supply, demand)
    least = linprog(costs, A_eq=incidence, b_eq=masses).fun
    assert (result.flows >= 0).all()
    assert (incidence @ result.flows == masses).all()
    assert costs @ result.flows == pytest.approx(least)
    assert (costs - result.tail_prices[tails] - result.head_prices[heads]).min() > -1e-9
    assert supply @ result.tail_prices + demand @ result.head_prices == pytest.approx(least)


@pytest.mark.parametrize("seed", range(12))
def test_flows_and_prices_are_optimal(seed):
    network = random_network(seed)
    check_optimal(network, solved(network))


@pytest.mark.parametrize("seed", range(12))
def test_a_poor_guess_does_no_harm_and_is_not_changed(seed):
    network = random_network(seed)
    flows = network.some_flow.copy()
    prices = np.random.default_rng(seed).normal(0, 3, len(network.demand)).round()
    given_prices = prices.copy()
    check_optimal(network, solved(network, flows, prices))
    assert (flows == network.some_flow).all()
    assert (prices == given_prices).all()


@pytest.mark.parametrize("seed", range(12))
def test_an_optimum_for_other_costs_is_mended(seed):
    network = random_network(seed)
    before = solved(network)
    costs = network.costs.copy()
    costs[::7] -= 1
    changed = network._replace(costs=costs)
    check_optimal(changed, solved(changed, before.flows, before.head_prices))


def test_an_optimum_needs_no_search_and_anything_else_can_be_stopped():
    network = random_network(0)
    best = solved(network)
    again = solved(network, best.flows, best.head_prices, stop=lambda: True)
    assert (again.flows == best.flows).all()
    with pytest.raises(OutOfTime):
        solved(network, stop=lambda: True)


def test_arcs_without_a_feasible_flow_are_an_error():
    ones = np.ones(2, np.int64)
    network = Network(np.array([0, 1]), np.array([0, 0]), np.ones(2), ones, ones, None)
    with pytest.raises(RuntimeError, match="no feasible flow"):
        solved(network)
