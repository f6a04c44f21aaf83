"""Which of an instance's stops a plan means that lists only node numbers."""

import numpy as np

from mfsolver.errors import alert
from mfsolver.evaluation import evaluate
from mfsolver.io.plans.route_lists import NodeRoutes, Tour
from mfsolver.io.standard.numbering import Numbering
from mfsolver.model import Instance, Shipments, Solution

_SAME_COST = 1e-5  # Relative. A rule of thumb, which allows for a cost stated to six digits.


def match_node_routes(routes: NodeRoutes, instance: Instance, lenient: bool) -> Solution:
    """Nodes cannot show that a job is gone, so an unknown one is refused even if ``lenient``."""
    stop_at = Numbering.of(instance).stop_at_each_node()
    is_node = (routes.nodes >= 0) & (routes.nodes < len(stop_at))
    stops = np.full(len(routes.nodes), -1)
    stops[is_node] = stop_at[routes.nodes[is_node]]
    if (stops < 0).any():
        raise routes.fault(
            int(stops.argmin()),
            "is no customer of this instance. Routes leave the depot out, and count nodes from 0. "
            "Do the two files belong together?",
        )
    types = instance.fleet.types_of(routes.vehicles)
    plan = Solution(stops, routes.offsets, types, routes.vehicles)
    if lenient and isinstance(instance.jobs, Shipments):
        _warn_of_another_cost(routes, evaluate(instance, plan).cost)
    return plan


def _warn_of_another_cost(routes: NodeRoutes, cost: float) -> None:
    """Node numbers shift with the rows of a table, and only the cost can show that they have."""
    if routes.cost is None or np.isclose(routes.cost, cost, rtol=_SAME_COST, atol=0):
        return
    alert(
        f"{routes.label} states a cost of {routes.cost:.7g}, and its routes now cost {cost:.7g}. "
        "It names stops by position, so if rows have come or gone, re-plan from a .csv or .json."
    )


def match_tour(tour: Tour, instance: Instance) -> Solution:
    """Each visit to a depot begins a route."""
    stop_at = Numbering.of(instance).stop_at_each_node()
    nodes = tour.nodes
    is_node = (nodes >= 1) & (nodes <= len(stop_at)) & (nodes == np.floor(nodes))
    if not is_node.all():
        stray = nodes[is_node.argmin()]
        raise tour.fault(f"the tour visits {stray:g}; the nodes are 1 to {len(stop_at)}.")
    visits = stop_at[nodes.astype(np.int64) - 1]
    if (visits >= 0).all():
        raise tour.fault("the tour never visits the depot.")

    visits = np.roll(visits, -int(np.argmax(visits < 0)))  # The cycle then begins at a depot.
    offsets = np.append(np.flatnonzero(visits < 0), len(visits))
    return Solution.from_known(visits, offsets, np.zeros(len(offsets) - 1, np.int64))
