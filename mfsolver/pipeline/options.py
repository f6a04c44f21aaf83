"""The options of a search, as ``solve``, ``solve_many`` and the command line take them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from mfsolver.backends import Search
from mfsolver.learning.devices import DEVICES
from mfsolver.methods.meanfield.clustering import Clusterer
from mfsolver.model.options import Count, Option, Positive, check_options
from mfsolver.registry.hookspecs import Postprocessor

MAX_THREADS, MAX_SEED = 1024, 2**32 - 1
_PREFERENCES = ("learned",)


@dataclass(frozen=True, kw_only=True)
class SearchOptions:
    """Each field is a keyword of ``solve`` and ``solve_many``, and a flag of their commands."""

    refine: str | Search | Sequence[str | Search] | None = Option(
        "a search to run after the backend, or none (default: the backend's own)",
        metavar="NAME",
        repeats=True,
    ).field()
    time_limit: float | None = Positive(
        "seconds for all that one instance takes",
        "Without it, the work is fixed and a seed gives one plan.",
        metavar="S",
    ).field()
    effort: float = Positive("without a time limit, scales the work").field(1.0)
    seed: int = Count("of the random numbers (default: 0)", low=0, high=MAX_SEED).field(0)
    threads: int | None = Count("how many to use (default: all cores)", high=MAX_THREADS).field()
    clusterer: str | Clusterer | None = Option(
        "how places are grouped into cells: kd (default), kmeans, kmedoids, or a plugin's",
        "It may also be a function.",
        metavar="NAME",
    ).field()
    clusters: int | None = Option(
        "the number of cells (default: by size)", metavar="K", parse=int
    ).field()
    checkpoint: str | os.PathLike[str] | None = Option(
        "a policy from `mfsolver train`", metavar="FILE"
    ).field()
    device: str | None = Option(
        "where a policy runs (default: cpu; fine-tuning takes a GPU if there is one)",
        choices=DEVICES,
    ).field()
    prefer: str | None = Option(
        "with learned, auto and mfvrp use a learned policy wherever one applies",
        choices=_PREFERENCES,
    ).field()
    postprocess: str | Postprocessor | Sequence[str | Postprocessor] = Option(
        "a plugin's last change to the plan",
        "It may also be a function ``(instance, solution, run) -> solution``, or a list.",
        metavar="NAME",
        repeats=True,
    ).field(())
    allow_unserved: bool = Option(
        "serve as many jobs as fit, and list the rest", is_switch=True
    ).field(False)

    def __post_init__(self) -> None:
        check_options(self)


def num_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
