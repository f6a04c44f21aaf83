"""Reads plans by their content, and writes them in the format that an extension names."""

import os
from typing import Any

from mfsolver.io.database import TABLE_FORMATS, suffix_of
from mfsolver.io.files import peek_text, scratch_beside
from mfsolver.io.geojson import require_positions, write_geojson
from mfsolver.io.plan_json import read_json, write_json
from mfsolver.io.route_lists import SIGN, read_route_list, write_sol
from mfsolver.io.stops import read_stop_table, stop_table
from mfsolver.model import Instance, Solution

PLAN_SUFFIXES = [*TABLE_FORMATS, ".json", ".sol", ".geojson"]


def check_output(path: str | os.PathLike[str], instance: Instance | None = None) -> None:
    """Raises now whatever :func:`write_plan` would raise about ``path``, and changes nothing."""
    with scratch_beside(path):
        pass
    if suffix_of(path, PLAN_SUFFIXES) == ".geojson" and instance is not None:
        require_positions(instance)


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
        return read_route_list(path, instance)
    return read_stop_table(path, instance, lenient)
