"""Finds backends, readers, clusterers and postprocessors by name."""

from mfsolver.registry.manager import Registry, default_registry

__all__ = ["Registry", "default_registry"]
