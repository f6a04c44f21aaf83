"""The plugin manager. A faulty plugin is reported by name, and never takes the others with it."""

import functools
import threading
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import pluggy

from mfsolver.backends import Backend
from mfsolver.errors import PluginError, PluginWarning, alert, name_of, unknown_name
from mfsolver.registry import builtin, hookspecs

Kind: TypeAlias = Literal["backend", "reader", "clusterer", "postprocessor"]


class _Registration(NamedTuple):
    plugin: str
    thing: Any


class Registry:
    """The built-ins, the plugins registered in code, and the installed ones.

    Installed plugins are imported only when a name is not found without them, or for a listing.
    """

    def __init__(self) -> None:
        self._manager = pluggy.PluginManager(hookspecs.PROJECT)
        self._manager.add_hookspecs(hookspecs)
        self._things: dict[Kind, dict[str, _Registration]] = {kind: {} for kind in get_args(Kind)}
        self._lock, self._has_installed = threading.RLock(), False
        self.register(builtin, hookspecs.PROJECT)

    def register(self, plugin: object, name: str | None = None) -> None:
        """Adds a module or object with hook implementations, wholly or not at all."""
        name = name or name_of(plugin)
        with self._lock:
            if self._manager.has_plugin(name) or self._manager.is_registered(plugin):
                raise PluginError(f"The plugin {name!r} is already registered.")
            try:
                self._manager.register(plugin, name)
                offered = self._offered_by(plugin)
            except (Exception, SystemExit) as error:
                self._manager.unregister(name=name)
                raise PluginError(f"The plugin {name!r} cannot be used: {error}") from error
            for kind, things in offered.items():
                self._things[kind].update(
                    {key: _Registration(name, thing) for key, thing in things.items()}
                )

    def including(self, things: Mapping[tuple[Kind, str], Any]) -> "Registry":
        """A registry that also knows ``things``, which another process has looked up."""
        if all(name in self._things[kind] for kind, name in things):
            return self
        registry = Registry()
        for (kind, name), thing in things.items():
            registry._things[kind][name] = _Registration("the caller", thing)
        return registry

    def get(self, kind: Kind, name: str) -> Any:
        if name not in self._things[kind] and name not in self.all(kind):
            raise unknown_name(kind, name, self._things[kind])
        return self._things[kind][name].thing

    def all(self, kind: Kind) -> dict[str, Any]:
        """Everything of one kind, by name."""
        self._load_installed()
        return {name: entry.thing for name, entry in sorted(self._things[kind].items())}

    def _offered_by(self, plugin: object) -> dict[Kind, Mapping[str, Any]]:
        hooks: dict[str, Kind] = {f"mfsolver_{kind}s": kind for kind in self._things}
        offered = {}
        for caller in self._manager.get_hookcallers(plugin) or []:
            if caller.name not in hooks:
                raise unknown_name("hook", caller.name, hooks)
            kind = hooks[caller.name]
            others = self._manager.get_plugins() - {plugin}
            for things in self._manager.subset_hook_caller(caller.name, others)():
                if not isinstance(things, Mapping):
                    raise TypeError(f"{caller.name} must return a mapping from names.")
                for key, thing in things.items():
                    self._check(kind, key, thing)
                offered[kind] = things
        return offered

    def _check(self, kind: Kind, name: object, thing: object) -> None:
        usable = isinstance(thing, Backend) if kind == "backend" else callable(thing)
        if not isinstance(name, str) or not usable:
            raise TypeError(f"{name!r} is not the name of a {kind}.")
        if name in self._things[kind]:
            owner = self._things[kind][name].plugin
            raise ValueError(f"{owner!r} already has a {kind} {name!r}.")

    def _load_installed(self) -> None:
        from importlib.metadata import entry_points

        with self._lock:
            if self._has_installed:
                return
            self._has_installed = True
            for entry in sorted(entry_points(group=hookspecs.PROJECT), key=lambda e: e.name):
                try:
                    self.register(entry.load(), entry.name)
                except PluginError as error:
                    alert(str(error), PluginWarning)
                except (Exception, SystemExit) as error:
                    message = f"The plugin {entry.name!r} failed to import: {error!r}"
                    alert(message, PluginWarning)


@functools.cache
def default_registry() -> Registry:
    """The registry that ``read`` and ``solve`` use unless they are given another."""
    return Registry()
