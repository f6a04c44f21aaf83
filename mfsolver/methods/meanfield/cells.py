"""Turns a clusterer's labels into cells, and the jobs into a model on those cells."""

from dataclasses import dataclass

import numpy as np

from mfsolver.errors import alert
from mfsolver.kernels.space import Space
from mfsolver.methods.meanfield.clustering import Clusterer, Sites, checked_labels
from mfsolver.methods.meanfield.model import CellModel, per_cell
from mfsolver.model import Instance
from mfsolver.model.arrays import Floats, Ints
from mfsolver.model.route_limits import RouteLimits

# Rules of thumb for the number of cells. The linear program's time grows with the kinds of job.
_MAX_KINDS = 60_000
_JOBS_PER_CELL = 2
_MIN_CELLS, _MAX_CELLS = 64, 400
_COARSE_CELLS = 256  # They make little more than `_MAX_KINDS`, however many jobs there are.
# A table of more jobs gets finer cells if its trips join few pairs of them, as short trips do.
_MANY_JOBS = 20_000
_FINE_CELLS = (768, 512)


@dataclass(frozen=True)
class Cells:
    """How the places and jobs of a :class:`Space` map to a model.

    Attributes
    ----------
    of_place
        Each place's cell.
    centres
        Each cell's place that is nearest to its centre of mass.
    kind_of_job
        Each job's row in the model.
    """

    model: CellModel
    of_place: Ints
    centres: Ints
    kind_of_job: Ints

    @property
    def centre_of_place(self) -> Ints:
        return self.centres[self.of_place]


def cluster(
    instance: Instance,
    clusterer: Clusterer,
    num_clusters: int | None,
    seed: int,
    default: int | None = None,
) -> Cells:
    """The user's number of clusters, or else the ``default``, or else as many as are affordable."""
    space = Space.of(instance)
    visits = space.visits()
    visited = np.flatnonzero(visits)  # A depot that no job touches belongs to no cell.
    if num_clusters and num_clusters > len(visited):
        message = f"There are {len(visited)} distinct places, so that many clusters are used."
        alert(message)
    num_clusters = int(num_clusters or default or _affordable_cells(space))

    points, weights = space.chart[visited], visits[visited]
    sites = Sites(points * space.unit, weights, instance.metric, space.in_metric[visited])
    labels = checked_labels(clusterer, sites, num_clusters, seed)
    of_place = np.zeros(space.num_places, np.int64)
    of_place[visited] = labels
    centres = visited[_central_points(points, weights, labels)]
    return _count_jobs(space, of_place, centres, RouteLimits.of(instance))


def _central_points(points: Floats, weights: Ints, labels: Ints) -> Ints:
    """For each label, the index of its point that is nearest to its centre of mass."""
    num_cells = labels.max() + 1
    means = per_cell(labels, points * weights[:, None], num_cells)
    means /= np.bincount(labels, weights)[:, None]
    offsets = ((points - means[labels]) ** 2).sum(axis=1)
    least = np.full(num_cells, np.inf)
    np.minimum.at(least, labels, offsets)
    nearest = np.flatnonzero(offsets == least[labels])
    central = np.empty(num_cells, np.int64)
    central[labels[nearest]] = nearest
    return central


def _count_jobs(space: Space, of_place: Ints, centres: Ints, limits: RouteLimits) -> Cells:
    """Makes a kind of each pair of cells that some job joins."""
    num_cells = len(centres)
    pair_of_job = of_place[space.pickups] * num_cells + of_place[space.dropoffs]
    jobs_per_pair = np.bincount(pair_of_job)
    pair_of_kind = np.flatnonzero(jobs_per_pair)
    kind_of_pair = np.cumsum(jobs_per_pair > 0) - 1
    origins, destinations = np.divmod(pair_of_kind, num_cells)

    nodes = np.append(centres, space.depot)
    distances = space.distances(nodes[:, None], nodes)
    model = CellModel(distances, origins, destinations, jobs_per_pair[pair_of_kind], limits)
    return Cells(model, of_place, centres, kind_of_pair[pair_of_job])


def _affordable_cells(space: Space) -> int:
    """As many cells as keep the kinds of job few."""
    if space.num_jobs > _MANY_JOBS:
        for num_cells in _FINE_CELLS:
            if _estimated_kinds(space, num_cells) <= _MAX_KINDS:
                return num_cells
    if space.num_jobs > _MAX_KINDS:
        return _COARSE_CELLS
    return min(max(space.num_jobs // _JOBS_PER_CELL, _MIN_CELLS), _MAX_CELLS)


def _estimated_kinds(space: Space, num_cells: int) -> int:
    """The kinds of job if the cells were equal stretches of the curve that numbers the places."""
    origins = space.pickups * num_cells // space.num_places
    destinations = space.dropoffs * num_cells // space.num_places
    return int(np.count_nonzero(np.bincount(origins * num_cells + destinations)))
