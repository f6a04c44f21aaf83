"""Writes an instance in the format that an extension names."""

import os

from mfsolver.io.database import suffix_of
from mfsolver.io.standard.instance_json import write_json_instance
from mfsolver.io.standard.vrplib_writer import write_vrplib
from mfsolver.model import Instance


def write_instance(instance: Instance, path: str | os.PathLike[str]) -> None:
    """Writes ``.json``, which holds any instance, or ``.vrp``, which vrplib and PyVRP read."""
    if suffix_of(path, [".json", ".vrp"]) == ".vrp":
        write_vrplib(instance, path)
    else:
        write_json_instance(instance, path)
