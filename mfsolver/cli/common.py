"""What the commands share: exit statuses, and the options that describe a problem."""

import argparse
import sys
from enum import IntEnum
from typing import TypeAlias

from mfsolver.model import Instance
from mfsolver.reading import read

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


class Exit(IntEnum):
    OK = 0
    NO_PLAN = 1
    BAD_INPUT = 2
    INTERRUPTED = 130


def warn(message: str) -> None:
    clear_line = "\r\x1b[K" if sys.stderr.isatty() else ""  # A progress bar may be on it.
    print(clear_line + message, file=sys.stderr)


def add_problem_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the problem").add_argument
    add("--max-jobs", type=int, metavar="N", help="most jobs in one route (default: 15)")
    add("--vehicles", type=int, metavar="N", help="size of the fleet (default: unlimited)")
    add(
        "--depot",
        type=_point,
        action="append",
        metavar="LAT,LON|X,Y",
        help="where vehicles start and end (default: the median pickup)",
    )
    add(
        "--columns",
        metavar="ROLE=NAME,...",
        help="columns by name or by position from 1, as in pickup_lat=A,pickup_lon=3",
    )
    add("--strict", action="store_true", help="refuse a table that has unusable rows")
    add("--format", metavar="NAME", help="the reader to use")


def read_instance(arguments: argparse.Namespace) -> Instance:
    return read(
        arguments.file,
        format=arguments.format,
        max_jobs=arguments.max_jobs,
        vehicles=arguments.vehicles,
        depots=arguments.depot,
        columns=arguments.columns,
        strict=arguments.strict,
    )


def _point(text: str) -> tuple[float, float]:
    try:
        first, second = map(float, text.strip("()[] ").split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not two numbers like 40.75,-73.98") from None
    return first, second
