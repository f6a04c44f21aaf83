"""Chooses and configures what a run uses, or says why it cannot."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from mfsolver.backends import Backend, Search
from mfsolver.errors import InputError, UnsupportedError, blame, name_of
from mfsolver.features import features
from mfsolver.model import Instance
from mfsolver.peers.groups import GROUPS_FROM
from mfsolver.registry import Registry
from mfsolver.registry.manager import Kind


class Preference(NamedTuple):
    """``auto`` takes the first backend that can run, among those whose condition holds."""

    backend: str
    reason: str
    applies: Callable[[Instance], bool] = lambda instance: True


PREFERENCES = (
    Preference("mfvrp", "vehicles carry one job at a time"),
    Preference(
        "savings",
        f"above {GROUPS_FROM} jobs, PyVRP does best on groups of routes from a construction",
        lambda instance: instance.num_jobs > GROUPS_FROM,
    ),
    Preference("pyvrp", "it is the stronger peer, and its matrices fit"),
    Preference("ortools", "only it honours all of the instance's features"),
)


def why_not(backend: Backend, instance: Instance, is_warm: bool = False) -> str | None:
    """What keeps ``backend`` from taking ``instance``, if anything."""
    if missing := features(instance) - backend.features:
        return f"does not support {', '.join(sorted(missing))}"
    with blame("backend", backend.name):
        for name in ("why_not",) if is_warm else ("why_not", "why_not_cold"):
            if hasattr(backend, name) and (reason := getattr(backend, name)(instance)):
                return str(reason)
    return None


def choose_automatically(instance: Instance, registry: Registry) -> tuple[Backend, str]:
    """The backend for ``auto``, and why. Plugins are never chosen."""
    refusals = []
    for name, reason, applies in PREFERENCES:
        backend = registry.get("backend", name)
        followers = [registry.get("backend", one) for one in getattr(backend, "refine", ())]
        if refusal := why_not(backend, instance):
            refusals.append(f"{name} {refusal}")
        elif applies(instance) and not any(why_not(one, instance, True) for one in followers):
            return backend, f"{name}, because {reason}."
    raise UnsupportedError(f"No backend can take this instance: {'; '.join(refusals)}.")


def choose_backend(
    backend: str | Backend, instance: Instance, registry: Registry, is_warm: bool
) -> Backend:
    if isinstance(backend, str):
        backend = registry.get("backend", backend)
    if not isinstance(backend, Backend) or isinstance(backend, type):
        raise InputError(f"backend is {backend!r}; give a name, or an object such as MeanField().")
    if reason := why_not(backend, instance, is_warm):
        raise UnsupportedError(f"The backend {backend.name!r} {reason}.")
    return backend


def choose_searches(
    refine: Sequence[str | Search], instance: Instance, registry: Registry
) -> list[Search]:
    searches = []
    for wanted in refine:
        if wanted == "none":
            continue
        search = choose_backend(wanted, instance, registry, is_warm=True)
        if not isinstance(search, Search):
            known = "anneal, pyvrp, ortools or none"
            raise InputError(f"{search.name!r} cannot refine a plan. Choose from {known}.")
        searches.append(search)
    return searches


def configure(backend: Backend, options: dict[str, object]) -> Backend:
    """``backend`` with the options that are not ``None``. It must have a field for each."""
    given = {name: value for name, value in options.items() if value is not None}
    for name in given:
        if not dataclasses.is_dataclass(backend) or not hasattr(backend, name):
            raise InputError(f"The backend {backend.name!r} has no {name} option; leave it out.")
    configurable: Any = backend
    return dataclasses.replace(configurable, **given) if given else backend


def named(kind: Kind, thing: str | Callable[..., Any], registry: Registry) -> tuple[str, Any]:
    """The name and the callable, given either."""
    if isinstance(thing, str):
        return thing, registry.get(kind, thing)
    if not callable(thing):
        raise InputError(f"The {kind} is {thing!r}; give a name or a function.")
    return name_of(thing), thing
