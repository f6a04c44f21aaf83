"""Reads plans by their content, and writes them in the format that an extension names."""

import os
from pathlib import Path
from typing import Any

from mfsolver.io.database import TABLE_FORMATS, suffix_of
from mfsolver.io.files import peek_text, scratch_beside
from mfsolver.io.plans.geojson import require_degrees, write_geojson
from mfsolver.io.plans.identity import Places
from mfsolver.io.plans.plan_json import read_json, read_json_starts, write_json
from mfsolver.io.plans.route_lists import SIGN, read_route_list, write_sol
from mfsolver.io.plans.stops import read_stop_table, read_table_starts, stop_table
from mfsolver.model import Instance, Solution

PLAN_SUFFIXES = [*TABLE_FORMATS, ".json", ".sol", ".geojson"]
_SECONDS_A_JOB = 2e-6
_SECONDS_A_JOB_IN_JSON = 5e-6  # With its four coordinates, a trip took 4e-6 among 200,000.


def check_output(path: str | os.PathLike[str], instance: Instance | None = None) -> None:
    """Raises now whatever :func:`write_plan` would raise about ``path``, and changes nothing."""
    with scratch_beside(path):
        pass
    if suffix_of(path, PLAN_SUFFIXES) == ".geojson" and instance is not None:
        require_degrees(instance)


def write_plan(
    path: str | os.PathLike[str], instance: Instance, solution: Solution, summary: dict[str, Any]
) -> None:
    suffix = suffix_of(path, PLAN_SUFFIXES)
    if suffix == ".json":
        write_json(path, instance, solution, summary)
    elif suffix == ".geojson":
        write_geojson(path, instance, solution)
    elif suffix == ".sol":
        write_sol(path, instance, solution, summary["cost"])
    else:
        stop_table(instance, solution).write(path)


def seconds_to_write(instance: Instance, suffix: str | None) -> float:
    """What a time limit must set aside for :func:`write_plan`."""
    return instance.num_jobs * (_SECONDS_A_JOB_IN_JSON if suffix == ".json" else _SECONDS_A_JOB)


def read_solution(
    path: str | os.PathLike[str], instance: Instance, lenient: bool = False
) -> Solution:
    """Reads a plan for ``instance`` from :meth:`Result.write`, CVRPLIB, SINTEF or TSPLIB.

    If ``lenient``, jobs that the instance lacks are left out instead of refused.
    """
    top = peek_text(path)
    if top.lstrip().startswith("{"):
        return read_json(path, instance, lenient)
    if SIGN.search(top):
        return read_route_list(path, instance, lenient)
    return read_stop_table(path, instance, lenient)


def read_starts(path: str | os.PathLike[str], instance: Instance) -> Places:
    """Where a plan's routes start, as far as it says. A pipe is left for :func:`read_solution`."""
    top = peek_text(path)
    if top.lstrip().startswith("{"):
        return read_json_starts(path, instance)
    if SIGN.search(top) or not Path(path).is_file():
        return {}
    return read_table_starts(path, instance)
