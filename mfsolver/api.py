"""Every public name. The package loads this when one of them is first asked for."""

from mfsolver.backends import (
    Anneal,
    Backend,
    Exact,
    FiniteTunedMeanField,
    Greedy,
    Hybrid,
    LearnedMeanField,
    Madqn,
    Matac,
    MeanField,
    Ortools,
    Pyvrp,
    Savings,
    Search,
    TunedMeanField,
)
from mfsolver.batch import Outcome, solve_many
from mfsolver.errors import (
    InputError,
    InputWarning,
    InternalError,
    MfsolverError,
    OutputError,
    PluginError,
    PluginWarning,
    UnsupportedError,
)
from mfsolver.evaluation import Evaluation, Violation, evaluate
from mfsolver.features import Feature
from mfsolver.generators import generate
from mfsolver.hookspecs import hookimpl
from mfsolver.io import ReadOptions, read_roads, read_solution, write_instance
from mfsolver.meanfield.clustering import Sites
from mfsolver.meanfield.control import LinearProgram
from mfsolver.meanfield.model import CellModel, Controller, FlowPlan
from mfsolver.model import (
    OPEN,
    Deliveries,
    Fleet,
    GreatCircle,
    Instance,
    Matrix,
    Metric,
    Objective,
    Plane,
    Rules,
    Shipments,
    Solution,
    Unserved,
)
from mfsolver.peers.exports import to_pyvrp
from mfsolver.peers.nodes import IntegerModel
from mfsolver.reading import read
from mfsolver.registry import Registry, default_registry
from mfsolver.result import Result, Status
from mfsolver.roadgraph.planning import Dispatcher
from mfsolver.run import Progress, Run, Stage
from mfsolver.solving import solve
from mfsolver.training import train
from mfsolver.version import __version__

__all__ = [
    "OPEN",
    "Anneal",
    "Backend",
    "CellModel",
    "Controller",
    "Deliveries",
    "Dispatcher",
    "Evaluation",
    "Exact",
    "Feature",
    "FiniteTunedMeanField",
    "Fleet",
    "FlowPlan",
    "GreatCircle",
    "Greedy",
    "Hybrid",
    "InputError",
    "InputWarning",
    "Instance",
    "IntegerModel",
    "InternalError",
    "LearnedMeanField",
    "LinearProgram",
    "Madqn",
    "Matac",
    "Matrix",
    "MeanField",
    "Metric",
    "MfsolverError",
    "Objective",
    "Ortools",
    "Outcome",
    "OutputError",
    "Plane",
    "PluginError",
    "PluginWarning",
    "Progress",
    "Pyvrp",
    "ReadOptions",
    "Registry",
    "Result",
    "Rules",
    "Run",
    "Savings",
    "Search",
    "Shipments",
    "Sites",
    "Solution",
    "Stage",
    "Status",
    "TunedMeanField",
    "Unserved",
    "UnsupportedError",
    "Violation",
    "__version__",
    "default_registry",
    "evaluate",
    "generate",
    "hookimpl",
    "read",
    "read_roads",
    "read_solution",
    "solve",
    "solve_many",
    "to_pyvrp",
    "train",
    "write_instance",
]
