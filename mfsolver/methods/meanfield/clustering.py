"""Clusterers group the places of an instance into the cells of the mean-field model."""

import heapq
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from mfsolver.errors import Author, PluginError, blame, name_of
from mfsolver.model import Metric
from mfsolver.model.arrays import Floats, Ints

MAX_CLUSTERS = 1024


@dataclass(frozen=True)
class Sites:
    """The distinct places to be clustered.

    Attributes
    ----------
    points
        (sites, 2) positions on a flat map, in the instance's unit of distance.
    weights
        The number of pickups and drop-offs at each site.
    metric, places
        The instance's metric, and each site's index in it. ``metric.describe(places)`` gives the
        user's own coordinates.
    """

    points: Floats
    weights: Ints
    metric: Metric
    places: Ints

    def __len__(self) -> int:
        return len(self.places)


class Clusterer(Protocol):
    def __call__(self, sites: Sites, num_clusters: int, seed: int, /) -> ArrayLike:
        """One integer label per site. ``num_clusters`` is a wish, and at most ``len(sites)``."""


@dataclass(frozen=True)
class Named:
    """A clusterer under the name by which it was asked for."""

    name: str
    clusterer: Clusterer

    def __call__(self, sites: Sites, num_clusters: int, seed: int) -> ArrayLike:
        return self.clusterer(sites, num_clusters, seed)


def checked_labels(clusterer: Clusterer, sites: Sites, num_clusters: int, seed: int) -> Ints:
    """Runs a clusterer that may be anyone's, and numbers its labels from 0."""
    name = name_of(clusterer)
    with blame(Author.of("clusterer", name, getattr(clusterer, "clusterer", clusterer))):
        labels = np.asarray(clusterer(sites, min(num_clusters, len(sites)), seed))
    if labels.shape != (len(sites),) or labels.dtype.kind not in "iub":
        raise PluginError(
            f"The clusterer {name!r} returned {labels.dtype} values of shape {labels.shape}; "
            f"it must return one integer for each of the {len(sites):,} sites."
        )
    if len(distinct := np.unique(labels)) > MAX_CLUSTERS:
        raise PluginError(
            f"The clusterer {name!r} made {len(distinct):,} clusters; the limit is {MAX_CLUSTERS}."
        )
    return np.searchsorted(distinct, labels)


def kd_cells(sites: Sites, num_clusters: int, seed: int) -> Ints:
    """Keeps halving the cell that is furthest from being one point, across its wider axis.

    Splitting by spread rather than by count gives even a quiet outlying district its own cells.
    """

    def cell(members: Ints) -> tuple[float, int, Ints, np.ndarray]:
        points, weights = axes[:, members], sites.weights[members]
        offsets = points - ((points * weights).sum(axis=1) / weights.sum())[:, None]
        spread = (offsets**2 * weights).sum(axis=1)
        lower = offsets[spread.argmax()] <= 0
        error = spread.sum() * weights.sum() if 0 < lower.sum() < len(members) else 0.0
        return -error, members[0], members, lower

    axes = np.ascontiguousarray(sites.points.T)
    cells = [cell(np.arange(len(sites)))]
    while len(cells) < num_clusters and cells[0][0] < 0:
        _, _, members, lower = heapq.heappop(cells)
        heapq.heappush(cells, cell(members[lower]))
        heapq.heappush(cells, cell(members[~lower]))
    labels = np.empty(len(sites), np.int64)
    for label, (_, _, members, _) in enumerate(cells):
        labels[members] = label
    return labels


def k_means(sites: Sites, num_clusters: int, seed: int) -> Ints:
    """scikit-learn's k-means, fitted to at most 10,000 sites."""
    from sklearn.cluster import KMeans

    sample = _sample(sites, 10_000, seed)
    model = KMeans(num_clusters, n_init=1, max_iter=30, random_state=seed)
    model.fit(sites.points[sample], sample_weight=sites.weights[sample])
    return model.predict(sites.points)


def k_medoids(sites: Sites, num_clusters: int, seed: int) -> Ints:
    """FasterPAM on the instance's own distances, fitted to at most 2,000 sites."""
    from kmedoids import fasterpam

    sample = sites.places[_sample(sites, 2_000, seed)]
    table = sites.metric.block(sample, sample)
    fit = fasterpam(table + table.T, num_clusters, random_state=seed, n_cpu=1)
    medoids = sample[fit.medoids.astype(np.int64)]
    strips = np.array_split(sites.places, 1 + len(sites) // 10_000)
    return np.concatenate([sites.metric.block(strip, medoids).argmin(axis=1) for strip in strips])


def _sample(sites: Sites, size: int, seed: int) -> Ints:
    chances = sites.weights / sites.weights.sum()
    rng = np.random.default_rng(seed)
    return rng.choice(len(sites), min(size, len(sites)), replace=False, p=chances)
