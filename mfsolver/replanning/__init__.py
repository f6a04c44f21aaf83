"""Re-planning: an earlier plan, matched to today's jobs and mended, as the start of a run."""

from mfsolver.replanning.matching import matched, with_earlier_depot, with_same_vehicles
from mfsolver.replanning.warm_start import Lock, warm_start

__all__ = ["Lock", "matched", "warm_start", "with_earlier_depot", "with_same_vehicles"]
