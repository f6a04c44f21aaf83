"""``mfsolver solve``."""

import argparse
import dataclasses
import json
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mfsolver import clock
from mfsolver.cli.common import Commands, Exit, add_problem_options, read_instance, warn
from mfsolver.cli.progress import progress_bar
from mfsolver.cli.summary import summarise
from mfsolver.errors import InputError
from mfsolver.io import check_output
from mfsolver.learning.devices import DEVICES
from mfsolver.result import Result
from mfsolver.solving import solve

_SECONDS_TO_EXIT = 0.15
_SECONDS_TO_WRITE_A_JOB = 2e-6


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("solve", help="plan routes", description="Plans routes.")
    parser.add_argument("file", help="a trip table, or a VRPLIB, Solomon, Li & Lim or JSON file")
    add_problem_options(parser)
    add = parser.add_argument_group("the search").add_argument
    add("--backend", default="auto", metavar="NAME", help="see `mfsolver backends` (default: auto)")
    add("--refine", action="append", metavar="NAME", help="a search to run afterwards, or none")
    add("--time-limit", type=float, metavar="S", help="seconds for the whole command")
    add("--effort", type=float, default=1.0, metavar="X", help="without a limit, scales the work")
    add("--seed", type=int, default=0, metavar="N", help="(default: 0)")
    add("--threads", type=int, metavar="N", help="(default: all cores)")
    add("--initial", metavar="FILE", help="a plan to start from")
    add("--clusterer", metavar="NAME", help="kd (default), kmeans, kmedoids, or a plugin's")
    add("--clusters", type=int, metavar="K", help="number of cells (default: by size)")
    add("--checkpoint", metavar="FILE", help="a policy from `mfsolver train`")
    add("--device", choices=DEVICES, help="where a policy runs (default: a GPU if there is one)")
    add("--prefer", choices=["learned"], help="use a learned policy wherever one applies")
    add("--postprocess", action="append", default=[], metavar="NAME", help="a plugin's last step")
    add = parser.add_argument_group("the output").add_argument
    add(
        "--output",
        metavar="FILE",
        help="write the plan as .csv, .tsv, .parquet, .json, .sol or .geojson",
    )
    add("--json", action="store_true", help="print the summary as one JSON object")
    add("--quiet", action="store_true", help="print no progress and no summary for people")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> Exit:
    if arguments.output is not None:
        check_output(arguments.output)
        output, source = Path(arguments.output), Path(arguments.file)
        if output.exists() and source.exists() and output.samefile(source):
            raise InputError(f"--output {output} would overwrite the input. Choose another name.")
    result = _solve(arguments)
    with _uninterrupted():
        if result.feasible and arguments.output is not None:
            result.write(arguments.output)
        result = dataclasses.replace(result, seconds=clock.now() - clock.IMPORTED)
        if arguments.json:
            print(json.dumps(result.to_dict()))
        elif not arguments.quiet:
            print(summarise(result, arguments.output))
        if not result.feasible and (arguments.json or arguments.quiet):
            warn(f"{result.status}: {result.message}")
    if result.interrupted:
        return Exit.INTERRUPTED
    return Exit.OK if result.feasible else Exit.NO_PLAN


def _solve(arguments: argparse.Namespace) -> Result:
    instance = read_instance(arguments)
    time_limit = arguments.time_limit
    if time_limit is not None and time_limit > 0:
        closing = _SECONDS_TO_EXIT + _SECONDS_TO_WRITE_A_JOB * instance.num_jobs
        time_limit = max(time_limit - (clock.now() - clock.IMPORTED) - closing, 1e-3)
    with progress_bar(arguments.quiet) as show:
        return solve(
            instance,
            arguments.backend,
            refine=arguments.refine,
            time_limit=time_limit,
            effort=arguments.effort,
            seed=arguments.seed,
            threads=arguments.threads,
            initial=arguments.initial,
            clusterer=arguments.clusterer,
            clusters=arguments.clusters,
            postprocess=arguments.postprocess,
            checkpoint=arguments.checkpoint,
            device=arguments.device,
            prefer=arguments.prefer,
            progress=lambda now: show(
                now.stage, now.fraction, {"best": now.cost, "bound": now.lower_bound}
            ),
        )


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Once there is a plan, Ctrl-C must not cost it."""
    previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
