"""``mfsolver solve``."""

import argparse
import dataclasses
import json
from pathlib import Path

from mfsolver.cli.common import (
    add_problem_options,
    add_search_options,
    read_instance,
    refuse_overwrite,
    search_options,
)
from mfsolver.cli.output import Exit, say, warn
from mfsolver.cli.progress import progress_bar
from mfsolver.cli.summary import summarise
from mfsolver.io.plans.formats import check_output
from mfsolver.io.plans.tracks import require_positions
from mfsolver.pipeline.result import Result
from mfsolver.pipeline.solving import solve
from mfsolver.pipeline.time_limits import time_to_search
from mfsolver.plot import PLAN_PICTURES, check_picture
from mfsolver.runtime import clock
from mfsolver.runtime.interrupts import uninterrupted
from mfsolver.runtime.progress import Progress

# For Python to shut down. With it, `benchmarks.trips` ends within 0.1 s of its limits.
_SECONDS_TO_EXIT = 0.15


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Plans routes."
    parser.add_argument("file", help="a trip table, or a VRPLIB, Solomon, Li & Lim or JSON file")
    add_problem_options(parser)
    add_search_options(parser)
    add = parser.add_argument_group("re-planning").add_argument
    add("--initial", metavar="FILE", help="a plan to start from; jobs are matched by id")
    add("--lock", type=int, default=0, metavar="N", help="keep each of its routes' first N jobs")
    add = parser.add_argument_group("the output").add_argument
    add(
        "--output",
        metavar="FILE",
        help="write the plan as .csv, .tsv, .parquet, .json, .sol or .geojson",
    )
    add("--plot", metavar="FILE", help="draw it as .png, .svg, .pdf or an interactive .html")
    add("--json", action="store_true", help="print the summary as one JSON object")
    add("--quiet", action="store_true", help="print only warnings and assumptions")


def run(arguments: argparse.Namespace) -> Exit:
    if arguments.output is not None:
        check_output(arguments.output)
        refuse_overwrite(arguments)
    if arguments.plot is not None:
        check_picture(arguments.plot, PLAN_PICTURES)
    try:
        result = _solve(arguments)
    except BaseException as error:
        if (saved := getattr(error, "result", None)) is None:
            raise
        _deliver(saved, arguments)
        if isinstance(error, KeyboardInterrupt):
            raise KeyboardInterrupt("The best plan so far was kept.") from None
        warn("The run failed, and its best plan until then was kept.")
        raise
    _deliver(result, arguments)
    if result.feasible and arguments.plot is not None:
        try:
            result.plot(arguments.plot)
        except KeyboardInterrupt:
            raise KeyboardInterrupt("The plan was kept, but not drawn.") from None
    return Exit.OK if result.feasible else Exit.NO_PLAN


def _deliver(result: Result, arguments: argparse.Namespace) -> None:
    with uninterrupted():  # Once there is a plan, a signal must not cost it.
        if result.feasible and arguments.output is not None:
            result.write(arguments.output)
        result = dataclasses.replace(result, seconds=clock.now() - clock.IMPORTED)
        if arguments.json:
            say(json.dumps(result.to_dict()))
        elif arguments.quiet:
            for assumption in result.assumptions:
                warn(f"assumed: {assumption}")
        else:
            say(summarise(result, arguments.output))
        if not result.feasible and (arguments.json or arguments.quiet):
            warn(f"{result.status}: {result.message}")


def _solve(arguments: argparse.Namespace) -> Result:
    instance = read_instance(arguments)
    if arguments.output is not None:
        check_output(arguments.output, instance)
    if (arguments.plot or "").lower().endswith(".html"):
        require_positions(instance)
    options = search_options(arguments)
    if arguments.time_limit is not None and arguments.time_limit > 0:  # solve refuses any other.
        spent = clock.now() - clock.IMPORTED + _SECONDS_TO_EXIT
        suffix = Path(arguments.output or "").suffix.lower()
        options["time_limit"] = time_to_search(arguments.time_limit, spent, instance, suffix)
    with progress_bar(arguments.quiet) as show:

        def report(now: Progress) -> None:
            show(now.stage, now.fraction, {"best": now.cost, "bound": now.lower_bound})

        return solve(
            instance, initial=arguments.initial, lock=arguments.lock, progress=report, **options
        )
