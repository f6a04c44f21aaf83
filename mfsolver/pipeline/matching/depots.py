"""Whether a plan starts from the instance's depots, and what follows if it does not.

An assumed depot follows the trips, so it would move whenever one of them changes. It gives way to
the plan's. A depot that the user gave is where they want it.
"""

import os
from dataclasses import replace
from typing import Any

import numpy as np

from mfsolver.errors import alert
from mfsolver.io.plans.formats import read_starts
from mfsolver.io.plans.stated import Places, StatedStarts, Vocabulary
from mfsolver.model import OPEN, Coordinates, Instance, RoadGraph
from mfsolver.model.arrays import Ints
from mfsolver.model.assumptions import ASSUMED_DEPOT, depot_sentence, has_assumed_depot
from mfsolver.pipeline.matching.places import RESAVED, is_elsewhere
from mfsolver.pipeline.matching.results import starts_of
from mfsolver.pipeline.result import Result

_SAME_DEPOT = 1e-8  # Relative. A plan may give its depot to nine digits only.


def with_earlier_depot(instance: Instance, initial: Any) -> Instance:
    """``instance`` with the depot of ``initial``, if its own was only assumed.

    Where the earlier one cannot be kept, as when there were several, :func:`matched` warns.
    """
    if not has_assumed_depot(instance) or instance.fleet.num_types > 1:
        return instance
    starts = _starts(initial, instance)
    depot = _depot_of(instance)
    is_one_place = all(len(np.unique(column)) == 1 for column in starts.values())
    if set(starts) != set(depot) or not is_one_place:
        return instance
    if not is_elsewhere(starts, depot, relative=_SAME_DEPOT).any():
        return instance
    moved = _with_depot_at(instance, starts)
    if moved is None:
        return instance
    note = depot_sentence(f"that of the plan given, {_as_option(_depot_of(moved))}")
    notes = [note if old.startswith(ASSUMED_DEPOT) else old for old in instance.assumptions]
    return replace(moved, assumptions=notes)


def warn_of_moved_depot(starts: Places, instance: Instance) -> None:
    if not has_assumed_depot(instance):
        return
    depot = _depot_of(instance)
    has_moved = is_elsewhere(starts, depot)
    if has_moved.any():
        earlier = _as_option(starts, int(has_moved.argmax()))
        alert(f"The depot has moved from {earlier} to {_as_option(depot)} (set --depot).")


def require_same_starts(starts: StatedStarts, instance: Instance, types: Ints) -> None:
    """A plan that was made for another depot would get another cost without a word.

    ``types`` has the fleet's row for each of the ``starts``.
    """
    for axis, values in instance.metric.describe(instance.fleet.start[types]).items():
        depots = {axis: values}
        is_wrong = is_elsewhere(starts.places, depots, absolute=RESAVED)
        if is_wrong.any():
            at = int(is_wrong.argmax())
            complaint = f"is not the depot's {axis}, {_as_option(depots, at)}"
            raise starts.fault(at, axis, f"{complaint}. Give the plan's own --depot")


def _starts(initial: Any, instance: Instance) -> Places:
    if isinstance(initial, str | os.PathLike):
        return read_starts(initial, Vocabulary.of(instance))
    if isinstance(initial, Result) and initial.solution is not None:
        return starts_of(initial.instance, initial.solution)
    return {}


def _depot_of(instance: Instance) -> Places:
    """Where the fleet's first row starts. If the depot was assumed, all do."""
    return instance.metric.describe(instance.fleet.start[:1])


def _as_option(places: Places, row: int = 0) -> str:
    """One of ``places``, as ``--depot`` takes it."""
    values = [column[row] for column in places.values()]
    return ",".join(f"{value:.12g}" if isinstance(value, float) else str(value) for value in values)


def _with_depot_at(instance: Instance, starts: Places) -> Instance | None:
    """As if the first of ``starts`` had been given as the depot. ``None`` if it cannot be."""
    metric = instance.metric
    if isinstance(metric, RoadGraph):
        return _with_depot_at_node(instance, metric, starts["node"][:1])
    depot = instance.fleet.start[0]
    if not isinstance(metric, Coordinates) or depot in instance.jobs.places:
        return None  # It has no point of its own to move.
    points = metric.points.copy()
    points[depot] = [starts[axis][0] for axis in metric.axes]
    return replace(instance, metric=type(metric)(points, metric.rounding))


def _with_depot_at_node(instance: Instance, roads: RoadGraph, name: np.ndarray) -> Instance | None:
    """A road graph's places are the nodes that are used, so all of them are numbered afresh."""
    (node,) = roads.network.find(name)
    if node < 0:
        return None
    job_nodes = roads.used[instance.jobs.places]
    used = np.union1d(job_nodes, [node])
    depot = np.searchsorted(used, node)
    fleet = instance.fleet
    return replace(
        instance,
        metric=RoadGraph(roads.network, used),
        jobs=replace(instance.jobs, places=np.searchsorted(used, job_nodes)),
        fleet=fleet.changed(start=depot, end=np.where(fleet.end == OPEN, OPEN, depot)),
    )
