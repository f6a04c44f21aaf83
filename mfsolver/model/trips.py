"""The defaults and plausibility checks behind :meth:`Instance.from_trips`."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from mfsolver.errors import InputError, alert, unknown_name
from mfsolver.model import arrays
from mfsolver.model.arrays import Floats, Ints
from mfsolver.model.fleet import OPEN, Fleet
from mfsolver.model.jobs import Jobs, Unserved
from mfsolver.model.metric import Coordinates, GreatCircle, Plane

DEFAULT_MAX_JOBS = 15
STRAY_FACTOR = 10  # A stray is this many times further out than nearly all other places,
STRAY_KM = 100  # and on the globe at least this far, since airports and suburbs are no mistake.


def given_places(
    pickups: ArrayLike, dropoffs: ArrayLike, depots: ArrayLike | None
) -> tuple[Ints, Ints]:
    """The (jobs, 2) places and the depots of trips on a metric that the user built."""
    if depots is None:
        raise InputError("depots is missing; with your own metric, give the depots' indices.")
    origins = arrays.indices("pickups", pickups)
    destinations = arrays.indices("dropoffs", dropoffs)
    _require_pairs(origins, destinations)
    return np.column_stack([origins, destinations]), arrays.indices("depots", depots).reshape(-1)


def lay_out(
    metric: str,
    rounding: str,
    pickups: ArrayLike,
    dropoffs: ArrayLike,
    depots: ArrayLike | None,
    assumptions: list[str],
) -> tuple[Coordinates, Ints, Ints]:
    """A metric over the trips' coordinates, with the (jobs, 2) places and the depots in it."""
    kinds: dict[str, type[Coordinates]] = {"plane": Plane, "great_circle": GreatCircle}
    if metric not in kinds:
        raise unknown_name("metric", metric, kinds)
    kind = kinds[metric]
    origins, destinations = kind.checked("pickups", pickups), kind.checked("dropoffs", dropoffs)
    _require_pairs(origins, destinations)
    if depots is None:
        depots = median_point(kind, origins) if len(origins) else np.zeros(2)
        assumptions.append(f"The depot is the median pickup, {spell(depots)} (set --depot).")
    bases = kind.checked("depots", np.atleast_2d(arrays.floats("depots", depots)))
    stops = np.hstack([origins, destinations]).reshape(-1, 2)
    places = len(bases) + np.arange(len(stops)).reshape(-1, 2)
    return kind(np.vstack([bases, stops]), rounding), places, np.arange(len(bases))


def median_point(kind: type[Coordinates], points: Floats) -> Floats:
    """The component-wise median. On the globe, longitudes run on across ±180."""
    if not issubclass(kind, GreatCircle) or np.ptp(points[:, 1]) <= 180:
        return np.median(points, axis=0)
    lat, lon = points.T
    mean = np.angle(np.exp(1j * np.radians(lon)).sum(), deg=True)
    middle = np.median(lon + 360 * np.round((mean - lon) / 360))
    return np.array([np.median(lat), middle - 360 * np.round(middle / 360)])


def pickup_windows(earliest: ArrayLike, latest: ArrayLike, count: int) -> list[Floats]:
    """The earliest and the latest time of both stops. Drop-offs are free."""
    windows = []
    for name, times, free in (("earliest", earliest, -np.inf), ("latest", latest, np.inf)):
        pair = np.broadcast_arrays(arrays.floats(name, times, finite=False), free)
        windows.append(np.stack(pair, axis=-1))
        if windows[-1].shape[:-1] not in ((), (count,)):
            raise InputError(f"{name} has shape {pair[0].shape}; expected ({count},).")
    return windows


def fleet_at(depots: Ints, fleet: Fleet | None) -> Fleet:
    """The user's fleet with places for its depot numbers, or else endless identical vehicles."""
    if fleet is None:
        return Fleet(start=depots)
    for name, used in (("start", fleet.start), ("end", fleet.end)):
        arrays.require(used < len(depots), name, used, f"there are only {len(depots)} depots")
    end = np.where(fleet.end == OPEN, OPEN, depots[fleet.end])
    return replace(fleet, start=depots[fleet.start], end=end)


def with_defaults(fleet: Fleet, jobs: Jobs, is_limited: bool, assumptions: list[str]) -> Fleet:
    """Limits the jobs per route if nothing else ends one: the cheapest plan would be one route."""
    size = fleet.count.sum()
    if np.isinf(size):
        assumptions.append("The fleet is unlimited (set --vehicles).")
    limits = (fleet.max_jobs, fleet.max_distance, fleet.max_duration, fleet.latest, jobs.latest)
    if is_limited or any(np.isfinite(limit).any() for limit in limits):
        return fleet
    max_jobs = max(DEFAULT_MAX_JOBS, math.ceil(len(jobs) / max(size, 1)))
    assumptions.append(f"A route has at most {max_jobs} jobs (set --max-jobs).")
    return fleet.changed(max_jobs=max_jobs)


def without_off_map(jobs: Jobs, reasons: dict[int, str]) -> tuple[Jobs, list[Unserved]]:
    """The jobs that have none of the ``reasons``, which go by index, and the others."""
    if not reasons:
        return jobs, []
    unserved = [Unserved(jobs.ids.item(job), reason) for job, reason in reasons.items()]
    message = (
        f"{len(unserved):,} of {len(jobs):,} jobs are off the map, and are listed as unserved. "
        f"The first is job {unserved[0].job}: {unserved[0].reason}."
    )
    alert(message)
    return jobs.take(np.delete(np.arange(len(jobs)), list(reasons))), unserved


def require_no_clock(jobs: Jobs, fleet: Fleet) -> None:
    """For trips without a speed, where minutes cannot be set against kilometres."""
    remedy = "With distances in km or metres that needs a speed: give --speed in km/h."
    is_timed = np.isfinite(jobs.earliest[:, 0]) | np.isfinite(jobs.latest[:, 0])
    if is_timed.any():
        row = jobs.rows[is_timed.argmax()]
        raise InputError(f"The job in row {row + 1} has a pickup time. {remedy}")
    if np.isfinite([fleet.max_duration, fleet.earliest, fleet.latest]).any():
        raise InputError(f"The routes have a time limit. {remedy}")


def warn_of_strays(metric: Coordinates, jobs: Jobs, depots: Ints) -> None:
    """Warns of depots and trips so far from the rest that they are probably mistakes."""
    sample = jobs.places[:: 1 + len(jobs) // 10_000].ravel()
    centre = median_point(type(metric), metric.points[sample])

    def reach(points: Floats) -> Floats:
        around = type(metric)(np.vstack([centre, points]))
        return around.pairs(np.array(0), np.arange(1, len(points) + 1))

    away = reach(metric.points)
    globe = isinstance(metric, GreatCircle)
    usual = np.quantile(away[sample], 0.98 if len(jobs) > 100 else 0.75, method="lower")
    limit = max(STRAY_FACTOR * float(usual), STRAY_KM if globe else 0) or np.inf
    unit = " km" if globe else ""
    for depot in depots[away[depots] > limit]:
        point = metric.points[depot]
        message = f"The depot {spell(point)} is {away[depot]:,.0f}{unit} from the trips."
        if (not globe or abs(point[1]) <= 90) and reach(point[::-1][None])[0] <= limit:
            message += f" Did you mean {spell(point[::-1])}? The order is {','.join(metric.axes)}."
        alert(message)
    furthest = away[jobs.places].max(axis=1)
    if num_strays := np.count_nonzero(furthest > limit):
        worst = np.argsort(-furthest)[: min(num_strays, 3)]
        named = ", ".join(f"job {jobs.ids[job]} ({furthest[job]:,.0f}{unit})" for job in worst)
        more = f" and {num_strays - len(worst):,} more" if num_strays > len(worst) else ""
        message = f"Far from the other trips: {named}{more}. Check those coordinates."
        alert(message)


def _require_pairs(pickups: np.ndarray, dropoffs: np.ndarray) -> None:
    if pickups.shape != dropoffs.shape:
        raise InputError(
            f"pickups has shape {pickups.shape} and dropoffs {dropoffs.shape}; "
            "give one of each for every job."
        )


def spell(point: ArrayLike) -> str:
    return ",".join(f"{value:.9g}" for value in np.ravel(point))
