"""The node numbers by which VRPLIB files, ``.sol`` files and OR-Tools name depots and stops."""

from typing import NamedTuple

import numpy as np

from mfsolver.model import OPEN, Instance
from mfsolver.model.arrays import Ints


class Numbering(NamedTuple):
    """Nodes count from 0.

    They are the metric's own places if no two stops or depots share one, as in a VRPLIB file.
    Otherwise the depots come first, and then the stops.
    """

    places: Ints  # (nodes,) each node's place in the metric.
    of_stop: Ints  # (stops,) each stop's node.

    @classmethod
    def of(cls, instance: Instance) -> "Numbering":
        stops = instance.jobs.places.ravel()
        depots = depot_places(instance)
        places = np.append(depots, stops)
        if np.bincount(places).max() == 1:
            return cls(np.arange(instance.metric.num_places), stops)
        return cls(places, len(depots) + np.arange(len(stops)))

    def stop_at_each_node(self) -> Ints:
        """The inverse of ``of_stop``, with -1 for a node that is no stop."""
        stops = np.full(len(self.places), -1)
        stops[self.of_stop] = np.arange(len(self.of_stop))
        return stops


def depot_places(instance: Instance) -> Ints:
    """Where vehicles start or end, rising."""
    used = np.union1d(instance.fleet.start, instance.fleet.end)
    return used[used != OPEN]
