"""Which instances reduce to a choice of the empty links between jobs."""

import numpy as np

from mfsolver.model import Coordinates, Instance
from mfsolver.model.arrays import Bools
from mfsolver.model.features import TIMED, Feature, features
from mfsolver.model.route_limits import RouteLimits
from mfsolver.model.tolerance import exceeds

LINK_FEATURES = frozenset({Feature.SHIPMENTS, Feature.MAX_JOBS, Feature.LIMITED_FLEET})
"""With no other feature, only the empty links between jobs are left to choose."""

FLEET_FEATURES = LINK_FEATURES | {
    Feature.MIXED_FLEET,
    Feature.OTHER_END,
    Feature.OPEN_ROUTES,
    Feature.MAX_DISTANCE,
    Feature.MAX_DURATION,
    Feature.TIME_WINDOWS,
    Feature.VEHICLE_COSTS,
    Feature.FEWEST_VEHICLES,
}
"""With these, too, but each link is also subject to the limits of the route that it is in."""


def is_plain(instance: Instance, locked: Bools | None = None) -> bool:
    """Whether this is the MFVRP paper's problem: all jobs, and free links from one depot."""
    if locked is not None or not features(instance) <= LINK_FEATURES:
        return False
    limits = RouteLimits.of(instance)
    return limits.min_routes <= limits.max_routes


def why_not_links(instance: Instance) -> str | None:
    """What keeps an instance with :data:`FLEET_FEATURES` from being a choice of links."""
    if not fits_everywhere(instance) and len(np.unique(instance.fleet.capacity)) > 1:
        return "needs every job to fit every vehicle; use pyvrp"
    if has_rounded_limits(instance):
        return "cannot keep limits on rounded distances; use pyvrp, or --rounding none"
    return None


def fits_everywhere(instance: Instance) -> bool:
    """Whether every job fits every vehicle."""
    return not exceeds(instance.jobs.load.max(initial=0), instance.fleet.capacity.min())


def has_rounded_limits(instance: Instance) -> bool:
    """Whether limits apply to distances that are rounded, which the kernels' are not."""
    metric = instance.metric
    is_rounded = isinstance(metric, Coordinates) and metric.rounding.mode != "none"
    return is_rounded and not features(instance).isdisjoint(TIMED | {Feature.MAX_DISTANCE})
