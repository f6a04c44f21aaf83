"""The defaults and plausibility checks behind :meth:`Instance.from_trips`."""

import math
import warnings

import numpy as np
from numpy.typing import ArrayLike

from mfsolver.errors import InputError, InputWarning
from mfsolver.model import arrays
from mfsolver.model.arrays import Floats, Ints
from mfsolver.model.fleet import Fleet
from mfsolver.model.jobs import Jobs
from mfsolver.model.metric import Coordinates, GreatCircle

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
    kind: type[Coordinates],
    pickups: ArrayLike,
    dropoffs: ArrayLike,
    depots: ArrayLike | None,
    assumptions: list[str],
) -> tuple[Coordinates, Ints, Ints]:
    """A metric over the trips' coordinates, with the (jobs, 2) places and the depots in it."""
    origins, destinations = kind.checked("pickups", pickups), kind.checked("dropoffs", dropoffs)
    _require_pairs(origins, destinations)
    if depots is None:
        depots = np.median(origins, axis=0) if len(origins) else np.zeros(2)
        assumptions.append(f"The depot is the median pickup, {_spell(depots)} (set --depot).")
    bases = kind.checked("depots", np.atleast_2d(arrays.floats("depots", depots)))
    stops = np.hstack([origins, destinations]).reshape(-1, 2)
    places = len(bases) + np.arange(len(stops)).reshape(-1, 2)
    return kind(np.vstack([bases, stops])), places, np.arange(len(bases))


def fleet_at(
    depots: Ints,
    num_jobs: int,
    max_jobs: float | None,
    vehicles: int | None,
    assumptions: list[str],
) -> Fleet:
    """Identical vehicles that carry one job at a time, spread evenly over the depots."""
    count: ArrayLike = np.inf
    needed = 0
    if vehicles is None:
        assumptions.append("The fleet is unlimited (set --vehicles).")
    elif np.isfinite(size := arrays.counts("vehicles", vehicles, (), minimum=1)):
        count = np.ceil((size - np.arange(len(depots))) / max(len(depots), 1))
        needed = math.ceil(num_jobs / size)
    if max_jobs is None:
        # With no limit at all, the cheapest plan is one endless route.
        max_jobs = max(DEFAULT_MAX_JOBS, needed)
        assumptions.append(f"A route has at most {max_jobs} jobs (set --max-jobs).")
    return Fleet(start=depots, count=count, max_jobs=max_jobs)


def warn_of_strays(metric: Coordinates, jobs: Jobs, depots: Ints) -> None:
    """Warns of depots and trips so far from the rest that they are probably mistakes."""
    sample = jobs.places[:: 1 + len(jobs) // 10_000].ravel()
    centre = np.median(metric.points[sample], axis=0)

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
        message = f"The depot {_spell(point)} is {away[depot]:,.0f}{unit} from the trips."
        if (not globe or abs(point[1]) <= 90) and reach(point[::-1][None])[0] <= limit:
            message += f" Did you mean {_spell(point[::-1])}? The order is {','.join(metric.axes)}."
        warnings.warn(message, InputWarning, stacklevel=3)
    furthest = away[jobs.places].max(axis=1)
    if num_strays := np.count_nonzero(furthest > limit):
        worst = np.argsort(-furthest)[: min(num_strays, 3)]
        named = ", ".join(f"job {jobs.ids[job]} ({furthest[job]:,.0f}{unit})" for job in worst)
        more = f" and {num_strays - len(worst):,} more" if num_strays > len(worst) else ""
        message = f"Far from the other trips: {named}{more}. Check those coordinates."
        warnings.warn(message, InputWarning, stacklevel=3)


def _require_pairs(pickups: np.ndarray, dropoffs: np.ndarray) -> None:
    if pickups.shape != dropoffs.shape:
        raise InputError(
            f"pickups has shape {pickups.shape} and dropoffs {dropoffs.shape}; "
            "give one of each for every job."
        )


def _spell(point: ArrayLike) -> str:
    return ",".join(f"{value:.9g}" for value in np.ravel(point))
