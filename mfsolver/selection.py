"""Chooses and configures what a run uses, or says why it cannot."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from mfsolver.backends import Backend, Search
from mfsolver.errors import InputError, UnsupportedError, blame, name_of
from mfsolver.features import features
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
        lambda instance: instance.num_jobs**2 * vehicle_counts(instance).sum() <= _MATAC_WORK,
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
)


_NEEDS = {
    "keeps_locks": "cannot keep part of a plan locked; use mfvrp",
    "leaves_unserved": "cannot plan for a fleet that is too small; use auto",
}


def why_not(
    backend: Backend, instance: Instance, is_warm: bool = False, needs: Sequence[str] = ()
) -> str | None:
    """What keeps ``backend`` from taking ``instance``, if anything."""
    if missing := features(instance) - backend.features:
        return f"does not support {', '.join(sorted(missing))}"
    for need in needs:
        if not getattr(backend, need, False):
            return _NEEDS[need]
    with blame("backend", backend.name):
        for name in ("why_not",) if is_warm else ("why_not", "why_not_cold"):
            if hasattr(backend, name) and (reason := getattr(backend, name)(instance)):
                return str(reason)
    return None


def choose_automatically(
    instance: Instance, registry: Registry, needs: Sequence[str] = ()
) -> Preference:
    """The choice of ``auto``. Plugins are never chosen."""
    refusals = []
    for preference in PREFERENCES:
        name, reason, applies, refine = preference
        backend = registry.get("backend", name)
        refine = getattr(backend, "refine", ()) if refine is None else refine
        followers = [registry.get("backend", one) for one in refine]
        locks = [need for need in needs if need == "keeps_locks"]
        is_followed = not any(why_not(one, instance, True, locks) for one in followers)
        if refusal := why_not(backend, instance, needs=needs):
            refusals.append(f"{name} {refusal}")
        elif is_followed and (applies(instance) or (needs and refine == ("pyvrp",))):
            return preference._replace(reason=f"{name}, because {reason}.")
    raise UnsupportedError(f"No backend can take this instance: {'; '.join(refusals)}.")


def choose_backend(
    backend: str | Backend,
    instance: Instance,
    registry: Registry,
    is_warm: bool,
    needs: Sequence[str],
) -> Backend:
    if isinstance(backend, str):
        backend = registry.get("backend", backend)
    if not isinstance(backend, Backend) or isinstance(backend, type):
        raise InputError(f"backend is {backend!r}; give a name, or an object such as MeanField().")
    if reason := why_not(backend, instance, is_warm, needs):
        hint = "" if "use " in reason.lower() else ". Leave the choice to auto"
        raise UnsupportedError(f"The backend {backend.name!r} {reason}{hint}.")
    return backend


def choose_searches(
    refine: Sequence[str | Search], instance: Instance, registry: Registry, needs: Sequence[str]
) -> list[Search]:
    searches = []
    for wanted in refine:
        if wanted == "none":
            continue
        search = choose_backend(wanted, instance, registry, True, needs)
        if not isinstance(search, Search):
            known = "anneal, pyvrp, ortools or none"
            raise InputError(f"{search.name!r} cannot refine a plan. Choose from {known}.")
        searches.append(search)
    return searches


def configure(backend: Backend, options: dict[str, object], instance: Instance) -> Backend:
    """``backend`` with the options that are not ``None``. It must have a field for each."""
    given = {name: value for name, value in options.items() if value is not None}
    for name in given:
        if not dataclasses.is_dataclass(backend) or not hasattr(backend, name):
            option = name.removeprefix("num_")
            raise InputError(f"The backend {backend.name!r} has no {option} option; leave it out.")
    configurable: Any = backend
    if given and (
        reason := why_not(backend := dataclasses.replace(configurable, **given), instance)
    ):
        raise UnsupportedError(f"With these options, the backend {backend.name!r} {reason}.")
    return backend


def named(kind: Kind, thing: str | Callable[..., Any], registry: Registry) -> tuple[str, Any]:
    """The name and the callable, given either."""
    if isinstance(thing, str):
        return thing, registry.get(kind, thing)
    if not callable(thing):
        raise InputError(f"The {kind} is {thing!r}; give a name or a function.")
    return name_of(thing), thing
