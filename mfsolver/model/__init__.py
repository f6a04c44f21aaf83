"""Instances and solutions: frozen, validated columns with no Python object per job."""

from mfsolver.model.fleet import OPEN, Fleet
from mfsolver.model.instance import Instance, Objective
from mfsolver.model.jobs import Deliveries, Jobs, Shipments, Unserved
from mfsolver.model.metric import GreatCircle, Matrix, Metric, Plane
from mfsolver.model.solution import Solution

__all__ = [
    "OPEN",
    "Deliveries",
    "Fleet",
    "GreatCircle",
    "Instance",
    "Jobs",
    "Matrix",
    "Metric",
    "Objective",
    "Plane",
    "Shipments",
    "Solution",
    "Unserved",
]
