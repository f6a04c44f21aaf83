"""Chooses and configures what a run uses, or says why it cannot."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from mfsolver.backends import Backend, Search
from mfsolver.errors import Author, InputError, UnsupportedError, blame, name_of, unknown_name
from mfsolver.features import features
from mfsolver.learning.devices import DEVICES
from mfsolver.model import Instance, Objective
from mfsolver.peers.groups import GROUPS_FROM
from mfsolver.reductions import LINK_FEATURES
from mfsolver.registry import Registry
from mfsolver.registry.manager import Kind
from mfsolver.roadgraph.stops import vehicle_counts
from mfsolver.search.exact import seconds_needed

_FEW_JOBS = 150
_MATAC_WORK = 300_000  # Jobs² × vehicles, for a rollout of about a second.


class Preference(NamedTuple):
    """``auto`` takes the first backend that can run, among those whose condition holds."""

    backend: str
    reason: str
    applies: Callable[[Instance], bool] = lambda instance: True
    refine: tuple[str, ...] | None = None  # Instead of the backend's own.


def _is_makespan(instance: Instance) -> bool:
    return instance.objective is Objective.MAKESPAN


PREFERENCES = (
    Preference(
        "exact",
        "the least makespan of so few jobs is quick to prove",
        lambda instance: _is_makespan(instance) and seconds_needed(instance) < 0.5,
    ),
    Preference(
        "matac",
        "its policy gives OR-Tools a better start",
        lambda instance: (
            _is_makespan(instance)
            and instance.num_jobs**2 * vehicle_counts(instance).sum() <= _MATAC_WORK
        ),
        ("ortools",),
    ),
    Preference("glf", "a balanced start is what OR-Tools lacks", refine=("ortools",)),
    Preference("savings", "a balanced start is what OR-Tools lacks", _is_makespan, ("ortools",)),
    Preference("savings", "no search for the makespan fits in memory", _is_makespan, ()),
    Preference(
        "hybrid",
        f"up to {_FEW_JOBS} jobs under several limits, PyVRP may improve on the annealer",
        lambda instance: instance.num_jobs <= _FEW_JOBS and not features(instance) <= LINK_FEATURES,
    ),
    Preference("mfvrp", "vehicles carry one job at a time"),
    Preference(
        "savings",
        f"above {GROUPS_FROM} jobs, PyVRP does best on groups of routes from a construction",
        lambda instance: instance.num_jobs > GROUPS_FROM,
    ),
    Preference("pyvrp", "it is the stronger peer, and its matrices fit"),
    Preference("ortools", "only it honours all of the instance's features"),
    Preference("savings", "OR-Tools can look for room that it misses", refine=("ortools",)),
    Preference("savings", "no search for this instance fits in memory", refine=()),
)
_LEARNED = Preference("matac", "a learned policy was asked for", refine=("ortools",))


@dataclasses.dataclass(frozen=True)
class Request:
    """What a run asks of its backend beside the instance. ``options`` are its fields, or None."""

    options: Mapping[str, object] = dataclasses.field(default_factory=dict)
    device: str | None = None
    prefers_learned: bool = False
    is_warm: bool = False
    has_locks: bool = False
    is_fleet_short: bool = False

    def __post_init__(self) -> None:
        if self.device not in (None, *DEVICES):
            raise unknown_name("device", self.device, DEVICES)

    def options_for(self, backend: Backend) -> dict[str, object]:
        """Those that are given. What has no choice of device runs on the CPU anyway."""
        options = dict(self.options)
        if self.device == "gpu" or hasattr(backend, "device"):
            options["device"] = self.device
        return {name: value for name, value in options.items() if value is not None}

    @property
    def of_refinement(self) -> "Request":
        return Request(is_warm=True, has_locks=self.has_locks)


_PLAIN = Request()


def why_not(backend: Backend, instance: Instance, request: Request = _PLAIN) -> str | None:
    """What keeps ``backend``, as it is configured, from taking ``instance``, if anything."""
    if missing := features(instance) - backend.features:
        return f"does not support {', '.join(sorted(missing))}"
    if request.has_locks and not getattr(backend, "keeps_locks", False):
        return "cannot keep part of a plan locked; use mfvrp as it is"
    if request.is_fleet_short and not getattr(backend, "leaves_unserved", False):
        return "cannot plan for a fleet that is too small; use auto as it is"
    with blame(Author.of("backend", backend.name, backend)):
        for name in ("why_not",) if request.is_warm else ("why_not", "why_not_cold"):
            if hasattr(backend, name) and (reason := getattr(backend, name)(instance)):
                return str(reason)
    return None


def choose_steps(
    backend: str | Backend, refine: Any, instance: Instance, registry: Registry, request: Request
) -> tuple[list[Backend], str | None]:
    """The configured backend with its refinements after it, and the reason if ``auto`` chose."""
    choice = None
    if backend == "auto":
        preference = choose_automatically(instance, registry, request)
        backend, choice = preference.backend, preference.reason
        refine = preference.refine if refine is None else refine
    method = _usable(backend, instance, registry, request)
    steps = [method]
    for wanted in listed(getattr(method, "refine", ()) if refine is None else refine):
        if wanted == "none":
            continue
        steps.append(search := _usable(wanted, instance, registry, request.of_refinement))
        if not isinstance(search, Search):
            known = "anneal, pyvrp, ortools or none"
            raise InputError(f"{search.name!r} cannot refine a plan. Choose from {known}.")
    if request.is_warm and not isinstance(steps[-1], Search):
        raise InputError(f"{method.name!r} cannot start from a plan. Add a refinement to do that.")
    return steps, choice


def choose_automatically(
    instance: Instance, registry: Registry, request: Request = _PLAIN
) -> Preference:
    """The choice of ``auto``. Plugins are never chosen."""
    wants_policy = request.prefers_learned or request.device == "gpu"
    wants_policy = wants_policy or request.options.get("checkpoint") is not None
    for preference in (_LEARNED, *PREFERENCES) if wants_policy else PREFERENCES:
        backend = registry.get("backend", preference.backend)
        refine = getattr(backend, "refine", ()) if preference.refine is None else preference.refine
        followers = [registry.get("backend", name) for name in refine]
        if (
            preference.applies(instance)
            and not _missing_option(backend, request)
            and not why_not(_configured(backend, request), instance, request)
            and not any(why_not(one, instance, request.of_refinement) for one in followers)
            and (followers or isinstance(backend, Search) or not request.is_warm)
        ):
            return preference._replace(reason=f"{backend.name}, because {preference.reason}.")
    raise UnsupportedError(_why_none(instance, registry, request))


def _why_none(instance: Instance, registry: Registry, request: Request) -> str:
    """``savings`` takes any instance, so the cause is something else that was asked for."""
    asked = [_flag(name) for name in request.options_for(registry.get("backend", "savings"))]
    if request.has_locks:
        asked.append("--lock")
    if not asked:
        return "No search that can start from --initial fits this instance in memory. Leave it out."
    backend = registry.get("backend", "mfvrp")
    matac = registry.get("backend", "matac")
    if _is_makespan(instance) and not request.has_locks and not _missing_option(matac, request):
        backend = matac
    reason = why_not(_configured(backend, request), instance, request) or "cannot be refined"
    return (
        f"Only {backend.name} could take {' and '.join(asked)} here, and it "
        f"{reason.partition('; use')[0]}. Leave that option out."
    )


def _usable(
    wanted: str | Backend, instance: Instance, registry: Registry, request: Request
) -> Backend:
    backend = registry.get("backend", wanted) if isinstance(wanted, str) else wanted
    if not isinstance(backend, Backend) or isinstance(backend, type):
        raise InputError(f"backend is {backend!r}; give a name, or an object such as MeanField().")
    if reason := why_not(backend, instance, request):
        hint = "" if "use " in reason.lower() else ". Leave the choice to auto"
        raise UnsupportedError(f"The backend {backend.name!r} {reason}{hint}.")
    if name := _missing_option(backend, request):
        option = name.removeprefix("num_")
        raise InputError(f"The backend {backend.name!r} has no {option} option; leave it out.")
    configured = _configured(backend, request)
    if configured is not backend and (reason := why_not(configured, instance, request)):
        raise UnsupportedError(f"With these options, the backend {backend.name!r} {reason}.")
    return configured


def _missing_option(backend: Backend, request: Request) -> str | None:
    """An option that is given, and that ``backend`` has no field for."""
    for name in request.options_for(backend):
        if not dataclasses.is_dataclass(backend) or not hasattr(backend, name):
            return name
    return None


def _configured(backend: Any, request: Request) -> Backend:
    options = request.options_for(backend)
    return dataclasses.replace(backend, **options) if options else backend


def _flag(option: str) -> str:
    return "--device gpu" if option == "device" else f"--{option.removeprefix('num_')}"


def listed(one_or_many: Any) -> list[Any]:
    return list(one_or_many) if isinstance(one_or_many, list | tuple) else [one_or_many]


def named(kind: Kind, thing: str | Callable[..., Any], registry: Registry) -> tuple[str, Any]:
    """The name and the callable, given either."""
    if isinstance(thing, str):
        return thing, registry.get(kind, thing)
    if not callable(thing):
        raise InputError(f"The {kind} is {thing!r}; give a name or a function.")
    return name_of(thing), thing
