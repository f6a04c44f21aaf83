"""The paper's realisation (section 3.2): vehicles draw their moves, and take the nearest jobs."""

from typing import NamedTuple

import numpy as np
from numba import types

from mfsolver.kernels.distance import GEOMETRY, Geometry
from mfsolver.kernels.jit import kernel, reads, writes
from mfsolver.kernels.nearest import build_tree, remove, search
from mfsolver.kernels.space import Space
from mfsolver.methods.meanfield.cells import Cells
from mfsolver.methods.meanfield.model import CellModel, FlowPlan, Moves
from mfsolver.methods.meanfield.policy.transport import BLUR, sinkhorn, surpluses
from mfsolver.model.arrays import Floats, Ints, offsets_of
from mfsolver.model.routes import Routes

_NONE = -1  # In place of a kind or a vehicle.
_SINKHORN_STEPS = 100  # A rule of thumb. Sampling adds far more error than is left by then.
_STAY = 1e-9  # Vehicles that stay in each cell, so that one without any flow has chances too.
_TINY = 1e-12  # It keeps the blur above 0 where all places coincide.


class _JobsByKind(NamedTuple):
    """Kind ``k`` has the jobs ``offsets[k]:offsets[k + 1]``, and their pickups rise."""

    pickups: Ints
    dropoffs: Ints
    offsets: Ints


class _Takings(NamedTuple):
    """Each job's vehicle, the step at which that took it, and each vehicle's number of jobs."""

    vehicle_of_job: Ints
    step_of_job: Ints
    sizes: Ints


def sample_routes(space: Space, cells: Cells, plan: FlowPlan, rng: np.random.Generator) -> Routes:
    """Jobs that no vehicle happened to take are appended to random routes with room."""
    model, max_jobs = cells.model, cells.model.limits.max_jobs
    moves = plan.moves or _moves_for(model, plan)
    wishes = _draw_wishes(model, moves, rng)
    # In a fixed order, the same vehicles would win every job that several of them want.
    queues = np.array([rng.permutation(moves.num_vehicles) for _ in wishes])

    by_kind = np.lexsort([space.pickups, cells.kind_of_job])
    jobs = _JobsByKind(space.pickups[by_kind], space.dropoffs[by_kind], offsets_of(model.counts))
    takings = _Takings(
        vehicle_of_job=np.full(space.num_jobs, _NONE),
        step_of_job=np.full(space.num_jobs, len(wishes)),  # Leftovers come after the last step.
        sizes=np.zeros(moves.num_vehicles, np.int64),
    )
    _take_nearest(space.geometry, jobs, wishes, queues, space.depot, max_jobs, takings)

    leftovers = np.flatnonzero(takings.vehicle_of_job == _NONE)
    vacancies = np.repeat(np.arange(moves.num_vehicles), max_jobs - takings.sizes)
    takings.vehicle_of_job[leftovers] = rng.choice(vacancies, len(leftovers), replace=False)

    route_of_job = np.empty(space.num_jobs, np.int64)
    route_of_job[by_kind] = takings.vehicle_of_job
    return Routes.grouped(route_of_job, by_kind[np.argsort(takings.step_of_job, kind="stable")])


def _draw_wishes(model: CellModel, moves: Moves, rng: np.random.Generator) -> Ints:
    """(steps, vehicles) the kind of job that each vehicle's move could take along, if any."""
    kind_of_move = np.full(model.distances.shape, _NONE)
    kind_of_move[model.origins, model.destinations] = np.arange(len(model.counts))
    wishes = np.full((len(moves.chances), moves.num_vehicles), _NONE)
    cells = np.full(moves.num_vehicles, model.num_cells)  # All start at the depot.
    for step, chances in enumerate(moves.chances):
        next_cells = _draw_columns(chances, cells, rng)
        if moves.may_load[step]:
            wishes[step] = kind_of_move[cells, next_cells]
        cells = next_cells
    return wishes


def _draw_columns(chances: Floats, rows: Ints, rng: np.random.Generator) -> Ints:
    """For each of ``rows``, a column with the chances in that row."""
    num_columns = chances.shape[1]
    # Laid end to end, row `r` covers the stretch from `r` to `r + 1`, so one search serves all.
    ladder = np.cumsum(chances / chances.sum(axis=1, keepdims=True))
    columns = np.searchsorted(ladder, rows + rng.random(len(rows))) - rows * num_columns
    return np.clip(columns, 0, num_columns - 1)  # Rounding may have strayed into the next row.


def _moves_for(model: CellModel, plan: FlowPlan) -> Moves:
    """An empty move and a loaded one for each epoch. Vehicles at the depot stay there."""
    size, limits = model.num_cells + 1, model.limits
    loaded = np.zeros((plan.served.shape[1], size, size))
    loaded[:, model.origins, model.destinations] = plan.served.T

    # Spare vehicles go where they are lacking, and the others stay for their cell's next pickups.
    surplus = surpluses(loaded[:, :-1, :-1])[:-1]
    affinity = np.exp(-model.distances / (BLUR * model.distances.max() + _TINY))
    u, v = sinkhorn(affinity, np.maximum(surplus, 0), np.maximum(-surplus, 0), _SINKHORN_STEPS)
    empty = u * affinity * v
    empty[:, range(size), range(size)] += np.maximum(loaded.sum(axis=2) - empty.sum(axis=1), 0)

    chances = np.stack([empty, loaded], axis=1).reshape(-1, size, size) + _STAY * np.eye(size)
    may_load = np.tile([False, True], len(loaded))
    num_vehicles = min(max(plan.num_departures, limits.min_routes), limits.max_routes)
    return Moves(chances, may_load, num_vehicles)


@kernel(
    GEOMETRY,
    types.NamedUniTuple(writes(types.i8), 3, _JobsByKind),
    reads(types.i8, 2),
    reads(types.i8, 2),
    types.i8,
    types.i8,
    types.NamedUniTuple(writes(types.i8), 3, _Takings),
)
def _take_nearest(
    geometry: Geometry,
    jobs: _JobsByKind,
    wishes: Ints,
    queues: Ints,
    depot: int,
    max_jobs: int,
    takings: _Takings,
) -> None:
    """Fills in ``takings``: each vehicle with room takes the nearest job of the kind it wishes.

    ``queues`` (steps, vehicles) has the order in which they choose. Each kind has a search tree of
    the jobs that are still waiting, so no job is taken twice.
    """
    points = geometry.points
    pickups, dropoffs, offsets = jobs
    tolls = np.zeros(len(pickups))  # Infinite for a job that is taken.
    trees = [
        build_tree(points, pickups[offsets[kind] : offsets[kind + 1]], tolls[offsets[kind] :])
        for kind in range(len(offsets) - 1)
    ]
    places = np.full(len(takings.sizes), depot)
    found, distance = np.empty((1, 1), np.int64), np.empty((1, 1))
    for step in range(len(wishes)):
        for vehicle in queues[step]:
            kind = wishes[step, vehicle]
            if kind == _NONE or takings.sizes[vehicle] == max_jobs:
                continue
            tree, among = trees[kind], slice(offsets[kind], offsets[kind + 1])
            here = places[vehicle : vehicle + 1]
            search(geometry, tree, pickups[among], tolls[among], here, False, found, distance)
            if found[0, 0] < 0:
                continue
            remove(tree, tolls[among], found[0, 0])
            job = offsets[kind] + found[0, 0]
            takings.vehicle_of_job[job] = vehicle
            takings.step_of_job[job] = step
            takings.sizes[vehicle] += 1
            places[vehicle] = dropoffs[job]
