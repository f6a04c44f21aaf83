"""Turns a clusterer's labels into cells, and the jobs into a model on those cells."""

from dataclasses import dataclass

import numpy as np

from mfsolver.errors import alert
from mfsolver.kernels.space import Space
from mfsolver.methods.meanfield.clustering import Clusterer, Sites, checked_labels
from mfsolver.methods.meanfield.model import CellModel, per_cell
from mfsolver.model import Instance
from mfsolver.model.arrays import Ints
from mfsolver.model.route_limits import RouteLimits

_MAX_KINDS = 60_000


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


def cluster(
    instance: Instance,
    clusterer: Clusterer,
    num_clusters: int | None,
    seed: int,
    default: int | None = None,
) -> Cells:
    """The user's number of clusters, or else the ``default``, or else as many as are affordable."""
    space = Space.of(instance)
    weights = space.visits()
    visited = np.flatnonzero(weights)
    if num_clusters and num_clusters > len(visited):
        message = f"There are {len(visited)} distinct places, so that many clusters are used."
        alert(message)
    num_clusters = int(num_clusters or default or _affordable_cells(space))
    points, weights = space.chart[visited], weights[visited]
    sites = Sites(points * space.unit, weights, instance.metric, space.in_metric[visited])
    labels = checked_labels(clusterer, sites, num_clusters, seed)
    num_cells = labels.max() + 1

    means = per_cell(labels, points * weights[:, None], num_cells)
    means /= np.bincount(labels, weights)[:, None]
    offsets = ((points - means[labels]) ** 2).sum(axis=1)
    least = np.full(num_cells, np.inf)
    np.minimum.at(least, labels, offsets)
    central = offsets == least[labels]
    centres = np.empty(num_cells, np.int64)
    centres[labels[central]] = visited[central]

    of_place = np.zeros(space.num_places, np.int64)
    of_place[visited] = labels
    pair = of_place[space.pickups] * num_cells + of_place[space.dropoffs]
    counts = np.bincount(pair)
    kinds = np.flatnonzero(counts)
    nodes = np.append(centres, space.depot)
    model = CellModel(
        space.distances(nodes[:, None], nodes),
        kinds // num_cells,
        kinds % num_cells,
        counts[kinds],
        RouteLimits.of(instance),
    )
    return Cells(model, of_place, centres, (np.cumsum(counts > 0) - 1)[pair])


def _affordable_cells(space: Space) -> int:
    """As many cells as keep the kinds of job few, judged on equal stretches of the curve."""
    for count in (768, 512) if space.num_jobs > 20_000 else ():
        origin, destination = (
            end * count // space.num_places for end in (space.pickups, space.dropoffs)
        )
        if np.count_nonzero(np.bincount(origin * count + destination)) <= _MAX_KINDS:
            return count
    return min(max(space.num_jobs // 2, 64), 400) if space.num_jobs <= _MAX_KINDS else 256
