"""What the commands share: exit statuses, and the options that describe a problem."""

import argparse
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeAlias

from mfsolver.cli.options import add_options, given_options
from mfsolver.errors import InputError
from mfsolver.io import ReadOptions
from mfsolver.model import Instance, Objective
from mfsolver.pipeline.options import SearchOptions
from mfsolver.pipeline.reading import read_with
from mfsolver.registry import default_registry

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def add_problem_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the problem").add_argument
    add("--max-jobs", type=int, metavar="N", help="most jobs in one route (trips: 15)")
    add("--vehicles", type=int, metavar="N", help="size of the fleet (trips: unlimited)")
    add(
        "--depot",
        dest="depots",
        type=_depot,
        action="append",
        metavar="LAT,LON|X,Y|NODE",
        help="where vehicles start and end; repeat it for several (default: the median pickup)",
    )
    add("--fleet", metavar="FILE", help="a table with one row per vehicle")
    add("--capacity", type=float, metavar="N", help="load on board at once (trips: one job)")
    add("--open", action="store_true", help="vehicles stay at their last stop")
    add("--objective", choices=[goal.value for goal in Objective], help="what to minimise")
    add("--max-distance", type=float, metavar="D", help="longest route")
    add("--roads", metavar="GRAPHML", help="a street network to drive on")
    add("--weight", metavar="ATTRIBUTE", help="its edges' length or travel time (default: length)")
    add("--rounding", choices=["round", "dimacs", "exact", "none"], help="(default: the format's)")
    add(
        "--columns",
        metavar="ROLE=NAME,...",
        help="by name or position: pickup_lat=A,pickup_lon=3,load=none",
    )
    add("--strict", action="store_true", help="refuse a table that has unusable rows")
    add("--format", metavar="NAME", help="the reader to use (default: by content)")
    add = parser.add_argument_group("time, in minutes for lat/lon and street maps").add_argument
    add(
        "--speed",
        type=float,
        metavar="V",
        help="km/h for lat/lon and street maps, else distance per unit of time",
    )
    add("--pickup-service", type=float, metavar="T", help="time spent at each pickup")
    add("--dropoff-service", type=float, metavar="T", help="time spent at each drop-off")
    add("--max-wait", type=float, metavar="T", help="pick each job up within T of its time")
    add("--max-duration", type=float, metavar="T", help="longest time from start to end")


def add_search_options(parser: argparse.ArgumentParser) -> None:
    summary = "see `mfsolver backends` (default: auto)"
    parser.add_argument("--backend", default="auto", metavar="NAME", help=summary)
    add_options(parser, SearchOptions, "the search")


def search_options(arguments: argparse.Namespace) -> dict[str, Any]:
    return {"backend": arguments.backend, **given_options(arguments, SearchOptions)}


def problem_options(arguments: argparse.Namespace) -> ReadOptions:
    given = vars(arguments)
    return ReadOptions(**{field.name: given[field.name] for field in fields(ReadOptions)})


def read_instance(arguments: argparse.Namespace) -> Instance:
    options = problem_options(arguments)
    return read_with(arguments.file, arguments.format, options, default_registry())


def refuse_overwrite(arguments: argparse.Namespace) -> None:
    output = Path(arguments.output)
    for source in map(Path, filter(None, (arguments.file, arguments.fleet, arguments.roads))):
        if output.exists() and source.exists() and output.samefile(source):
            raise InputError(f"--output {output} would overwrite the input. Choose another name.")


def _depot(text: str) -> tuple[float, float] | str:
    if "," not in text:
        return text.strip()
    try:
        first, second = map(float, text.strip("()[] ").split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not two numbers like 40.75,-73.98") from None
    return first, second
