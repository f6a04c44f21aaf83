"""The control problem on cells, and the plan that every controller returns for it."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from mfsolver.model.arrays import Bools, Floats, Ints
from mfsolver.model.route_limits import RouteLimits
from mfsolver.runtime.run import Run


@dataclass(frozen=True)
class CellModel:
    """Jobs counted by *kind*: the cell where they start and the cell where they end.

    All vehicles leave the depot together. In each of ``limits.max_jobs`` epochs, a vehicle moves
    empty and does one job, or goes home for good. The size of the model does not depend on the
    number of jobs.

    Attributes
    ----------
    distances
        (cells + 1, cells + 1) between the cells' centres, with the depot last.
    origins, destinations, counts
        (kinds,) the two cells of each kind that occurs, and its number of jobs: ν₀ in the paper.
    """

    distances: Floats
    origins: Ints
    destinations: Ints
    counts: Ints
    limits: RouteLimits

    @property
    def num_cells(self) -> int:
        return len(self.distances) - 1


@dataclass(frozen=True)
class Potentials:
    """Dual prices of a :class:`CellModel`: what it costs to have a vehicle somewhere.

    Attributes
    ----------
    free, waiting
        (cells, epochs + 1) for a vehicle that has done so many jobs, and has just dropped the
        last one off in that cell, or is about to pick up another there.
    value
        The lower bound that they prove on the model's empty distance.
    """

    free: Floats
    waiting: Floats
    value: float


@dataclass(frozen=True)
class Moves:
    """A plan as the paper has it: the chances of each move, for vehicles that draw their own.

    Attributes
    ----------
    chances
        (steps, cells + 1, cells + 1) from cell to cell: T in the paper.
    may_load
        (steps,) whether a vehicle takes a job along, if one is waiting for its move.
    num_vehicles
        How many leave the depot: N in the paper.
    """

    chances: Floats
    may_load: Bools
    num_vehicles: int


@dataclass(frozen=True)
class FlowPlan:
    """When each kind of job is done. The empty moves between two epochs follow by transport.

    Attributes
    ----------
    served
        (kinds, epochs) jobs, not necessarily whole.
    potentials
        Where the controller has them. They strengthen the lower bound.
    moves
        Where the controller planned in that form.
    """

    served: Floats
    potentials: Potentials | None = None
    moves: Moves | None = None

    @property
    def num_departures(self) -> int:
        """The vehicles that leave the depot. Each does a job in the first epoch."""
        return round(self.served[:, 0].sum())


class Controller(Protocol):
    """A method that plans the flows on a :class:`CellModel`."""

    @property
    def name(self) -> str:
        """The method, as the result's stages will call it."""

    def plan(self, model: CellModel, run: Run) -> FlowPlan:
        """Plans the flows, leaving most of the run's time for the search that follows."""


def per_cell(cells: Ints, flows: Floats, num_cells: int) -> Floats:
    """Sums the rows of (n, epochs) ``flows`` by each row's cell."""
    return np.column_stack([np.bincount(cells, column, num_cells) for column in flows.T])
