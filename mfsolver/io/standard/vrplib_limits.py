"""What a VRPLIB file cannot hold, since vrplib or ``pyvrp.read`` would miss it or misread it."""

import numpy as np

from mfsolver.errors import UnsupportedError
from mfsolver.io.standard.fields import NO_LIMIT
from mfsolver.model import OPEN, Instance
from mfsolver.model.arrays import Floats
from mfsolver.model.features import TIMED, Feature, features


def require_expressible(instance: Instance) -> None:
    """Refuses the instance, with all that stands in the way."""
    obstacles = [name for name, applies in _obstacles(instance).items() if applies]
    if obstacles:
        raise cannot_hold(", or ".join(obstacles))


def cannot_hold(what: str) -> UnsupportedError:
    return UnsupportedError(
        f"VRPLIB, as vrplib and PyVRP read it, cannot hold {what}. Write .json instead."
    )


def are_whole(numbers: Floats) -> bool:
    return bool(np.all(numbers == np.floor(numbers)))


def _obstacles(instance: Instance) -> dict[str, bool | np.bool_]:
    jobs, fleet = instance.jobs, instance.fleet
    present = features(instance)
    is_paired = Feature.SHIPMENTS in present
    is_open = fleet.end == OPEN
    max_jobs = fleet.max_jobs.min()
    num_depots = len(np.unique(fleet.start))
    num_shifts = np.unique([fleet.start, fleet.earliest, fleet.latest], axis=1).shape[1]
    columns = [jobs.load, jobs.earliest, jobs.latest, jobs.service, fleet.earliest, fleet.latest]
    loads_and_times = np.concatenate([column[np.isfinite(column)] for column in columns])
    return {
        "routes that end at another depot": Feature.OTHER_END in present,
        "travel times that differ from distances": Feature.TRAVEL_TIMES in present,
        f"the objective '{instance.objective}' (give --objective distance)": (
            Feature.MAKESPAN in present or Feature.FEWEST_VEHICLES in present
        ),
        f"a limit of {max_jobs:g} jobs a route (lift it with --max-jobs {len(jobs)})": (
            max_jobs < len(jobs)
        ),
        "open and closed routes together": is_open.any() and not is_open.all(),
        "a speed": instance.speed != 1 and not present.isdisjoint(TIMED),
        "shifts that differ at one depot": num_shifts > num_depots,
        "pickups and deliveries from several depots": is_paired and num_depots > 1,
        "decimals in the loads or times of pickups and deliveries (use a smaller unit)": (
            is_paired and not are_whole(loads_and_times)
        ),
        "decimals in a cost per distance": not are_whole(fleet.distance_cost),
        f"loads or times of {NO_LIMIT:g} or more (use a larger unit)": (
            (np.abs(loads_and_times) >= NO_LIMIT).any()
        ),
        "an instance without jobs or vehicles": len(jobs) == 0 or not fleet.count.any(),
    }
