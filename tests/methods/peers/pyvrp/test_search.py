import math

from mfsolver import evaluate
from mfsolver.methods.peers.pyvrp.search import PyvrpSearch
from mfsolver.runtime.budget import Budget
from mfsolver.runtime.stopping import never
from tests.methods.peers.test_peers import deliveries

INSTANCE = deliveries(30, capacity=30)


def test_annealing_spends_its_whole_budget_and_improves_on_the_first_descent():
    search, budget = PyvrpSearch.of(INSTANCE, None, seed=0), Budget(math.inf, steps=100)
    first = evaluate(INSTANCE, search.plan())
    search.anneal(1.0, budget, never)
    last = evaluate(INSTANCE, search.plan())
    assert (budget.steps_done, last.feasible) == (100, True)
    assert last.cost < first.cost


def test_a_stop_ends_it_early():
    budget = Budget(math.inf, steps=100)
    PyvrpSearch.of(INSTANCE, None, seed=0).anneal(1.0, budget, lambda: budget.steps_done >= 7)
    assert budget.steps_done == 7


def test_seeking_feasibility_leaves_what_it_does_not_need():
    search, budget = PyvrpSearch.of(INSTANCE, None, seed=0), Budget(math.inf, steps=1000)
    search.seek_feasibility(budget, never)
    assert evaluate(INSTANCE, search.plan()).feasible
    assert budget.used < 0.1
