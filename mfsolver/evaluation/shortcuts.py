"""Lower bounds on the way between two places, where one through others may be shorter."""

import numpy as np

from mfsolver.model import Metric
from mfsolver.model.arrays import Floats, Ints

_MAX_WORK = 4e8  # In lengths looked at, which is about two seconds.
_WORK_PER_STEP = 2500  # Python's share in settling one place.


class ShortestPaths(Metric):
    """Dijkstra's distances through any places, or 0 where finding them would take long."""

    def __init__(self, metric: Metric) -> None:
        self._metric = metric
        self._work = 0.0
        self._searches: dict[tuple[int, bool], Floats] = {}  # By root, and whether forward.
        if metric.durations:
            self.durations = ShortestPaths(metric.durations)

    @property
    def num_places(self) -> int:
        return self._metric.num_places

    def pairs(self, origins: Ints, destinations: Ints) -> Floats:
        # Searching from the side with fewer places makes one search serve all legs of a depot.
        is_forward = len(np.unique(origins)) <= len(np.unique(destinations))
        roots, others = np.broadcast_arrays(origins, destinations)
        if not is_forward:
            roots, others = others, roots
        lengths = np.zeros(roots.shape)
        for root in np.unique(roots[roots != others]).tolist():
            reach = self._reach(root, is_forward)
            if reach is not None:
                is_mine = roots == root
                lengths[is_mine] = reach[others[is_mine]]
        return lengths

    def _reach(self, root: int, is_forward: bool) -> Floats | None:
        """The distances from ``root`` to all places, or to it, unless the work is used up."""
        work = self.num_places * (self.num_places + _WORK_PER_STEP)
        if (root, is_forward) not in self._searches and self._work + work <= _MAX_WORK:
            self._work += work
            self._searches[root, is_forward] = self._search(root, is_forward)
        return self._searches.get((root, is_forward))

    def _search(self, root: int, is_forward: bool) -> Floats:
        reach = np.zeros(self.num_places)
        unsettled = np.arange(self.num_places)
        tentative = np.where(unsettled == root, 0, np.inf)
        while len(unsettled):
            nearest = tentative.argmin()
            here = unsettled[nearest]
            reach[here] = tentative[nearest]
            unsettled, tentative = np.delete(unsettled, nearest), np.delete(tentative, nearest)
            if is_forward:
                legs = self._metric.pairs(here, unsettled)
            else:
                legs = self._metric.pairs(unsettled, here)
            tentative = np.minimum(tentative, reach[here] + legs)
        return reach
