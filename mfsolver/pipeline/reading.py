"""``read``: from a file, a frame or a peer's data to an instance."""

import os
from typing import Any

from mfsolver.errors import Author, PluginError, blame
from mfsolver.io.detect import detect_format
from mfsolver.io.options import ReadOptions, Source
from mfsolver.model import Instance
from mfsolver.model.options import takes
from mfsolver.registry import Registry, default_registry


@takes(ReadOptions)
def read(
    source: Source, *, format: str | None = None, registry: Registry | None = None, **keywords: Any
) -> Instance:
    """Reads an instance. Keywords override what the source says.

    Parameters
    ----------
    source
        A path, a pandas or polars frame, a vrplib dictionary, or PyVRP's data or model.
    format, registry
        The name of a reader, and where to look it up. By default the content decides.
    """
    return read_with(source, format, ReadOptions(**keywords), registry or default_registry())


def read_with(
    source: Source, format: str | None, options: ReadOptions, registry: Registry
) -> Instance:
    """As :func:`read`, for options that are gathered already."""
    format = format or detect_format(source)
    reader = registry.get("reader", format)
    if isinstance(source, os.PathLike):
        source = os.fspath(source)
    with blame(Author.of("reader", format, reader)):
        instance = reader(source, options)
    if not isinstance(instance, Instance):
        raise PluginError(f"The reader {format!r} returned {instance!r}, not an Instance.")
    return instance
