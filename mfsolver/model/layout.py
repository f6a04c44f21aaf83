"""Gives the stops and depots of trips their places in a metric. For maps, see ``snapping``."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mfsolver.errors import InputError, unknown_name
from mfsolver.model import arrays
from mfsolver.model.arrays import Ints
from mfsolver.model.assumptions import depot_at_median
from mfsolver.model.metric import Coordinates, GreatCircle, Metric, Plane
from mfsolver.model.points import median_point

_KINDS: dict[str, type[Coordinates]] = {"plane": Plane, "great_circle": GreatCircle}


class Layout(NamedTuple):
    """Where trips are.

    Attributes
    ----------
    places, depots
        (jobs, 2) and (depots,) indices into ``metric``.
    assumptions
        What had to be assumed, one sentence each.
    off_map
        By index, the jobs whose places mean nothing, and why.
    """

    metric: Metric
    places: Ints
    depots: Ints
    assumptions: Sequence[str] = ()
    off_map: Mapping[int, str] = {}


def lay_out_indices(
    metric: Metric, pickups: ArrayLike, dropoffs: ArrayLike, depots: ArrayLike | None
) -> Layout:
    """For trips between the places of a metric that the user built."""
    if depots is None:
        raise InputError("depots is missing; with your own metric, give the depots' indices.")
    origins = arrays.indices("pickups", pickups)
    destinations = arrays.indices("dropoffs", dropoffs)
    _require_pairs(origins, destinations)
    places = np.column_stack([origins, destinations])
    return Layout(metric, places, arrays.indices("depots", depots).reshape(-1))


def lay_out_points(
    metric: str, pickups: ArrayLike, dropoffs: ArrayLike, depots: ArrayLike | None, rounding: str
) -> Layout:
    """For trips between coordinates. The depots come first, and then each job's two stops."""
    if metric not in _KINDS:
        raise unknown_name("metric", metric, _KINDS)
    kind = _KINDS[metric]
    origins, destinations = kind.checked("pickups", pickups), kind.checked("dropoffs", dropoffs)
    _require_pairs(origins, destinations)
    assumptions = []
    if depots is None:
        depots = median_point(kind, origins) if len(origins) else np.zeros(2)
        assumptions.append(depot_at_median(depots))
    bases = kind.checked("depots", np.atleast_2d(arrays.floats("depots", depots)))
    stops = np.hstack([origins, destinations]).reshape(-1, 2)
    return Layout(
        metric=kind(np.vstack([bases, stops]), rounding),
        places=len(bases) + np.arange(len(stops)).reshape(-1, 2),
        depots=np.arange(len(bases)),
        assumptions=assumptions,
    )


def _require_pairs(pickups: np.ndarray, dropoffs: np.ndarray) -> None:
    if pickups.shape != dropoffs.shape:
        raise InputError(
            f"pickups has shape {pickups.shape} and dropoffs {dropoffs.shape}; "
            "give one of each for every job."
        )
