"""The one instance model that every reader builds and every backend takes."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from mfsolver.errors import InputError, unknown_name
from mfsolver.model import arrays, trips, units
from mfsolver.model.arrays import Floats, Ints
from mfsolver.model.fleet import Fleet
from mfsolver.model.jobs import Jobs, Shipments, Unserved
from mfsolver.model.metric import Coordinates, Metric
from mfsolver.model.notebook import html_table
from mfsolver.model.objective import Objective
from mfsolver.model.roads import RoadNetwork
from mfsolver.model.rules import Rules
from mfsolver.model.snapping import lay_out_on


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
        Rows of the input that could not become jobs, and jobs that a plan may leave out.
    assumptions
        The defaults that were filled in, one sentence each.
    time_zero
        The date and time, in ISO 8601, from which times count in minutes, if the input had dates.
    """

    metric: Metric
    jobs: Jobs
    fleet: Fleet
    objective: Objective = Objective.DISTANCE
    speed: float = 1.0
    name: str = ""
    unserved: Sequence[Unserved] = ()
    assumptions: Sequence[str] = ()
    time_zero: str | None = None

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

    def _repr_html_(self) -> str:
        size = self.fleet.count.sum()
        rows = {
            type(self.jobs).__name__.lower(): self.num_jobs,
            "unusable rows": len(self.unserved) or None,
            "vehicles": "unlimited" if np.isinf(size) else int(size),
            "metric": type(self.metric).__name__,
            "objective": self.objective,
            "assumptions": " ".join(self.assumptions) or None,
        }
        return html_table(f"Instance {self.name}", rows)

    def travel_times(self, origins: Ints, destinations: Ints) -> Floats:
        return (self.metric.durations or self.metric).pairs(origins, destinations) / self.speed

    def under(self, rules: Rules) -> "Instance":
        """This instance with other limits. The rules' speed is as in :func:`mfsolver.read`."""
        speed = self.speed
        if rules.speed is not None:
            given = arrays.floats("speed", rules.speed, ())
            arrays.require(given > 0, "speed", given, "it must be positive")
            speed = units.own_speed(self.metric, float(given))
        return replace(
            self,
            jobs=rules.on_jobs(self.jobs),
            fleet=rules.on_fleet(self.fleet),
            objective=cast(Objective, rules.objective or self.objective),
            speed=speed,
        )

    @classmethod
    def from_trips(
        cls,
        pickups: ArrayLike,
        dropoffs: ArrayLike,
        *,
        depots: ArrayLike | None = None,
        max_jobs: float | None = None,
        vehicles: int | None = None,
        capacity: float | None = None,
        open: bool = False,
        objective: str | None = None,
        speed: float | None = None,
        pickup_service: float | None = None,
        dropoff_service: float | None = None,
        max_distance: float | None = None,
        max_duration: float | None = None,
        loads: ArrayLike = 1.0,
        earliest: ArrayLike = -np.inf,
        latest: ArrayLike = np.inf,
        fleet: Fleet | None = None,
        metric: str | Metric | RoadNetwork = "plane",
        rounding: str = "none",
        ids: ArrayLike | None = None,
        rows: ArrayLike | None = None,
        in_minutes: bool = False,
    ) -> "Instance":
        """Trips, by default for vehicles that carry one at a time and return to their depot.

        The keywords from ``max_jobs`` to ``max_duration`` are those of :func:`mfsolver.read`.

        Parameters
        ----------
        pickups, dropoffs
            (jobs, 2) coordinates, or (jobs,) nodes of a road network or places of a given metric.
            A job with a point that is off the network is listed as unserved.
        depots
            Where vehicles start and end. By default the component-wise median of the pickups.
        loads
            The room that each job takes, out of ``capacity``.
        earliest, latest
            The window for each pickup.
        fleet
            Vehicles that differ. Their ``start`` and ``end`` are positions in ``depots``.
        metric, rounding
            ``"plane"`` for (x, y), ``"great_circle"`` for (lat, lon), a :class:`Metric`, or a
            network from :func:`read_roads`.
        ids, rows
            See :class:`Jobs`.
        in_minutes
            Whether the times are minutes, where a network without degrees leaves that open.
        """
        given = locals()
        rules = Rules(**{field.name: given[field.name] for field in fields(Rules)})
        notes: list[str] = []
        off_map: dict[int, str] = {}
        pace = 1.0
        if isinstance(metric, Metric):
            places, bases = trips.given_places(pickups, dropoffs, depots)
        elif isinstance(metric, RoadNetwork):
            metric, places, bases, off_map = lay_out_on(metric, pickups, dropoffs, depots, notes)
            pace = units.speed_on_map(metric.network, speed, in_minutes, notes)
        else:
            ends = (pickups, dropoffs, depots)
            metric, places, bases = trips.lay_out(metric, rounding, *ends, notes)
        earliest, latest = trips.pickup_windows(earliest, latest, len(places))
        shipments = Shipments(places, loads, earliest, latest, ids=ids, rows=rows)
        instance = cls(metric, shipments, trips.fleet_at(bases, fleet), speed=pace).under(rules)
        jobs, unserved = trips.without_off_map(instance.jobs, off_map)
        if speed is None and units.takes_km_per_hour(metric):
            trips.require_no_clock(jobs, instance.fleet)
            if instance.objective is Objective.MAKESPAN or jobs.service.any():
                notes.append(f"Driving 1 {metric.unit} takes one unit of time (set --speed).")
        is_limited = max_jobs is not None or instance.objective is Objective.MAKESPAN
        fleet = trips.with_defaults(instance.fleet, jobs, is_limited, notes)
        if isinstance(metric, Coordinates) and len(jobs):
            trips.warn_of_strays(metric, jobs, bases)
        return replace(instance, jobs=jobs, fleet=fleet, unserved=unserved, assumptions=notes)
