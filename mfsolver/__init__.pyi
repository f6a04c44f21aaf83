from . import backends as backends
from . import errors as errors
from . import io as io
from . import model as model
from .backends import (
    Anneal,
    Backend,
    BaseBackend,
    Capability,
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
from .batch import Outcome, solve_many
from .errors import (
    InputError,
    InputWarning,
    InternalError,
    MfsolverError,
    OutputError,
    PluginError,
    PluginWarning,
    UnsupportedError,
)
from .evaluation import Evaluation, Violation, evaluate
from .generators import generate
from .io.maps.roads import read_roads
from .io.options import ReadOptions
from .io.standard.writing import write_instance
from .methods.matac.dispatcher import Dispatcher
from .methods.meanfield.clustering import Sites
from .methods.meanfield.control import LinearProgram
from .methods.meanfield.model import CellModel, Controller, FlowPlan
from .methods.peers.exports import to_pyvrp
from .methods.peers.integer.model import IntegerModel
from .model import (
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
from .model.features import Feature
from .pipeline.matching import read_solution
from .pipeline.reading import read
from .pipeline.result import Result, Status
from .pipeline.solving import solve
from .pipeline.training import train
from .registry import Registry, default_registry
from .registry.hookspecs import hookimpl
from .runtime.progress import Progress, Stage
from .runtime.run import Run
from .runtime.stopping import StopReason
from .version import __version__

__all__ = [
    "OPEN",
    "Anneal",
    "Backend",
    "BaseBackend",
    "Capability",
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
    "StopReason",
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
