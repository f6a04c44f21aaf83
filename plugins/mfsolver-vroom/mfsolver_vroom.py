"""``--backend vroom``: VROOM, through pyvroom."""

import datetime
import math
import time
from dataclasses import dataclass
from typing import Any, ClassVar

import loky
import numpy as np

import mfsolver
from mfsolver import Feature, Instance, IntegerModel, Run, Solution

_CEILING = 2**32 - 1  # VROOM's numbers have 32 bits.
_MAX_STOPS = 12_000


@dataclass(frozen=True)
class Vroom:
    """VROOM's construction heuristics and local search. ``exploration`` runs from 0 to 5."""

    name: ClassVar[str] = "vroom"
    features: ClassVar[frozenset[Feature]] = frozenset(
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
        model = IntegerModel(instance, _CEILING / (4 * instance.jobs.places.size + 400), _CEILING)
        level = (5 if model.size < 300 else 1) if self.exploration is None else self.exploration
        arguments = (model, level, run.threads, time.time() + 0.9 * run.remaining)
        if model.size < 150:
            return _solve(*arguments)
        # VROOM heeds neither Ctrl-C nor, while it constructs, its timeout. A process can be ended.
        pool = loky.ProcessPoolExecutor(1)
        try:
            future = pool.submit(_solve, *arguments)
            while not future.done() and not run.should_stop():
                time.sleep(0.02)
            return future.result() if future.done() else None
        finally:
            pool.shutdown(kill_workers=True)


def _solve(model: IntegerModel, level: int, threads: int, deadline: float) -> Solution | None:
    problem, types = _problem(model)
    seconds = max(deadline - time.time(), 1e-3)
    timeout = datetime.timedelta(seconds=seconds) if math.isfinite(seconds) else None
    steps = problem.solve(level, threads, timeout).routes
    steps = steps[steps["type"].isin(["job", "pickup", "delivery"])]
    if len(steps) < model.size - model.num_depots:
        return None
    routes = (steps["location_index"] - model.num_depots).groupby(steps["vehicle_id"]).agg(list)
    return model.solution(routes.tolist(), types[routes.index].tolist())


def _problem(model: IntegerModel) -> tuple[Any, np.ndarray]:
    """VROOM's input, and the fleet's row for each of its vehicles."""
    import vroom

    fleet, problem, count = model.vehicles, vroom.Input(), model.instance.num_jobs
    distances = model.distances.astype(np.uint32)
    is_timed = model.durations is not None
    problem.set_costs_matrix("car", distances)
    problem.set_distances_matrix("car", distances)
    problem.set_durations_matrix(
        "car", np.asarray(model.durations, np.uint32) if is_timed else distances
    )
    loads = np.zeros(count, np.int64) if model.loads is None else model.loads

    # Idle vehicles slow it down, so without time or distance limits it gets only a margin.
    needed = np.maximum(count / fleet.max_jobs, loads.sum() / np.maximum(fleet.capacity, 1))
    is_tight = is_timed or (fleet.max_distance < _CEILING).any()
    counts = np.minimum(fleet.count, count if is_tight else np.ceil(1.2 * needed) + 3).astype(int)
    types = np.repeat(np.arange(len(counts)), counts)
    for number, row in enumerate(types):
        shift = vroom.TimeWindow(int(fleet.earliest[row]), int(fleet.latest[row]))
        limits = {"max_tasks": int(fleet.max_jobs[row]) * model.per_job}
        if fleet.max_distance[row] < _CEILING:
            limits["max_distance"] = int(fleet.max_distance[row])
        ends = int(fleet.start[row]), int(fleet.end[row])
        capacity = [int(fleet.capacity[row])]
        problem.add_vehicle(
            vroom.Vehicle(number, *ends, capacity=capacity, time_window=shift, **limits)
        )

    def stop(node: int) -> dict[str, Any]:
        window = vroom.TimeWindow(int(model.earliest[node]), int(model.latest[node]))
        place, service = model.num_depots + node, int(model.service[node])
        return {"id": node, "location": place, "default_service": service, "time_windows": [window]}

    for job, load in enumerate(loads.tolist()):
        if model.per_job == 1:
            problem.add_job(vroom.Job(**stop(job), delivery=[load], pickup=[0]))
        else:
            ends = [vroom.ShipmentStep(**stop(2 * job + step)) for step in range(2)]
            problem.add_shipment(*ends, amount=vroom.Amount([load]))
    return problem, types


@mfsolver.hookimpl
def mfsolver_backends() -> dict[str, Vroom]:
    return {"vroom": Vroom()}
