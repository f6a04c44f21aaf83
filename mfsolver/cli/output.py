"""What a command leaves: results on stdout, everything else on stderr, and an exit status."""

import os
import sys
from enum import IntEnum

from mfsolver.errors import OutputError


class Exit(IntEnum):
    OK = 0
    NO_PLAN = 1
    BAD_INPUT = 2
    BUG = 70  # EX_SOFTWARE.
    SIGNAL = 128  # Plus its number, as shells report it.


def say(result: str) -> None:
    try:
        print(result, flush=True)
    except OSError as error:
        # Python would try again as it exits, and print a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):  # The reader, such as `head`, has seen enough.
            raise OutputError(f"Cannot write to standard output: {error.strerror}.") from None


def warn(message: str) -> None:
    clear_line = "\r\x1b[K" if sys.stderr.isatty() else ""  # A progress bar may be on it.
    print(clear_line + message, file=sys.stderr)
