"""What ``backend="auto"`` runs: the first row of a table that applies and can run."""

from collections.abc import Callable
from typing import NamedTuple

from mfsolver.backends import Backend, Capability, Search
from mfsolver.backends.base import declared
from mfsolver.errors import UnsupportedError
from mfsolver.methods.exact import seconds_needed
from mfsolver.methods.matac.stops import vehicle_counts
from mfsolver.methods.peers.groups import GROUPS_FROM
from mfsolver.model import Instance, Objective
from mfsolver.model.features import features
from mfsolver.model.reductions import LINK_FEATURES
from mfsolver.pipeline.request import PLAIN_REQUEST, Request, why_not
from mfsolver.registry import Registry

_FEW_JOBS = 150  # A rule of thumb for where PyVRP's moves still add to the annealer's.
# On the maps of `benchmarks.roads`, the exact method takes 20 ms for 10 jobs. This allows about 12.
_EXACT_SECONDS = 0.5
# Jobs² × vehicles, for a rollout of about a second. That benchmark's largest case, 120 jobs for 12
# vehicles, is within it, and OR-Tools alone ends at three times the makespan there.
_MATAC_WORK = 300_000


def _always(instance: Instance, request: Request) -> bool:
    return True


def _is_makespan(instance: Instance, request: Request) -> bool:
    return instance.objective is Objective.MAKESPAN


def _is_makespan_by_policy(instance: Instance, request: Request) -> bool:
    return _is_makespan(instance, request) and request.wants_policy


def _is_tiny_makespan(instance: Instance, request: Request) -> bool:
    return _is_makespan(instance, request) and seconds_needed(instance) < _EXACT_SECONDS


def _is_small_makespan(instance: Instance, request: Request) -> bool:
    if not _is_makespan(instance, request):
        return False
    return instance.num_jobs**2 * vehicle_counts(instance).sum() <= _MATAC_WORK


def _is_small_with_limits(instance: Instance, request: Request) -> bool:
    return instance.num_jobs <= _FEW_JOBS and not features(instance) <= LINK_FEATURES


def _is_large(instance: Instance, request: Request) -> bool:
    return instance.num_jobs > GROUPS_FROM


class Preference(NamedTuple):
    """If it ``applies``, ``backend`` runs and then the searches in ``refine``."""

    applies: Callable[[Instance, Request], bool]
    backend: str
    refine: tuple[str, ...]
    reason: str

    @property
    def choice(self) -> str:
        return f"{self.backend}, because {self.reason}."


PREFERENCES = (
    Preference(_is_makespan_by_policy, "matac", ("ortools",), "a learned policy was asked for"),
    Preference(
        _is_tiny_makespan, "exact", (), "the least makespan of so few jobs is quick to prove"
    ),
    Preference(
        _is_small_makespan, "matac", ("ortools",), "its policy gives OR-Tools a better start"
    ),
    Preference(_is_makespan, "glf", ("ortools",), "a balanced start is what OR-Tools lacks"),
    Preference(_is_makespan, "savings", ("ortools",), "a balanced start is what OR-Tools lacks"),
    Preference(_is_makespan, "savings", (), "no search for the makespan fits in memory"),
    Preference(
        _is_small_with_limits,
        "hybrid",
        ("anneal", "pyvrp"),
        f"up to {_FEW_JOBS} jobs under several limits, PyVRP may improve on the annealer",
    ),
    Preference(_always, "mfvrp", ("anneal",), "vehicles carry one job at a time"),
    Preference(
        _is_large,
        "savings",
        ("pyvrp",),
        f"above {GROUPS_FROM} jobs, PyVRP does best on groups of routes from a construction",
    ),
    Preference(_always, "pyvrp", (), "it is the stronger peer, and its matrices fit"),
    Preference(_always, "ortools", (), "only it honours all of the instance's features"),
    Preference(_always, "savings", ("ortools",), "OR-Tools can look for room that it misses"),
    Preference(_always, "savings", (), "no search for this instance fits in memory"),
)


def choose_automatically(
    instance: Instance, registry: Registry, request: Request = PLAIN_REQUEST
) -> Preference:
    """The choice of ``auto``. Plugins are never chosen."""
    refusals = []
    for preference in PREFERENCES:
        backend = registry.get("backend", preference.backend)
        searches = [registry.get("backend", name) for name in preference.refine]
        if not preference.applies(instance, request) or not _suits(request, backend, searches):
            continue
        refusal = _refusal(instance, request, request.configured(backend), searches)
        if refusal is None:
            return preference
        refusals.append(refusal)
    # Savings takes nearly any instance, so the cause is usually something else that was asked for.
    flags = request.flags
    if request.is_warm and not flags:
        flags = ["--initial"]
    if not flags:
        raise UnsupportedError(f"No backend can take this instance: {refusals[-1]}.")
    raise UnsupportedError(
        f"No backend can take {' and '.join(flags)} here: {refusals[0]}. Leave that option out."
    )


def _refusal(
    instance: Instance, request: Request, backend: Backend, searches: list[Backend]
) -> str | None:
    """Which step cannot take ``instance`` and why, without its advice to use another."""
    steps = [(backend, request), *((search, request.of_refinement) for search in searches)]
    for step, asked in steps:
        if reason := why_not(step, instance, asked):
            cause, _, _ = reason.partition("; use")
            return f"{step.name} {cause}"
    return None


def _suits(request: Request, backend: Backend, searches: list[Backend]) -> bool:
    """Whether these steps could do what is asked on any instance at all."""
    steps = [backend, *searches]
    if request.missing_option(backend) or (request.is_warm and not isinstance(steps[-1], Search)):
        return False
    can_lock = all(Capability.KEEPS_LOCKS in declared(step).capabilities for step in steps)
    return can_lock or not request.has_locks
