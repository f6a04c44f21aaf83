"""Reads PyVRP's ``ProblemData`` and ``Model``. Places and jobs keep its numbers."""

from dataclasses import replace
from typing import Any

import numpy as np

from mfsolver.errors import UnsupportedError
from mfsolver.io.options import ReadOptions
from mfsolver.model import OPEN, Deliveries, Fleet, Instance, Jobs, Matrix, Objective, Shipments
from mfsolver.model.arrays import Floats

_NO_LIMIT = 2.0**62  # PyVRP spells "no limit" as the largest integer, which a float only nears.


def read_pyvrp(source: Any, options: ReadOptions) -> Instance:
    """PyVRP's ``ProblemData`` or ``Model``."""
    options.refuse_table_options("PyVRP's data", "rounding")
    data = source.data() if hasattr(source, "data") else source
    _refuse_what_is_unsupported(data)
    jobs = _jobs(data)
    instance = Instance(_metric(data), jobs, _fleet(data, jobs)).under(options)
    return _ending_no_sooner(instance, _column(_end_depots(data), "tw_early"))


def _metric(data: Any) -> Matrix:
    distances = data.distance_matrix(0)
    durations = data.duration_matrix(0)
    return Matrix(
        distances,
        durations=None if np.array_equal(distances, durations) else durations,
        points=[(location.x, location.y) for location in data.locations()],
    )


def _fleet(data: Any, jobs: Jobs) -> Fleet:
    types = data.vehicle_types()
    starts = [data.depot(kind.start_depot) for kind in types]
    ends = _end_depots(data)
    earliest = np.maximum(_column(types, "tw_early"), _column(starts, "tw_early"))
    latest = np.minimum(_column(types, "tw_late"), _column(ends, "tw_late"))
    # PyVRP's windows begin at 0 by default. That is a rule only if some other time is given.
    has_windows = np.isfinite(latest).any() or np.isfinite([jobs.earliest, jobs.latest]).any()
    return Fleet(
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


def _end_depots(data: Any) -> list[Any]:
    """One for each vehicle type."""
    return [data.depot(kind.end_depot) for kind in data.vehicle_types()]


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
    kind: type[Jobs]
    if data.num_shipments:
        kind = Shipments
        stops = [stop for job in data.shipments() for stop in (job.pickup, job.delivery)]
        loads = [sum(job.amount) for job in data.shipments()]  # Of one dimension, or of none.
    else:
        kind = Deliveries
        stops = data.clients()
        loads = [sum(client.delivery) for client in stops]

    def by_job(name: str) -> Floats:
        return _column(stops, name).reshape(len(loads), len(kind.actions))

    earliest = by_job("tw_early")
    return kind(
        by_job("location"),
        load=loads,
        earliest=earliest if earliest.any() else -np.inf,
        latest=by_job("tw_late"),
        service=by_job("service_duration"),
    )


def _column(things: list[Any], name: str) -> Floats:
    values = np.array([getattr(thing, name) for thing in things], float)
    return np.where(values >= _NO_LIMIT, np.inf, values)


def _refuse_what_is_unsupported(data: Any) -> None:
    clients = data.clients()
    types = data.vehicle_types()
    depots = data.depots()
    present = {
        "clients and shipments together": data.num_clients > 0 and data.num_shipments > 0,
        "loads of several dimensions": data.num_load_dimensions > 1,
        "several routing profiles": any(kind.profile for kind in types),
        "client groups": data.num_groups > 0,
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
    found = [name for name, is_present in present.items() if is_present]
    if found:
        raise UnsupportedError(
            f"PyVRP's data has {', '.join(found)}, which mfsolver cannot honour. "
            "Solve it with PyVRP itself."
        )
