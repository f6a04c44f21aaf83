"""The ``mfsolver`` command. Results go to stdout; progress, warnings and errors to stderr."""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence

from mfsolver.cli import backends, batch, check, convert, generate, solve, train
from mfsolver.cli.common import Exit, warn
from mfsolver.errors import MfsolverError
from mfsolver.version import __version__


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="mfsolver",
        description="Plans pickup-and-delivery routes, checks them, and bounds their cost.",
        epilog="Exit status: 0 a feasible plan, 1 none, 2 bad input, 130 interrupted.",
    )
    parser.add_argument("--version", action="version", version=f"mfsolver {__version__}")
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    for command in (solve, check, batch, convert, generate, train, backends):
        command.add_to(commands)
    arguments = parser.parse_args(_join_depots(sys.argv[1:] if argv is None else argv))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Ids may not fit the locale.
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: warn(f"warning: {message}")
            status = arguments.run(arguments)
        sys.stdout.flush()
        return int(status)
    except MfsolverError as error:
        warn(f"error: {error}")
        return Exit.BAD_INPUT
    except MemoryError:
        warn("error: Out of memory. Split the instance, or use a larger machine.")
        return Exit.BAD_INPUT
    except KeyboardInterrupt as interrupt:
        warn(f"Interrupted. {str(interrupt) or 'Nothing was written.'}")
        return Exit.INTERRUPTED
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Exit.OK


def _join_depots(words: Sequence[str]) -> list[str]:
    """argparse would take the value in ``--depot -33.9,151.2`` for an option."""
    joined: list[str] = []
    for word in words:
        if joined and joined[-1] == "--depot" and not word.startswith("--"):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined
