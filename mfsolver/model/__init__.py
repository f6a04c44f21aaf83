"""Instances and solutions: frozen, validated columns with no Python object per job."""

from mfsolver.model.fleet import OPEN, Fleet
from mfsolver.model.instance import Instance
from mfsolver.model.jobs import Deliveries, Jobs, Shipments, Unserved
from mfsolver.model.metric import Coordinates, GreatCircle, Matrix, Metric, Plane, Tsplib
from mfsolver.model.objective import Objective
from mfsolver.model.roads import RoadGraph, RoadNetwork
from mfsolver.model.rounding import Rounding
from mfsolver.model.rules import Rules
from mfsolver.model.solution import Solution

__all__ = [
    "OPEN",
    "Coordinates",
    "Deliveries",
    "Fleet",
    "GreatCircle",
    "Instance",
    "Jobs",
    "Matrix",
    "Metric",
    "Objective",
    "Plane",
    "RoadGraph",
    "RoadNetwork",
    "Rounding",
    "Rules",
    "Shipments",
    "Solution",
    "Tsplib",
    "Unserved",
]
