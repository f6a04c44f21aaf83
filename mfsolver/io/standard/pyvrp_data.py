"""Reads PyVRP's ``ProblemData`` and ``Model``. Places and jobs keep its numbers."""

from dataclasses import replace
from typing import Any

import numpy as np

from mfsolver.errors import UnsupportedError
from mfsolver.io.options import ReadOptions
from mfsolver.model import OPEN, Deliveries, Fleet, Instance, Jobs, Matrix, Objective, Shipments
from mfsolver.model.arrays import Floats


def read_pyvrp(source: Any, options: ReadOptions) -> Instance:
    """PyVRP's ``ProblemData`` or ``Model``."""
    options.refuse_table_options("PyVRP's data", "rounding")
    data = source.data() if hasattr(source, "data") else source
    _refuse_what_is_unsupported(data)
    types, depots = data.vehicle_types(), data.depots()
    starts = [depots[kind.start_depot] for kind in types]
    ends = [depots[kind.end_depot] for kind in types]
    jobs = _jobs(data)
    earliest = np.maximum(_column(types, "tw_early"), _column(starts, "tw_early"))
    latest = np.minimum(_column(types, "tw_late"), _column(ends, "tw_late"))
    has_windows = np.isfinite(latest).any() or np.isfinite([jobs.earliest, jobs.latest]).any()
    fleet = Fleet(
        start=_column(starts, "location"),
        end=_column(ends, "location"),
        count=_column(types, "num_available"),
        capacity=[kind.capacity[0] if kind.capacity else np.inf for kind in types],
        max_distance=_column(types, "max_distance"),
        max_duration=_column(types, "shift_duration"),
        earliest=earliest if has_windows or earliest.any() else -np.inf,
        latest=latest,
        fixed_cost=_column(types, "fixed_cost"),
        distance_cost=_column(types, "unit_distance_cost"),
    )
    distances, durations = data.distance_matrix(0), data.duration_matrix(0)
    metric = Matrix(
        distances,
        durations=None if np.array_equal(distances, durations) else durations,
        points=[(location.x, location.y) for location in data.locations()],
    )
    instance = Instance(metric, jobs, fleet).under(options)
    return _ending_no_sooner(instance, _column(ends, "tw_early"))


def _ending_no_sooner(instance: Instance, opening: Floats) -> Instance:
    """A vehicle waits for its end depot's ``opening``, and the wait counts towards its duration.

    That is the same as leaving no sooner than the longest duration before the opening.
    """
    fleet = instance.fleet
    may_wait = (opening > np.maximum(fleet.earliest, 0)) & (fleet.end != OPEN)
    if not may_wait.any():
        return instance
    if instance.objective is Objective.MAKESPAN:
        raise UnsupportedError(
            "PyVRP's data has an end depot with a tw_early, which mfsolver cannot honour in a "
            "makespan. Set it to 0, or choose another objective."
        )
    departure = np.where(may_wait, opening - fleet.max_duration, -np.inf)
    return replace(instance, fleet=fleet.changed(earliest=np.maximum(fleet.earliest, departure)))


def _jobs(data: Any) -> Jobs:
    if data.num_shipments:
        steps = [step for job in data.shipments() for step in (job.pickup, job.delivery)]
        kind, loads = Shipments, [sum(job.amount) for job in data.shipments()]
    else:
        steps = data.clients()
        kind, loads = Deliveries, [sum(job.delivery) for job in steps]  # type: ignore[assignment]
    places, earliest, latest, service = (
        _column(steps, name).reshape(len(loads), len(kind.actions))
        for name in ("location", "tw_early", "tw_late", "service_duration")
    )
    return kind(places, loads, earliest if earliest.any() else -np.inf, latest, service)


def _column(things: list[Any], name: str) -> Floats:
    """PyVRP spells "no limit" as the largest integer."""
    values = np.array([getattr(thing, name) for thing in things], float)
    return np.where(values >= 2.0**62, np.inf, values)


def _refuse_what_is_unsupported(data: Any) -> None:
    clients, types, depots = data.clients(), data.vehicle_types(), data.depots()
    present = {
        "clients and shipments together": clients and data.num_shipments,
        "loads of several dimensions": data.num_load_dimensions > 1,
        "several routing profiles": any(kind.profile for kind in types),
        "client groups": data.num_groups,
        "optional visits": not all(job.required for job in (*clients, *data.shipments())),
        "backhauls": any(any(client.pickup) for client in clients),
        "release times": any(client.release_time for client in clients),
        "service at a depot": any(depot.service_duration for depot in depots),
        "reloads": any(kind.reload_depots for kind in types),
        "initial loads": any(any(kind.initial_load) for kind in types),
        "duration costs": any(kind.unit_duration_cost for kind in types),
        "overtime": any(kind.max_overtime for kind in types),
        "a latest start": any(
            min(kind.start_late, depots[kind.start_depot].tw_late)
            < min(kind.tw_late, depots[kind.end_depot].tw_late)
            for kind in types
        ),
    }
    if found := [name for name, has in present.items() if has]:
        raise UnsupportedError(
            f"PyVRP's data has {', '.join(found)}, which mfsolver cannot honour. "
            "Solve it with PyVRP itself."
        )
