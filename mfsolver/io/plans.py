"""Reads and writes plans, in the format that a path's extension names."""

import os
from pathlib import Path
from typing import Any

from mfsolver.io.database import TABLE_FORMATS, suffix_of
from mfsolver.io.files import scratch_beside
from mfsolver.io.plan_json import read_json, write_json
from mfsolver.io.stops import read_stop_table, stop_table
from mfsolver.model import Instance, Solution

PLAN_SUFFIXES = [*TABLE_FORMATS, ".json"]


def check_output(path: str | os.PathLike[str]) -> None:
    """Raises now whatever :func:`write_plan` would raise about ``path``, and changes nothing."""
    with scratch_beside(path):
        pass
    suffix_of(path, PLAN_SUFFIXES)


def write_plan(
    path: str | os.PathLike[str], instance: Instance, solution: Solution, summary: dict[str, Any]
) -> None:
    if suffix_of(path, PLAN_SUFFIXES) == ".json":
        write_json(path, instance, solution, summary)
    else:
        stop_table(instance, solution).write(path)


def read_solution(path: str | os.PathLike[str], instance: Instance) -> Solution:
    """Reads a plan for ``instance`` from a file such as :meth:`Result.write` makes."""
    if Path(path).suffix.lower() == ".json":
        return read_json(path, instance)
    return read_stop_table(path, instance)
