"""``--backend vroom``: VROOM, through pyvroom."""

import datetime
import math
import time
from dataclasses import dataclass
from typing import Any, NamedTuple

import loky
import numpy as np

import mfsolver
from mfsolver import Feature, Instance, IntegerModel, Run, Solution

_CEILING = 2**32 - 1  # VROOM's numbers have 32 bits.
# It adds up the longest leg at each stop and vehicle, and refuses a sum that may overflow.
_LEGS_PER_STOP, _SPARE_LEGS = 4, 400

# Rules of thumb.
_MAX_STOPS = 12_000  # Its matrices then take gigabytes.
_THOROUGH, _QUICK = 5, 1  # Levels of exploration,
_QUICK_FROM = 300  # and from how many nodes on the quick one is the default.
_OWN_PROCESS_FROM = 150  # Nodes. With fewer, it is done in about the time that a process starts in.
_SEARCH_SHARE = 0.9  # Of the time left. The rest is for its plan to come back.
_POLL = 0.02  # Seconds between looks at that process.
_FLEET_MARGIN, _SPARE_VEHICLES = 1.2, 3  # A factor on the vehicles needed, and so many more.

_LEAST_TIME = 1e-3  # Seconds, even if the deadline has passed.


@dataclass(frozen=True)
class Vroom(mfsolver.BaseBackend):
    """VROOM's construction heuristics and local search. ``exploration`` runs from 0 to 5."""

    name = "vroom"
    features = frozenset(
        {
            Feature.SHIPMENTS,
            Feature.DELIVERIES,
            Feature.SHARED_LOADS,
            Feature.MAX_JOBS,
            Feature.LIMITED_FLEET,
            Feature.MIXED_FLEET,
            Feature.OTHER_END,
            Feature.OPEN_ROUTES,
            Feature.MAX_DISTANCE,
            Feature.TIME_WINDOWS,
            Feature.TRAVEL_TIMES,
        }
    )

    exploration: int | None = None

    def why_not(self, instance: Instance) -> str | None:
        if instance.jobs.places.size > _MAX_STOPS:
            return f"takes up to {_MAX_STOPS:,} stops, for which it builds matrices; use auto"
        return None

    def solve(self, instance: Instance, run: Run) -> Solution | None:
        most_legs = _LEGS_PER_STOP * instance.jobs.places.size + _SPARE_LEGS
        model = IntegerModel(instance, resolution=_CEILING / most_legs, ceiling=_CEILING)
        exploration = self.exploration
        if exploration is None:
            exploration = _THOROUGH if model.size < _QUICK_FROM else _QUICK
        deadline = time.time() + _SEARCH_SHARE * run.remaining
        settings = _Settings(exploration, run.threads, deadline)
        if model.size < _OWN_PROCESS_FROM:
            return _solve(model, settings)
        return _solve_in_own_process(model, settings, run)


class _Settings(NamedTuple):
    exploration: int
    threads: int
    deadline: float  # By `time.time`, which all processes share. It may be infinite.


def _solve_in_own_process(model: IntegerModel, settings: _Settings, run: Run) -> Solution | None:
    """VROOM heeds neither Ctrl-C nor, while it constructs, its timeout. A process can be ended."""
    pool = loky.ProcessPoolExecutor(max_workers=1)
    try:
        future = pool.submit(_solve, model, settings)
        while not future.done() and not run.should_stop():
            time.sleep(_POLL)
        return future.result() if future.done() else None
    finally:
        pool.shutdown(kill_workers=True)


def _solve(model: IntegerModel, settings: _Settings) -> Solution | None:
    """VROOM's plan, if it serves every job."""
    rows = _rows_of_vehicles(model)
    problem = _problem(model, rows)
    timeout = None
    if math.isfinite(settings.deadline):
        timeout = datetime.timedelta(seconds=max(settings.deadline - time.time(), _LEAST_TIME))
    steps = problem.solve(settings.exploration, settings.threads, timeout).routes
    steps = steps[steps["type"].isin(["job", "pickup", "delivery"])]
    if len(steps) < model.size - model.num_depots:
        return None
    routes = (steps["location_index"] - model.num_depots).groupby(steps["vehicle_id"]).agg(list)
    return model.solution(routes.tolist(), rows[routes.index].tolist())


def _rows_of_vehicles(model: IntegerModel) -> np.ndarray:
    """The fleet's row for each vehicle that VROOM gets.

    Idle vehicles slow it down, so without time or distance limits it gets only a margin.
    """
    fleet, counts = model.vehicles, model.vehicles.count
    if model.durations is None and (fleet.max_distance >= _CEILING).all():
        by_jobs = model.instance.num_jobs / fleet.max_jobs
        by_load = _loads(model).sum() / np.maximum(fleet.capacity, 1)
        enough = np.ceil(_FLEET_MARGIN * np.maximum(by_jobs, by_load)) + _SPARE_VEHICLES
        counts = np.minimum(counts, enough).astype(int)
    return np.repeat(np.arange(len(counts)), counts)


def _loads(model: IntegerModel) -> np.ndarray:
    return np.zeros(model.instance.num_jobs, np.int64) if model.loads is None else model.loads


def _problem(model: IntegerModel, rows: np.ndarray) -> Any:
    import vroom  # Here, because listing the backends imports every plugin.

    problem = vroom.Input()
    distances = model.distances.astype(np.uint32)
    durations = distances if model.durations is None else model.durations.astype(np.uint32)
    problem.set_costs_matrix("car", distances)
    problem.set_distances_matrix("car", distances)
    problem.set_durations_matrix("car", durations)
    for number, row in enumerate(rows):
        problem.add_vehicle(vroom.Vehicle(number, **_vehicle(model, row)))
    for job, load in enumerate(_loads(model).tolist()):
        if model.per_job == 1:
            problem.add_job(vroom.Job(**_stop(model, job), delivery=[load], pickup=[0]))
        else:
            pickup = vroom.ShipmentStep(**_stop(model, 2 * job))
            dropoff = vroom.ShipmentStep(**_stop(model, 2 * job + 1))
            problem.add_shipment(pickup, dropoff, amount=vroom.Amount([load]))
    return problem


def _vehicle(model: IntegerModel, row: int) -> dict[str, Any]:
    """VROOM's keywords for a row of the fleet."""
    fleet = model.vehicles
    keywords = {
        "start": int(fleet.start[row]),
        "end": int(fleet.end[row]),
        "capacity": [int(fleet.capacity[row])],
        "time_window": _window(fleet.earliest[row], fleet.latest[row]),
        "max_tasks": int(fleet.max_jobs[row]) * model.per_job,
    }
    if fleet.max_distance[row] < _CEILING:
        keywords["max_distance"] = int(fleet.max_distance[row])
    return keywords


def _stop(model: IntegerModel, node: int) -> dict[str, Any]:
    """VROOM's keywords for a node, counted from the first after the depots."""
    return {
        "id": node,
        "location": model.num_depots + node,
        "default_service": int(model.service[node]),
        "time_windows": [_window(model.earliest[node], model.latest[node])],
    }


def _window(earliest: int, latest: int) -> Any:
    import vroom

    return vroom.TimeWindow(int(earliest), int(latest))


@mfsolver.hookimpl
def mfsolver_backends() -> dict[str, Vroom]:
    return {"vroom": Vroom()}
