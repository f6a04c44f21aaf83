"""The limits and costs that users lay over any instance, by keyword or on the command line."""

from dataclasses import dataclass, replace

import numpy as np

from mfsolver.errors import InputError
from mfsolver.model import arrays
from mfsolver.model.fleet import OPEN, Fleet
from mfsolver.model.jobs import Jobs, Shipments

_LIMITS = ("capacity", "max_jobs", "max_distance", "max_duration")


@dataclass(frozen=True, kw_only=True)
class Rules:
    """What is ``None`` stays as the instance has it. See :func:`mfsolver.read` for the fields."""

    max_jobs: float | None = None
    vehicles: int | None = None
    capacity: float | None = None
    open: bool = False
    objective: str | None = None
    speed: float | None = None
    pickup_service: float | None = None
    dropoff_service: float | None = None
    max_distance: float | None = None
    max_duration: float | None = None

    def on_fleet(self, fleet: Fleet) -> Fleet:
        changes = {name: value for name in _LIMITS if (value := getattr(self, name)) is not None}
        if self.open:
            changes["end"] = OPEN
        if self.vehicles is not None:
            size = arrays.counts("vehicles", self.vehicles, (), minimum=1)
            if len(np.unique(fleet.start)) < fleet.num_types and len(np.unique(fleet.capacity)) > 1:
                raise InputError("vehicles cannot be spread over a mixed fleet; leave it out.")
            changes["count"] = np.ceil((size - np.arange(fleet.num_types)) / fleet.num_types)
        return replace(fleet, **changes) if changes else fleet

    def on_jobs(self, jobs: Jobs) -> Jobs:
        if self.pickup_service is None and self.dropoff_service is None:
            return jobs
        if self.pickup_service is not None and not isinstance(jobs, Shipments):
            raise InputError("Deliveries have no pickup. Give dropoff_service instead.")
        service = jobs.service.copy()
        for column, name in ((0, "pickup_service"), (-1, "dropoff_service")):
            if (value := getattr(self, name)) is not None:
                service[:, column] = arrays.floats(name, value, (len(jobs),), minimum=0)
        return replace(jobs, service=service)
