"""Reads plans by their content, and writes them in the format that an extension names."""

import os
from pathlib import Path
from typing import Any

from mfsolver.io.database import TABLE_FORMATS, suffix_of
from mfsolver.io.files import peek_text, scratch_beside
from mfsolver.io.plans.geojson import require_degrees, write_geojson
from mfsolver.io.plans.plan_json import read_json_plan, read_json_starts, write_json_plan
from mfsolver.io.plans.route_lists import NodeRoutes, Tour, is_route_list, read_nodes, write_sol
from mfsolver.io.plans.stated import Places, StatedPlan, Vocabulary
from mfsolver.io.plans.stop_reader import read_stop_table, read_table_starts
from mfsolver.io.plans.stop_writer import stop_table
from mfsolver.model import Instance, Solution

PLAN_SUFFIXES = [*TABLE_FORMATS, ".json", ".sol", ".geojson"]

# Seconds that writing takes for each job. In JSON, a trip with its four coordinates took 4e-6 in
# a plan of 200,000. The figure for the other formats is a rule of thumb.
_SECONDS_A_JOB_IN_JSON = 5e-6
_SECONDS_A_JOB = 2e-6


def check_output(path: str | os.PathLike[str], instance: Instance | None = None) -> None:
    """Raises now whatever :func:`write_plan` would raise about ``path``, and changes nothing."""
    with scratch_beside(path):
        pass
    if suffix_of(path, PLAN_SUFFIXES) == ".geojson" and instance is not None:
        require_degrees(instance)


def write_plan(
    path: str | os.PathLike[str], instance: Instance, solution: Solution, summary: dict[str, Any]
) -> None:
    """Writes all or nothing. ``summary`` is that of :meth:`Result.to_dict`."""
    suffix = suffix_of(path, PLAN_SUFFIXES)
    if suffix == ".json":
        write_json_plan(path, instance, solution, summary)
    elif suffix == ".geojson":
        write_geojson(path, instance, solution)
    elif suffix == ".sol":
        write_sol(path, instance, solution, summary["cost"])
    else:
        stop_table(instance, solution).write(path)


def seconds_to_write(instance: Instance, suffix: str | None) -> float:
    """What a time limit must set aside for :func:`write_plan`."""
    return instance.num_jobs * (_SECONDS_A_JOB_IN_JSON if suffix == ".json" else _SECONDS_A_JOB)


def read_plan(
    path: str | os.PathLike[str], vocabulary: Vocabulary
) -> StatedPlan | NodeRoutes | Tour:
    """What a file states. Our own formats name jobs, and the published ones number nodes."""
    top = peek_text(path)
    if _is_json(top):
        return read_json_plan(path, vocabulary)
    if is_route_list(top):
        return read_nodes(path)
    return read_stop_table(path, vocabulary)


def read_starts(path: str | os.PathLike[str], vocabulary: Vocabulary) -> Places:
    """Only where a plan's routes start, as far as it says, which is quicker to read than all."""
    top = peek_text(path)
    if _is_json(top):
        return read_json_starts(path, vocabulary)
    if is_route_list(top):
        return {}
    if not Path(path).is_file():  # A pipe can be read only once, and is left for read_plan.
        return {}
    return read_table_starts(path, vocabulary)


def _is_json(top: str) -> bool:
    return top.lstrip().startswith("{")
