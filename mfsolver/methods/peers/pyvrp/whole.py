"""Searches a small instance whole: once in each lane, each time with another seed."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mfsolver.methods.peers.pyvrp import lanes
from mfsolver.methods.peers.pyvrp.model import PyvrpModel
from mfsolver.methods.peers.pyvrp.search import PyvrpSearch, heat_for
from mfsolver.model import Instance, Objective, Solution
from mfsolver.runtime.budget import Budget
from mfsolver.runtime.run import Run
from mfsolver.runtime.stopping import Stop

# Of the budget, for taking routes away when vehicles come first. A rule of thumb: the last attempt
# always fails and uses up the rest of it, so distance keeps the larger part.
_FLEET_SHARE = 0.4


def search_whole(start: Solution | None, run: Run) -> None:
    """Offers the run the best plan of each lane."""
    instance = run.instance
    iterations = lanes.usual_iterations(instance)
    heat = heat_for(lanes.expected_iterations(run) / instance.num_jobs)
    if start is not None:
        start = start.within(instance.fleet)  # PyVRP inserts what this leaves out.
    model = PyvrpModel(instance)
    seeds = lanes.draw_seeds(run, run.lanes)
    searches: list[PyvrpSearch | None] = [None] * run.lanes  # The one at work in each lane.

    def stop() -> bool:
        return run.stopped

    def search_in(lane: int) -> None:
        searches[lane] = search = PyvrpSearch(model, start, seeds[lane])
        if instance.objective is Objective.VEHICLES:
            budget = run.budget(iterations).part(_FLEET_SHARE)
            for smaller in _with_fewer_vehicles(instance, search, seeds[lane], budget, stop):
                searches[lane] = search = smaller
        search.anneal(heat, run.budget(iterations), stop)

    def plans() -> list[Solution]:
        found = [search.plan() for search in searches if search is not None]
        return [plan for plan in found if plan is not None]

    lanes.on_threads(run, search_in, run.lanes, plans)
    for plan in plans():
        run.offer(plan)


def _with_fewer_vehicles(
    instance: Instance, search: PyvrpSearch, seed: int, budget: Budget, stop: Stop
) -> Iterator[PyvrpSearch]:
    """Searches that each have a plan, on a smaller fleet than the one before.

    Local search rarely empties a route, so the shortest is taken away while that works.
    """
    search.seek_feasibility(budget, stop)
    plan = search.plan()
    while plan is not None and plan.num_routes > 1 and budget.used < 1 and not stop():
        smaller = _without_shortest_route(instance, plan)
        trial = PyvrpSearch.of(smaller, plan.within(smaller.fleet), seed)
        trial.seek_feasibility(budget, stop)
        plan = trial.plan()
        if plan is not None:
            yield trial


def _without_shortest_route(instance: Instance, plan: Solution) -> Instance:
    """The instance with only the vehicles of the plan's other routes."""
    count = np.bincount(plan.vehicle_types, minlength=instance.fleet.num_types)
    count[plan.vehicle_types[np.diff(plan.offsets).argmin()]] -= 1
    return replace(instance, fleet=replace(instance.fleet, count=count))
