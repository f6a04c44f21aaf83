"""Routing for large pickup-and-delivery problems, with checked plans and lower bounds."""

from typing import TYPE_CHECKING

from mfsolver import clock as _clock  # noqa: F401  First, so that it sees the imports' time.

if TYPE_CHECKING:
    from mfsolver.api import *  # noqa: F403
else:
    # The names load on first use, or a Ctrl-C during the import would pass the command line by.
    def __getattr__(name: str) -> object:
        from importlib import import_module
        from importlib.util import find_spec

        if name.isidentifier() and find_spec(f"mfsolver.{name}"):
            return import_module(f"mfsolver.{name}")
        api = import_module("mfsolver.api")
        if name not in (*api.__all__, "__all__"):
            raise AttributeError(f"module 'mfsolver' has no attribute {name!r}")
        globals()[name] = getattr(api, name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __getattr__("__all__")
