"""From a file or an earlier result to a solution in the numbers of an instance."""

import os
from typing import Any, NamedTuple

import numpy as np

from mfsolver.errors import InputError, alert
from mfsolver.evaluation import Itinerary
from mfsolver.io.plans.formats import read_plan
from mfsolver.io.plans.route_lists import NodeRoutes, Tour
from mfsolver.io.plans.stated import StatedPlan, Vocabulary
from mfsolver.methods.peers.exports import from_pyvrp
from mfsolver.model import Instance, Solution, arrays
from mfsolver.model.arrays import Bools, Floats, Ints
from mfsolver.pipeline.matching.depots import require_same_starts, warn_of_moved_depot
from mfsolver.pipeline.matching.jobs import find_stops, is_named_by_row
from mfsolver.pipeline.matching.nodes import match_node_routes, match_tour
from mfsolver.pipeline.matching.results import stated_by
from mfsolver.pipeline.matching.vehicles import FoundVehicles, find_vehicles
from mfsolver.pipeline.result import Result

# The share by which a route may differ from its stated length. It is a rule of thumb, which
# leaves room for a depot that is known only from the nine digits of an assumption.
_SAME_LENGTH = 1e-5


class _FoundRoutes(NamedTuple):
    """Like a :class:`Solution`, but what the instance lacks is still there, as negative numbers."""

    stops: Ints
    offsets: Ints
    vehicles: FoundVehicles  # One for each route.


def read_solution(
    path: str | os.PathLike[str], instance: Instance, lenient: bool = False
) -> Solution:
    """Reads a plan for ``instance`` from :meth:`Result.write`, CVRPLIB, SINTEF or TSPLIB.

    If ``lenient``, jobs that the instance lacks are left out instead of refused.
    """
    plan = read_plan(path, Vocabulary.of(instance))
    if isinstance(plan, Tour):
        return match_tour(plan, instance)
    if isinstance(plan, NodeRoutes):
        return match_node_routes(plan, instance, lenient)
    return _match(plan, instance, lenient)


def matched(initial: Any, instance: Instance) -> Solution:
    """A result, a solution or a file, in the numbers of ``instance``, less cancelled jobs."""
    if isinstance(initial, str | os.PathLike):
        return read_solution(initial, instance, lenient=True)
    if type(initial).__module__.startswith("pyvrp"):  # Its Result, or its Solution.
        return from_pyvrp(instance, getattr(initial, "best", initial))
    if not isinstance(initial, Result):
        return initial
    if initial.solution is None:
        raise InputError(f"The initial result has no plan. {initial.message}")
    if initial.instance is instance:
        return initial.solution
    if type(initial.instance.jobs) is not type(instance.jobs):
        raise InputError("The initial result is for another kind of job; leave it out.")
    return _match(stated_by(initial.instance, initial.solution), instance, lenient=True)


def _match(plan: StatedPlan, instance: Instance, lenient: bool) -> Solution:
    stops = find_stops(plan.stops, instance, lenient)
    vehicles = find_vehicles(plan.vehicles, instance.fleet, lenient)
    if lenient:
        warn_of_moved_depot(plan.starts.places, instance)
    else:
        require_same_starts(plan.starts, instance, vehicles.types[plan.starts.mentions])

    routes = _routes(plan, stops, vehicles)
    types = routes.vehicles.types
    may_have_shifted = lenient and not plan.stops.places and is_named_by_row(instance)
    if may_have_shifted and plan.lengths is not None:
        types = np.where(_is_vouched_for(routes, instance, plan.lengths, plan.label), types, -1)
    return Solution.from_known(routes.stops, routes.offsets, types, routes.vehicles.numbers)


def _routes(plan: StatedPlan, stops: Ints, vehicles: FoundVehicles) -> _FoundRoutes:
    mentions = plan.stops.mentions
    if plan.ranks is None:
        sizes = np.bincount(mentions, minlength=len(vehicles.types))
        return _FoundRoutes(stops, arrays.offsets_of(sizes), vehicles)
    # A table's rows are gathered only here, since they may spell one vehicle in several ways.
    order = np.lexsort([plan.ranks, vehicles.numbers[mentions]])
    mentions = mentions[order]
    _, firsts = np.unique(vehicles.numbers[mentions], return_index=True)
    offsets = np.append(firsts, len(stops))
    return _FoundRoutes(stops[order], offsets, vehicles.take(mentions[firsts]))


def _is_vouched_for(routes: _FoundRoutes, instance: Instance, lengths: Floats, label: str) -> Bools:
    """Whether to believe that each route's row numbers still name the same trips.

    Without places, only its stated length can vouch for a route.
    """
    remedy = "Give the trips an id column, or use a plan that mfsolver has written as .csv."
    if np.isnan(lengths).any():
        alert(f"{label} holds no places, so its jobs are taken by row number, unchecked. {remedy}")
        return np.ones(len(lengths), bool)
    is_same = _has_lengths(routes, instance, lengths)
    if not is_same.all():
        alert(
            f"{label} holds no places, and by row number {np.count_nonzero(~is_same):,} of its "
            f"{len(lengths):,} routes are not what they were. Those are planned afresh, not "
            f"locked. {remedy}"
        )
    return is_same


def _has_lengths(routes: _FoundRoutes, instance: Instance, lengths: Floats) -> Bools:
    """Whether each route is whole, and as long as stated. An empty one is."""
    # The first stop and the first type stand in for unknown ones, whose routes are not kept.
    plan = Solution(routes.stops.clip(0), routes.offsets, routes.vehicles.types.clip(0))
    itinerary = Itinerary(instance, plan)
    is_driven = np.diff(routes.offsets) > 0
    is_same = np.ones(len(lengths), bool)
    is_same[is_driven] = np.isclose(
        itinerary.per_route(itinerary.leg), lengths[is_driven], rtol=_SAME_LENGTH, atol=0
    )
    is_same[arrays.segment_of(routes.offsets)[routes.stops < 0]] = False
    return is_same
