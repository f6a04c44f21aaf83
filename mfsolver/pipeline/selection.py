"""Turns names and options into the steps of a run, or says why they cannot run."""

from collections.abc import Callable
from typing import Any, NamedTuple

from mfsolver.backends import Backend, Search
from mfsolver.backends.base import declared
from mfsolver.errors import InputError, UnsupportedError, name_of
from mfsolver.model import Instance
from mfsolver.pipeline.auto import choose_automatically
from mfsolver.pipeline.request import Request, keyword_of, why_not
from mfsolver.registry import Registry
from mfsolver.registry.manager import Kind


class Chain(NamedTuple):
    """A configured backend and the searches after it. ``choice`` says why ``auto`` took them."""

    backend: Backend
    searches: list[Search]
    choice: str | None


def choose_chain(
    backend: str | Backend, refine: Any, instance: Instance, registry: Registry, request: Request
) -> Chain:
    if backend == "auto":
        preference = choose_automatically(instance, registry, request)
        first = _usable(preference.backend, instance, registry, request)
        choice, usual = preference.choice, preference.refine
    else:
        first = _usable(backend, instance, registry, request)
        choice, usual = None, declared(first).refine
    wanted = [one for one in listed(usual if refine is None else refine) if one != "none"]
    searches = [_usable_search(one, instance, registry, request) for one in wanted]
    if request.is_warm and not searches and not isinstance(first, Search):
        raise InputError(f"{first.name!r} cannot start from a plan. Add a refinement to do that.")
    return Chain(first, searches, choice)


def listed(one_or_many: Any) -> list[Any]:
    return list(one_or_many) if isinstance(one_or_many, list | tuple) else [one_or_many]


def name_and_callable(
    kind: Kind, thing: str | Callable[..., Any], registry: Registry
) -> tuple[str, Any]:
    """The name and the callable, given either."""
    if isinstance(thing, str):
        return thing, registry.get(kind, thing)
    if not callable(thing):
        raise InputError(f"The {kind} is {thing!r}; give a name or a function.")
    return name_of(thing), thing


def _usable(
    wanted: str | Backend, instance: Instance, registry: Registry, request: Request
) -> Backend:
    backend = registry.get("backend", wanted) if isinstance(wanted, str) else wanted
    if not isinstance(backend, Backend) or isinstance(backend, type):
        raise InputError(f"backend is {backend!r}; give a name, or an object such as MeanField().")
    if reason := why_not(backend, instance, request):
        hint = "" if "use " in reason.lower() else ". Leave the choice to auto"
        raise UnsupportedError(f"The backend {backend.name!r} {reason}{hint}.")
    if field := request.missing_option(backend):
        raise InputError(
            f"The backend {backend.name!r} has no {keyword_of(field)} option; leave it out."
        )
    configured = request.configured(backend)
    if configured is not backend and (reason := why_not(configured, instance, request)):
        raise UnsupportedError(f"With these options, the backend {backend.name!r} {reason}.")
    return configured


def _usable_search(
    wanted: str | Backend, instance: Instance, registry: Registry, request: Request
) -> Search:
    search = _usable(wanted, instance, registry, request.of_refinement)
    if not isinstance(search, Search):
        known = "anneal, pyvrp, ortools or none"
        raise InputError(f"{search.name!r} cannot refine a plan. Choose from {known}.")
    return search
