"""Parses the command line, and runs the command that it names."""

import argparse
import importlib
import io
import sys
from collections.abc import Sequence

from mfsolver.cli.output import Exit
from mfsolver.version import __version__

_COMMANDS = {
    "solve": "plan routes",
    "check": "cost a plan and list the rules that it breaks",
    "batch": "solve every instance in a folder",
    "convert": "write an instance, with its options, as VRPLIB or JSON",
    "generate": "write a random instance like those of the papers",
    "train": "train a policy",
    "backends": "list the backends",
}
"""Each has a module of its name, with ``add_arguments`` and ``run``."""


def run_command(argv: Sequence[str] | None) -> Exit:
    arguments = parse_arguments(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Ids may not fit the locale.
    return arguments.run(arguments)


def parse_arguments(words: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="mfsolver",
        description="Plans pickup-and-delivery routes, checks them, and bounds their cost.",
        epilog="Exit status: 0 a feasible plan, 1 none, 2 bad input, 70 a bug, 130 Ctrl-C.",
    )
    parser.add_argument("--version", action="version", version=f"mfsolver {__version__}")
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        command_parser = commands.add_parser(name, help=summary)
        if words and words[0] == name:  # Importing the others would only slow the start.
            command = importlib.import_module(f"mfsolver.cli.{name}")
            command.add_arguments(command_parser)
            command_parser.set_defaults(run=command.run)
    return parser.parse_args(_join_depots(words))


def _join_depots(words: Sequence[str]) -> list[str]:
    """argparse would take the value in ``--depot -33.9,151.2`` for an option."""
    joined: list[str] = []
    for word in words:
        if joined and joined[-1] == "--depot" and not word.startswith("--"):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined
