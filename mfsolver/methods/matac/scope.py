"""Which instances the makespan methods take."""

from typing import NamedTuple

import numpy as np

from mfsolver.methods.matac.stops import vehicle_counts
from mfsolver.model import Instance
from mfsolver.model.features import Feature, features

FEATURES = frozenset(
    {
        Feature.SHIPMENTS,
        Feature.SHARED_LOADS,
        Feature.LIMITED_FLEET,
        Feature.MIXED_FLEET,
        Feature.OTHER_END,
        Feature.OPEN_ROUTES,
        Feature.MAKESPAN,
    }
)


class GameSize(NamedTuple):
    jobs: int
    vehicles: int


# The largest games, as rules of thumb. A policy compares all pairs of jobs at every stop, so its
# work grows with the cube of the jobs. That of a greedy rule grows with the square.
POLICY_LIMIT = GameSize(jobs=300, vehicles=100)
GREEDY_LIMIT = GameSize(jobs=3000, vehicles=3000)


def why_no_game(instance: Instance, limit: GameSize) -> str | None:
    """What keeps an instance with only the :data:`FEATURES` from being a game of that size."""
    if Feature.MAKESPAN not in features(instance):
        return "minimises the makespan; give --objective makespan"
    if len(np.unique(instance.fleet.capacity[instance.fleet.count > 0])) > 1:
        return "needs vehicles of one capacity; use ortools"
    size = GameSize(instance.num_jobs, vehicle_counts(instance).sum())
    if size.jobs > limit.jobs or size.vehicles > limit.vehicles:
        return (
            f"takes up to {limit.jobs:,} jobs and {limit.vehicles:,} vehicles, and this is "
            f"too large, with {size.jobs:,} and {size.vehicles:,}; use ortools"
        )
    return None
