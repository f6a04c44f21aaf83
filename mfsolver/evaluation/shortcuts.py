"""Lower bounds on the way between two places, where one through others may be shorter."""

import numpy as np

from mfsolver.model import Metric
from mfsolver.model.arrays import Floats, Ints

_MAX_WORK = 4e8  # In lengths looked at, which is about two seconds.
_WORK_PER_STEP = 2500  # Python's share in settling one place.


class ShortestPaths(Metric):
    """Dijkstra's distances through any places, or 0 where finding them would take long."""

    def __init__(self, metric: Metric) -> None:
        self._metric, self._work = metric, 0.0
        self._searches: dict[tuple[int, bool], Floats] = {}
        self.durations = metric.durations and ShortestPaths(metric.durations)

    @property
    def num_places(self) -> int:
        return self._metric.num_places

    def pairs(self, origins: Ints, destinations: Ints) -> Floats:
        # Searching from the side with fewer places makes one search serve all legs of a depot.
        is_forward = len(np.unique(origins)) <= len(np.unique(destinations))
        roots, others = np.broadcast_arrays(origins, destinations)
        if not is_forward:
            roots, others = others, roots
        lengths, is_leg = np.zeros(roots.shape), roots != others
        for root in np.unique(roots[is_leg]).tolist():
            if (reach := self._reach(root, is_forward)) is not None:
                mine = roots == root
                lengths[mine] = reach[others[mine]]
        return lengths

    def _reach(self, root: int, is_forward: bool) -> Floats | None:
        work = self.num_places * (self.num_places + _WORK_PER_STEP)
        if (root, is_forward) not in self._searches and self._work + work <= _MAX_WORK:
            self._work += work
            self._searches[root, is_forward] = self._search(root, is_forward)
        return self._searches.get((root, is_forward))

    def _search(self, root: int, is_forward: bool) -> Floats:
        places, reach = np.arange(self.num_places), np.zeros(self.num_places)
        tentative = np.where(places == root, 0, np.inf)
        while len(places):
            nearest = tentative.argmin()
            here, reach[places[nearest]] = places[nearest], tentative[nearest]
            places, tentative = np.delete(places, nearest), np.delete(tentative, nearest)
            ends = (here, places) if is_forward else (places, here)
            tentative = np.minimum(tentative, reach[here] + self._metric.pairs(*ends))
        return reach
