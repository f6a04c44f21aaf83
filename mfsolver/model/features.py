"""What an instance asks of a backend, derived from its columns and never stored."""

from enum import StrEnum

import numpy as np

from mfsolver.model import OPEN, Deliveries, Instance, Objective
from mfsolver.model.tolerance import allowance


class Feature(StrEnum):
    """A backend declares those that it honours, and is refused instances with any other."""

    SHIPMENTS = "pickups and drop-offs"
    DELIVERIES = "deliveries from a depot"
    SHARED_LOADS = "several shipments on board at once"
    MAX_JOBS = "a limit on jobs per route"
    LIMITED_FLEET = "a limited fleet"
    MIXED_FLEET = "several depots or vehicle types"
    OTHER_END = "routes that end at another depot"
    OPEN_ROUTES = "open routes"
    MAX_DISTANCE = "a limit on route distance"
    MAX_DURATION = "a limit on route duration"
    TIME_WINDOWS = "time windows"
    TRAVEL_TIMES = "travel times that differ from distances"
    VEHICLE_COSTS = "fixed or per-distance vehicle costs"
    FEWEST_VEHICLES = "the fewest-vehicles objective"
    MAKESPAN = "the makespan objective"


TIMED = frozenset({Feature.MAX_DURATION, Feature.TIME_WINDOWS, Feature.MAKESPAN})


def features(instance: Instance) -> frozenset[Feature]:
    """The features that ``instance`` has."""
    jobs, fleet = instance.jobs, instance.fleet
    has_deliveries = isinstance(jobs, Deliveries)
    windows = (jobs.earliest, jobs.latest, fleet.earliest, fleet.latest)
    present = {
        Feature.SHIPMENTS: not has_deliveries,
        Feature.DELIVERIES: has_deliveries,
        Feature.SHARED_LOADS: not has_deliveries and _two_jobs_fit(instance),
        Feature.MAX_JOBS: np.isfinite(fleet.max_jobs).any(),
        Feature.LIMITED_FLEET: np.isfinite(fleet.count).any(),
        Feature.MIXED_FLEET: fleet.num_types > 1,
        Feature.OTHER_END: ((fleet.end != OPEN) & (fleet.end != fleet.start)).any(),
        Feature.OPEN_ROUTES: (fleet.end == OPEN).any(),
        Feature.MAX_DISTANCE: np.isfinite(fleet.max_distance).any(),
        Feature.MAX_DURATION: np.isfinite(fleet.max_duration).any(),
        Feature.TIME_WINDOWS: any(np.isfinite(times).any() for times in windows),
        Feature.VEHICLE_COSTS: fleet.fixed_cost.any() or (fleet.distance_cost != 1).any(),
        Feature.FEWEST_VEHICLES: instance.objective is Objective.VEHICLES,
        Feature.MAKESPAN: instance.objective is Objective.MAKESPAN,
    }
    is_timed = any(present[feature] for feature in TIMED)
    present[Feature.TRAVEL_TIMES] = is_timed and instance.metric.durations is not None
    return frozenset(feature for feature, has in present.items() if has)


def _two_jobs_fit(instance: Instance) -> bool:
    """Whether the largest vehicle can carry the two lightest jobs at once."""
    if instance.num_jobs < 2:
        return False
    lightest_pair = np.partition(instance.jobs.load, 1)[:2].sum()
    return bool(lightest_pair <= allowance(instance.fleet.capacity.max()))
