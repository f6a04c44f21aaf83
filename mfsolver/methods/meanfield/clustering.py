"""Clusterers group the places of an instance into the cells of the mean-field model."""

import heapq
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from mfsolver.errors import Author, PluginError, blame, name_of
from mfsolver.model import Metric
from mfsolver.model.arrays import Bools, Floats, Ints

# Rules of thumb, which keep time and memory the same however large the instance is.
MAX_CLUSTERS = 1024  # The controllers hold tables of cells × cells.
_K_MEANS_SAMPLE = 10_000  # Sites.
_K_MEANS_ROUNDS = 30
_K_MEDOIDS_SAMPLE = 2_000  # Sites. It needs the distances between all of them.
_SITES_PER_BLOCK = 10_000  # Whose distances to all medoids are held at once.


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
    """A function that groups sites into cells."""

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
    function = clusterer.clusterer if isinstance(clusterer, Named) else clusterer
    with blame(Author.of("clusterer", name, function)):
        labels = np.asarray(clusterer(sites, min(num_clusters, len(sites)), seed))
    if labels.shape != (len(sites),) or labels.dtype.kind not in "iub":
        raise PluginError(
            f"The clusterer {name!r} returned {labels.dtype} values of shape {labels.shape}; "
            f"it must return one integer for each of the {len(sites):,} sites."
        )
    distinct = np.unique(labels)
    if len(distinct) > MAX_CLUSTERS:
        raise PluginError(
            f"The clusterer {name!r} made {len(distinct):,} clusters; the limit is {MAX_CLUSTERS}."
        )
    return np.searchsorted(distinct, labels)


def kd_cells(sites: Sites, num_clusters: int, seed: int) -> Ints:
    """Keeps halving the cell that is furthest from being one point, across its wider axis.

    Splitting by spread rather than by count gives even a quiet outlying district its own cells.
    """
    axes = np.ascontiguousarray(sites.points.T)
    heap = [_KdCell.of(np.arange(len(sites)), axes, sites.weights)]
    while len(heap) < num_clusters and heap[0].can_split:
        cell = heapq.heappop(heap)
        for half in (cell.members[cell.is_lower], cell.members[~cell.is_lower]):
            heapq.heappush(heap, _KdCell.of(half, axes, sites.weights))
    labels = np.empty(len(sites), np.int64)
    for label, cell in enumerate(heap):
        labels[cell.members] = label
    return labels


class _KdCell(NamedTuple):
    """Some sites, and how to halve them. Cells sort by their error, the largest first."""

    negated_error: float
    first_member: int  # It settles ties, so that the arrays are never compared.
    members: Ints
    is_lower: Bools

    @classmethod
    def of(cls, members: Ints, axes: Floats, all_weights: Ints) -> "_KdCell":
        """``axes`` are the (2, sites) coordinates. The cut goes through the centre of mass."""
        points, weights = axes[:, members], all_weights[members]
        centre = (points * weights).sum(axis=1) / weights.sum()
        offsets = points - centre[:, None]
        spreads = (offsets**2 * weights).sum(axis=1)
        is_lower = offsets[spreads.argmax()] <= 0
        has_two_halves = 0 < is_lower.sum() < len(members)
        # It is (visits × their typical offset)², the square of the distance that the cell hides.
        error = spreads.sum() * weights.sum() if has_two_halves else 0.0
        return cls(-error, members[0], members, is_lower)

    @property
    def can_split(self) -> bool:
        return self.negated_error < 0


def k_means(sites: Sites, num_clusters: int, seed: int) -> Ints:
    """scikit-learn's k-means, fitted to at most 10,000 sites."""
    from sklearn.cluster import KMeans

    sample = _sample(sites, _K_MEANS_SAMPLE, seed)
    model = KMeans(num_clusters, n_init=1, max_iter=_K_MEANS_ROUNDS, random_state=seed)
    model.fit(sites.points[sample], sample_weight=sites.weights[sample])
    return model.predict(sites.points)


def k_medoids(sites: Sites, num_clusters: int, seed: int) -> Ints:
    """FasterPAM on the instance's own distances, fitted to at most 2,000 sites."""
    from kmedoids import fasterpam

    sample = sites.places[_sample(sites, _K_MEDOIDS_SAMPLE, seed)]
    distances = sites.metric.block(sample, sample)
    round_trips = distances + distances.T  # FasterPAM needs them to be symmetric.
    fit = fasterpam(round_trips, num_clusters, random_state=seed, n_cpu=1)
    medoids = sample[fit.medoids.astype(np.int64)]
    blocks = np.array_split(sites.places, 1 + len(sites) // _SITES_PER_BLOCK)
    return np.concatenate([sites.metric.block(block, medoids).argmin(axis=1) for block in blocks])


def _sample(sites: Sites, size: int, seed: int) -> Ints:
    """Up to ``size`` different sites. Busy ones are the likelier."""
    chances = sites.weights / sites.weights.sum()
    rng = np.random.default_rng(seed)
    return rng.choice(len(sites), min(size, len(sites)), replace=False, p=chances)
