"""The paper's realisation: each vehicle draws its own moves, and takes the nearest job."""

import numpy as np
from numba import types

from mfsolver.kernels.distance import GEOMETRY, Geometry
from mfsolver.kernels.jit import kernel, reads, writes
from mfsolver.kernels.nearest import build_tree, remove, search
from mfsolver.kernels.space import Space
from mfsolver.methods.meanfield.cells import Cells
from mfsolver.methods.meanfield.model import CellModel, FlowPlan, Moves
from mfsolver.methods.meanfield.policy.dynamics import sinkhorn, surpluses
from mfsolver.model.arrays import Floats, Ints, offsets_of
from mfsolver.model.routes import Routes


def sample_routes(space: Space, cells: Cells, plan: FlowPlan, rng: np.random.Generator) -> Routes:
    """Jobs that no vehicle happened to take are appended to random routes with room."""
    model = cells.model
    moves = plan.moves or _moves_for(model, plan.served)
    kind_at = np.full(model.distances.shape, -1)
    kind_at[model.origins, model.destinations] = np.arange(len(model.counts))
    cell = np.full(moves.num_vehicles, model.num_cells)
    wishes = []  # For each step, the kind of job that each vehicle would take, or -1.
    for chances, may_load in zip(moves.chances, moves.may_load, strict=True):
        ladder = np.cumsum(chances / chances.sum(axis=1, keepdims=True))
        drawn = np.searchsorted(ladder, cell + rng.random(len(cell))) - cell * len(chances)
        before, cell = cell, np.clip(drawn, 0, model.num_cells)
        wishes.append(np.where(may_load, kind_at[before, cell], -1))

    by_kind = np.lexsort([space.pickups, cells.kind_of_job])
    route, turn = np.full(space.num_jobs, -1), np.full(space.num_jobs, len(wishes))
    sizes = np.zeros(moves.num_vehicles, np.int64)
    ends = (space.pickups[by_kind], space.dropoffs[by_kind], offsets_of(model.counts))
    rules = (space.depot, model.limits.max_jobs)
    # In a fixed order, the same vehicles would win every job that several of them want.
    queues = np.array([rng.permutation(moves.num_vehicles) for _ in wishes])
    _take_nearest(space.geometry, *ends, np.array(wishes), queues, rules, route, turn, sizes)
    room = np.repeat(np.arange(len(sizes)), model.limits.max_jobs - sizes)
    route[route < 0] = rng.choice(room, np.count_nonzero(route < 0), replace=False)
    route_of_job = np.empty_like(route)
    route_of_job[by_kind] = route
    return Routes.grouped(route_of_job, by_kind[np.argsort(turn, kind="stable")])


def _moves_for(model: CellModel, served: Floats) -> Moves:
    """An empty move and a loaded one for each epoch. Vehicles at the depot stay there."""
    size, stay = model.num_cells + 1, np.eye(model.num_cells + 1) * 1e-9
    jobs = np.zeros((served.shape[1], size, size))
    jobs[:, model.origins, model.destinations] = served.T
    surplus = surpluses(jobs[:, :-1, :-1])[:-1]
    affinity = np.exp(-model.distances / (0.02 * model.distances.max() + 1e-12))
    u, v = sinkhorn(affinity, np.maximum(surplus, 0), np.maximum(-surplus, 0), steps=100)
    empty = u * affinity * v
    empty[:, range(size), range(size)] += np.maximum(jobs.sum(axis=2) - empty.sum(axis=1), 0)
    chances = np.stack([empty + stay, jobs + stay], axis=1).reshape(-1, size, size)
    fleet = np.clip(round(served[:, 0].sum()), model.limits.min_routes, model.limits.max_routes)
    return Moves(chances, np.arange(len(chances)) % 2 == 1, int(fleet))


@kernel(
    GEOMETRY,
    *[reads(types.i8)] * 3,
    *[reads(types.i8, 2)] * 2,
    types.UniTuple(types.i8, 2),
    *[writes(types.i8)] * 3,
)
def _take_nearest(
    geometry: Geometry,
    pickups: Ints,
    dropoffs: Ints,
    offsets: Ints,
    wishes: Ints,
    queues: Ints,
    rules: tuple[int, int],
    route: Ints,
    turn: Ints,
    sizes: Ints,
) -> None:
    """Gives each job, in order of kind, the vehicle that takes it and the step at which it does.

    ``queues`` (steps, vehicles) has the order in which the vehicles choose.
    """
    depot, max_jobs = rules
    tolls, places = np.zeros(len(pickups)), np.full(len(sizes), depot)
    trees = [
        build_tree(geometry[0], pickups[offsets[kind] : offsets[kind + 1]], tolls[offsets[kind] :])
        for kind in range(len(offsets) - 1)
    ]
    found, value = np.empty((1, 1), np.int64), np.empty((1, 1))
    for step in range(len(wishes)):
        for vehicle in queues[step]:
            kind = wishes[step, vehicle]
            if kind < 0 or sizes[vehicle] == max_jobs:
                continue
            mine, here = slice(offsets[kind], offsets[kind + 1]), places[vehicle : vehicle + 1]
            search(geometry, trees[kind], pickups[mine], tolls[mine], here, False, found, value)
            if found[0, 0] >= 0:
                remove(trees[kind], tolls[mine], found[0, 0])
                job = offsets[kind] + found[0, 0]
                route[job], turn[job], places[vehicle] = vehicle, step, dropoffs[job]
                sizes[vehicle] += 1
