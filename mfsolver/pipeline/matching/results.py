"""An earlier result's plan in the words that a file would use."""

import numpy as np

from mfsolver.errors import InputError
from mfsolver.io.plans.stated import Places, StatedPlan, StatedStarts, StatedStops, StatedVehicles
from mfsolver.model import Instance, Solution, arrays

_LABEL = "The initial result"


def stated_by(instance: Instance, plan: Solution) -> StatedPlan:
    """``plan``, by the names and places of the ``instance`` that it was made for.

    A result is only matched leniently, where the one fault is to have nothing in common.
    """
    jobs, steps = np.divmod(plan.stops, instance.jobs.stops_per_job)
    stops = StatedStops(
        jobs=_as_names(instance.jobs.ids[jobs]),
        steps=steps,
        places=instance.metric.describe(instance.jobs.places.ravel()[plan.stops]),
        mentions=arrays.segment_of(plan.offsets),
        fault=lambda *_: _shares_no("job id"),
    )
    vehicles = StatedVehicles(
        names=None if instance.fleet.ids is None else _as_names(plan.vehicles(instance.fleet)),
        numbers=plan.numbers(instance.fleet),
        types=plan.vehicle_types,
        fault=lambda *_: _shares_no("vehicle"),
    )
    starts = StatedStarts(
        places=starts_of(instance, plan),
        mentions=np.arange(plan.num_routes),
        fault=lambda *_: _shares_no("depot"),
    )
    return StatedPlan(_LABEL, vehicles, stops, starts)


def starts_of(instance: Instance, plan: Solution) -> Places:
    return instance.metric.describe(instance.fleet.start[plan.vehicle_types])


def _as_names(ids: np.ndarray) -> list[str]:
    return list(map(str, ids.tolist()))


def _shares_no(thing: str) -> InputError:
    return InputError(f"{_LABEL} shares no {thing} with this instance; leave it out.")
