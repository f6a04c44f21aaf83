"""Parses the command line, and runs the command that it names."""

import argparse
import io
import sys
from collections.abc import Sequence

from mfsolver.cli import backends, batch, check, convert, generate, solve, train
from mfsolver.cli.output import Exit
from mfsolver.version import __version__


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
    for command in (solve, check, batch, convert, generate, train, backends):
        command.add_to(commands)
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
