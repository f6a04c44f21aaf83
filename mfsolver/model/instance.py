"""The one instance model that every reader builds and every backend takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import ArrayLike

from mfsolver.errors import InputError, unknown_name
from mfsolver.model import arrays, trips
from mfsolver.model.fleet import Fleet
from mfsolver.model.jobs import Jobs, Shipments, Unserved
from mfsolver.model.metric import Coordinates, GreatCircle, Metric, Plane


class Objective(StrEnum):
    """What a plan minimises."""

    DISTANCE = "distance"
    VEHICLES = "vehicles"  # The number of vehicles first, then distance.
    MAKESPAN = "makespan"  # The time at which the last vehicle finishes.


@dataclass(frozen=True, eq=False, repr=False)
class Instance:
    """A routing problem.

    Parameters
    ----------
    metric
        The places, and the distances between them.
    jobs, fleet, objective
        The work, the vehicles, and what to minimise.
    speed
        Distance per unit of time.
    name
        Where the instance came from, for summaries.
    unserved
        Rows of the input that could not become jobs.
    assumptions
        The defaults that were filled in, one sentence each.
    """

    metric: Metric
    jobs: Jobs
    fleet: Fleet
    objective: Objective = Objective.DISTANCE
    speed: float = 1.0
    name: str = ""
    unserved: Sequence[Unserved] = ()
    assumptions: Sequence[str] = ()

    def __post_init__(self) -> None:
        for field, kind in (("metric", Metric), ("jobs", Jobs), ("fleet", Fleet)):
            if not isinstance(value := getattr(self, field), kind):
                raise InputError(f"{field} is a {type(value).__name__}; give a {kind.__name__}.")
        if self.objective not in list(Objective):
            raise unknown_name("objective", self.objective, Objective)
        speed = arrays.floats("speed", self.speed, ())
        arrays.require(speed > 0, "speed", speed, "it must be positive")
        remedy = f"the metric has only {self.metric.num_places} places, numbered from 0"
        used = {"places": self.jobs.places, "start": self.fleet.start, "end": self.fleet.end}
        for field, places in used.items():
            arrays.require(places < self.metric.num_places, field, places, remedy)
        arrays.set_fields(
            self,
            objective=Objective(self.objective),
            speed=float(speed),
            unserved=tuple(self.unserved),
            assumptions=tuple(self.assumptions),
        )

    @property
    def num_jobs(self) -> int:
        return len(self.jobs)

    def __repr__(self) -> str:
        return f"<Instance {self.name!r}: {self.jobs!r}, {type(self.metric).__name__}>"

    @classmethod
    def from_trips(
        cls,
        pickups: ArrayLike,
        dropoffs: ArrayLike,
        *,
        depots: ArrayLike | None = None,
        max_jobs: float | None = None,
        vehicles: int | None = None,
        metric: str | Metric = "plane",
        ids: ArrayLike | None = None,
        rows: ArrayLike | None = None,
    ) -> "Instance":
        """Trips for vehicles that carry one job at a time and return to their depot.

        Parameters
        ----------
        pickups, dropoffs
            (jobs, 2) coordinates, or (jobs,) places of a given :class:`Metric`.
        depots
            Where vehicles start and end. By default the component-wise median of the pickups.
        max_jobs
            The most jobs in one route. By default 15, or as many as the fleet needs.
        vehicles
            The size of the fleet, spread evenly over the depots. Unlimited by default.
        metric
            ``"plane"`` for (x, y), ``"great_circle"`` for (lat, lon), or a :class:`Metric`.
        ids, rows
            See :class:`Jobs`.
        """
        assumptions: list[str] = []
        if isinstance(metric, Metric):
            places, starts = trips.given_places(pickups, dropoffs, depots)
        else:
            kinds: dict[str, type[Coordinates]] = {"plane": Plane, "great_circle": GreatCircle}
            if metric not in kinds:
                raise unknown_name("metric", metric, kinds)
            metric, places, starts = trips.lay_out(
                kinds[metric], pickups, dropoffs, depots, assumptions
            )
        jobs = Shipments(places, ids=ids, rows=rows)
        fleet = trips.fleet_at(starts, len(jobs), max_jobs, vehicles, assumptions)
        instance = cls(metric, jobs, fleet, assumptions=assumptions)
        if isinstance(metric, Coordinates) and len(jobs):
            trips.warn_of_strays(metric, jobs, np.asarray(starts))
        return instance
