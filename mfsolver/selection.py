"""Chooses and configures what a run uses, or says why it cannot."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

from mfsolver.backends import Backend, Search
from mfsolver.errors import InputError, UnsupportedError, name_of
from mfsolver.features import features
from mfsolver.model import Instance
from mfsolver.registry import Registry
from mfsolver.registry.manager import Kind


def why_not(backend: Backend, instance: Instance) -> str | None:
    """What keeps ``backend`` from taking ``instance``, if anything."""
    if missing := features(instance) - backend.features:
        return f"does not support {', '.join(sorted(missing))}"
    return backend.why_not(instance) if hasattr(backend, "why_not") else None


def choose_backend(backend: str | Backend, instance: Instance, registry: Registry) -> Backend:
    if isinstance(backend, str):
        backend = registry.get("backend", "mfvrp" if backend == "auto" else backend)
    if not isinstance(backend, Backend) or isinstance(backend, type):
        raise InputError(f"backend is {backend!r}; give a name, or an object such as MeanField().")
    if reason := why_not(backend, instance):
        raise UnsupportedError(f"The backend {backend.name!r} {reason}.")
    return backend


def choose_searches(
    refine: Sequence[str | Search], instance: Instance, registry: Registry
) -> list[Search]:
    searches = []
    for wanted in refine:
        if wanted == "none":
            continue
        search = choose_backend(wanted, instance, registry)
        if not isinstance(search, Search):
            raise InputError(f"{search.name!r} cannot refine a plan. Try 'anneal', or 'none'.")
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
