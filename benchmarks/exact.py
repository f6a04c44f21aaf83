"""Exact optima of the two mean-field models, from SciPy's HiGHS. The tests use them too."""

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import coo_array


class _Rows:
    def __init__(self):
        self.entries, self.totals = [], []

    def add(self, plus, minus=(), total=0):
        for columns, sign in ((plus, 1), (minus, -1)):
            self.entries += [(sign, len(self.totals), column) for column in np.ravel(columns)]
        self.totals.append(total)

    def matrix(self, width):
        values, rows, columns = np.array(self.entries, int).T
        return coo_array((values, (rows, columns)), shape=(len(self.totals), width))


def epoch_model_optimum(model, served=None):
    """The least empty distance of a `CellModel`, or of its (kinds, epochs) plan `served`."""
    cells, epochs, kinds = model.num_cells, model.limits.max_jobs, len(model.counts)
    moves = np.arange((epochs + 1) * (cells + 1) ** 2).reshape(epochs + 1, cells + 1, cells + 1)
    jobs = moves.size + np.arange(epochs * kinds).reshape(epochs, kinds)
    costs = np.append(np.tile(model.distances.ravel(), epochs + 1), np.zeros(jobs.size))
    bounds = np.tile([0, np.inf], (len(costs), 1))
    bounds[moves[0, :cells], 1] = bounds[moves[epochs, :, :cells], 1] = 0
    bounds[moves[:, cells, cells], 1] = 0
    equal, fleet = _Rows(), _Rows()
    for cell, epoch in np.ndindex(cells, epochs):
        equal.add(moves[epoch, :, cell], jobs[epoch, model.origins == cell])
        equal.add(moves[epoch + 1, cell], jobs[epoch, model.destinations == cell])
    if served is None:
        for kind, count in enumerate(model.counts):
            equal.add(jobs[:, kind], total=count)
    else:
        bounds[jobs] = served.T[:, :, None]
    fleet.add((), moves[:, cells], -model.limits.min_routes * (1 - 1e-6))
    width = len(costs)
    return linprog(
        costs, fleet.matrix(width), fleet.totals, equal.matrix(width), equal.totals, bounds
    ).fun


def paper_model_optimum(distances, demand, ratio, horizon):
    """The least distance per vehicle with which equations 2 and 3 deliver every job."""
    size = len(distances)
    moves = np.arange((horizon + 1) * size**2).reshape(horizon + 1, size, size)
    equal, cover = _Rows(), _Rows()
    for cell in range(size):
        equal.add(moves[0, cell], total=cell == size - 1)
        for epoch in range(horizon):
            equal.add(moves[epoch, :, cell], moves[epoch + 1, cell])
    equal.add(moves[horizon, :, : size - 1])
    for origin, destination in np.ndindex(size, size):
        cover.add((), moves[:horizon, origin, destination], -ratio * demand[origin, destination])
    costs = np.tile(np.ravel(distances), horizon + 1)
    width = len(costs)
    return linprog(costs, cover.matrix(width), cover.totals, equal.matrix(width), equal.totals).fun
