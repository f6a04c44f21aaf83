"""The one evaluator. It is plain NumPy, and shares no code with the search kernels."""

from mfsolver.evaluation.infeasibility import why_infeasible
from mfsolver.evaluation.itinerary import Itinerary
from mfsolver.evaluation.verdict import Evaluation, evaluate, feasible_part
from mfsolver.evaluation.violations import Violation

__all__ = ["Evaluation", "Itinerary", "Violation", "evaluate", "feasible_part", "why_infeasible"]
