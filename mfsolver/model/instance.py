"""The one instance model that every reader builds and every backend takes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mfsolver.errors import InputError
from mfsolver.model import arrays
from mfsolver.model.arrays import Floats, Ints
from mfsolver.model.fleet import Fleet
from mfsolver.model.jobs import Jobs, Unserved
from mfsolver.model.metric import Metric
from mfsolver.model.notebook import html_table
from mfsolver.model.objective import Objective
from mfsolver.model.options import takes
from mfsolver.model.roads import RoadNetwork
from mfsolver.model.rules import Rules, checked_objective, checked_speed
from mfsolver.model.trips import Trips, gather_parts, require_known_places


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
            value = getattr(self, field)
            if not isinstance(value, kind):
                raise InputError(f"{field} is a {type(value).__name__}; give a {kind.__name__}.")
        arrays.set_fields(
            self,
            objective=checked_objective(self.objective),
            speed=checked_speed(self.speed),
            unserved=tuple(self.unserved),
            assumptions=tuple(self.assumptions),
        )
        require_known_places(self.metric, self.jobs, self.fleet)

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
        """The time from each origin to its destination. The two arrays broadcast."""
        metric = self.metric if self.metric.durations is None else self.metric.durations
        return metric.pairs(origins, destinations) / self.speed

    def under(self, rules: Rules) -> "Instance":
        """This instance with other limits. The rules' speed is as in :func:`mfsolver.read`."""
        return replace(
            self,
            speed=rules.on_speed(self.speed, self.metric),
            jobs=rules.on_jobs(self.jobs),
            fleet=rules.on_fleet(self.fleet),
            objective=rules.on_objective(self.objective),
        )

    @classmethod
    @takes(Rules)
    def from_trips(
        cls,
        pickups: ArrayLike,
        dropoffs: ArrayLike,
        *,
        depots: ArrayLike | None = None,
        loads: ArrayLike = 1.0,
        earliest: ArrayLike = -np.inf,
        latest: ArrayLike = np.inf,
        fleet: Fleet | None = None,
        metric: str | Metric | RoadNetwork = "plane",
        rounding: str = "none",
        ids: ArrayLike | None = None,
        rows: ArrayLike | None = None,
        in_minutes: bool = False,
        **keywords: Any,
    ) -> "Instance":
        """Trips, by default for vehicles that carry one at a time and return to their depot.

        The keywords from ``max_jobs`` on are those of :func:`mfsolver.read`.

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
        rules = Rules(**keywords)
        trips = Trips(
            pickups=pickups,
            dropoffs=dropoffs,
            depots=depots,
            loads=loads,
            earliest=earliest,
            latest=latest,
            fleet=fleet,
            metric=metric,
            rounding=rounding,
            ids=ids,
            rows=rows,
            in_minutes=in_minutes,
        )
        return cls(**gather_parts(trips, rules)._asdict())
