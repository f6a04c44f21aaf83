"""Warns of depots and trips so far from the rest that they are probably mistakes."""

import numpy as np

from mfsolver.errors import alert
from mfsolver.model.arrays import Floats, Ints
from mfsolver.model.jobs import Jobs
from mfsolver.model.metric import Coordinates, GreatCircle
from mfsolver.model.points import median_point, point_as_text

# These are rules of thumb. They decide on warnings alone, and never on a plan.
_STRAY_FACTOR = 10  # A stray is this many times further out than nearly all other stops,
_STRAY_KM = 100  # and on the globe at least this far, since airports and suburbs are no mistake.
_NEARLY_ALL = 0.98  # The share of the stops that is meant by "nearly all".
_FEW_JOBS = 100  # Up to so many, a few strays would be more than the other 2%,
_NEARLY_ALL_OF_FEW = 0.75  # so this share is taken instead.
_SAMPLE_JOBS = 10_000  # Enough for a median and that quantile.
_STRAYS_NAMED = 3


def warn_of_strays(metric: Coordinates, jobs: Jobs, depots: Ints) -> None:
    """``jobs`` must not be empty."""
    stride = 1 + len(jobs) // _SAMPLE_JOBS
    sample = jobs.places[::stride].ravel()
    centre = median_point(type(metric), metric.points[sample])
    away = _distances_from(centre, metric.points, type(metric))
    limit = _limit(metric, away[sample], len(jobs))
    unit = " km" if isinstance(metric, GreatCircle) else ""

    for depot in depots[away[depots] > limit]:
        point = metric.points[depot]
        message = f"The depot {point_as_text(point)} is {away[depot]:,.0f}{unit} from the trips."
        if _is_near_if_swapped(metric, point, centre, limit):
            swapped, order = point_as_text(point[::-1]), ",".join(metric.axes)
            message += f" Did you mean {swapped}? The order is {order}."
        alert(message)

    furthest = away[jobs.places].max(axis=1)
    num_strays = np.count_nonzero(furthest > limit)
    if num_strays:
        worst = np.argsort(-furthest)[: min(num_strays, _STRAYS_NAMED)]
        named = ", ".join(f"job {jobs.ids[job]} ({furthest[job]:,.0f}{unit})" for job in worst)
        if num_strays > len(worst):
            named += f" and {num_strays - len(worst):,} more"
        alert(f"Far from the other trips: {named}. Check those coordinates.")


def _distances_from(centre: Floats, points: Floats, kind: type[Coordinates]) -> Floats:
    return kind(np.vstack([centre, points])).pairs(np.array(0), np.arange(1, len(points) + 1))


def _limit(metric: Coordinates, stops_away: Floats, num_jobs: int) -> float:
    """The distance from the centre beyond which a place is a stray."""
    share = _NEARLY_ALL if num_jobs > _FEW_JOBS else _NEARLY_ALL_OF_FEW
    limit = _STRAY_FACTOR * float(np.quantile(stops_away, share, method="lower"))
    if isinstance(metric, GreatCircle):
        return max(limit, _STRAY_KM)
    return limit if limit > 0 else np.inf  # Stops that are all at one point give no scale.


def _is_near_if_swapped(metric: Coordinates, point: Floats, centre: Floats, limit: float) -> bool:
    swapped = point[None, ::-1]
    if isinstance(metric, GreatCircle) and (np.abs(swapped) > GreatCircle.LIMITS).any():
        return False
    return bool(_distances_from(centre, swapped, type(metric))[0] <= limit)
