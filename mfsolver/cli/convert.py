"""``mfsolver convert``."""

import argparse

from mfsolver.cli.common import Commands, add_problem_options, read_instance, refuse_overwrite
from mfsolver.cli.output import Exit, say, warn
from mfsolver.io import write_instance


def add_to(commands: Commands) -> None:
    parser = commands.add_parser(
        "convert",
        help="write an instance, with its options, as VRPLIB or JSON",
        description="Write an instance, with its options, as VRPLIB or JSON.",
    )
    parser.add_argument("file", help="the instance")
    parser.add_argument("--output", required=True, metavar="FILE", help=".vrp or .json")
    add_problem_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> Exit:
    refuse_overwrite(arguments)
    instance = read_instance(arguments)
    write_instance(instance, arguments.output)
    for assumption in instance.assumptions:
        warn(f"assumed: {assumption}")
    say(f"Wrote {instance.num_jobs:,} jobs to {arguments.output}.")
    return Exit.OK
