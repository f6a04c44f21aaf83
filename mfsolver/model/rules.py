"""The limits and costs that users lay over any instance, by keyword or on the command line."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mfsolver.errors import InputError, unknown_name
from mfsolver.model import arrays, units
from mfsolver.model.arrays import Floats
from mfsolver.model.fleet import OPEN, Fleet
from mfsolver.model.jobs import Jobs, Shipments
from mfsolver.model.metric import Metric
from mfsolver.model.objective import Objective
from mfsolver.model.options import Option

TIME_GROUP = "time, in minutes for lat/lon and street maps"
"""The heading in ``--help`` of the options that hold a time or a speed."""

# The rules that fill the fleet's column of the same name.
_FLEET_COLUMNS = ("capacity", "max_jobs", "max_distance", "max_duration")


@dataclass(frozen=True, kw_only=True)
class Rules:
    """What is ``None`` stays as the instance has it. See :func:`mfsolver.read` for the fields.

    Each field is a keyword of ``read`` and of ``Instance.from_trips``, and a flag of every command
    that reads an instance.
    """

    max_jobs: float | None = Option(
        "most jobs in one route (trips: 15)",
        "Trips get that limit only if their routes have no other, and a higher one if the fleet "
        "needs it.",
        metavar="N",
        parse=int,
    ).field()
    vehicles: int | None = Option(
        "size of the fleet (trips: unlimited)",
        "The vehicles are spread evenly over the depots.",
        metavar="N",
        parse=int,
    ).field()
    capacity: float | None = Option(
        "load that a vehicle carries at once (trips: one job)", metavar="N", parse=float
    ).field()
    open: bool = Option("vehicles stay at their last stop", is_switch=True).field(False)
    objective: str | None = Option(
        "what to minimise",
        'It is ``"distance"``, ``"vehicles"`` or ``"makespan"``.',
        choices=[objective.value for objective in Objective],
    ).field()
    speed: float | None = Option(
        "in km/h for lat/lon and street maps, else distance per unit of time",
        "For km/h, a map must be in metres or km, and times are then in minutes. Otherwise the "
        "default is 1.",
        metavar="V",
        parse=float,
        group=TIME_GROUP,
    ).field()
    pickup_service: float | None = Option(
        "time spent at each pickup", metavar="T", parse=float, group=TIME_GROUP
    ).field()
    dropoff_service: float | None = Option(
        "time spent at each drop-off", metavar="T", parse=float, group=TIME_GROUP
    ).field()
    max_distance: float | None = Option("longest route", metavar="D", parse=float).field()
    max_duration: float | None = Option(
        "longest time from a route's start to its end", metavar="T", parse=float, group=TIME_GROUP
    ).field()

    def on_speed(self, speed: float, metric: Metric) -> float:
        """The distance that a vehicle covers in ``metric`` per unit of time."""
        if self.speed is None:
            return speed
        return units.own_speed(metric, checked_speed(self.speed))

    def on_objective(self, objective: Objective) -> Objective:
        return checked_objective(self.objective or objective)

    def on_fleet(self, fleet: Fleet) -> Fleet:
        limits = {name: getattr(self, name) for name in _FLEET_COLUMNS}
        changes = {name: limit for name, limit in limits.items() if limit is not None}
        if self.open:
            changes["end"] = OPEN
        if self.vehicles is not None:
            changes["count"] = _spread(self.vehicles, fleet)
        return fleet.changed(**changes) if changes else fleet

    def on_jobs(self, jobs: Jobs) -> Jobs:
        if self.pickup_service is None and self.dropoff_service is None:
            return jobs
        service, shape = jobs.service.copy(), (len(jobs),)
        if self.pickup_service is not None:
            if not isinstance(jobs, Shipments):
                raise InputError("Deliveries have no pickup. Give dropoff_service instead.")
            service[:, 0] = arrays.floats("pickup_service", self.pickup_service, shape, 0)
        if self.dropoff_service is not None:
            service[:, -1] = arrays.floats("dropoff_service", self.dropoff_service, shape, 0)
        return replace(jobs, service=service)

    def without_fleet_columns(self) -> Self:
        """The rules that still apply to a fleet whose rows have their own limits and ends."""
        return replace(self, open=False, **dict.fromkeys(_FLEET_COLUMNS))


def checked_speed(speed: float) -> float:
    array = arrays.floats("speed", speed, ())
    arrays.require(array > 0, "speed", array, "it must be positive")
    return float(array)


def checked_objective(name: str) -> Objective:
    if name not in list(Objective):
        raise unknown_name("objective", name, Objective)
    return Objective(name)


def _spread(vehicles: int, fleet: Fleet) -> Floats:
    """How many of the ``vehicles`` each row of the fleet gets. The first rows get the odd ones."""
    size = arrays.counts("vehicles", vehicles, (), minimum=1)
    rows_share_a_depot = len(np.unique(fleet.start)) < fleet.num_types
    if rows_share_a_depot and len(np.unique(fleet.capacity)) > 1:
        raise InputError("vehicles cannot be spread over a mixed fleet; leave it out.")
    return np.ceil((size - np.arange(fleet.num_types)) / fleet.num_types)
