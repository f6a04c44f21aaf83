"""``mfsolver convert``."""

import argparse

from mfsolver.cli.common import add_problem_options, read_instance, refuse_overwrite
from mfsolver.cli.output import Exit, say, warn
from mfsolver.io.standard.writing import write_instance


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Writes an instance, with its options, as VRPLIB or JSON."
    parser.add_argument("file", help="the instance")
    parser.add_argument("--output", required=True, metavar="FILE", help=".vrp or .json")
    add_problem_options(parser)


def run(arguments: argparse.Namespace) -> Exit:
    refuse_overwrite(arguments)
    instance = read_instance(arguments)
    write_instance(instance, arguments.output)
    for assumption in instance.assumptions:
        warn(f"assumed: {assumption}")
    say(f"Wrote {instance.num_jobs:,} jobs to {arguments.output}.")
    return Exit.OK
