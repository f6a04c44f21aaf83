"""The ``mfsolver`` command. It imports nothing slow until it can handle Ctrl-C."""

import gc
import signal
import warnings
from collections.abc import Sequence

from mfsolver.cli.output import Exit, warn
from mfsolver.errors import InternalError, MfsolverError, bug_report
from mfsolver.runtime.interrupts import interruptible


def launch() -> int:
    """:func:`main` as a process of its own, which ends right after."""
    status = main()
    gc.freeze()  # Or Python would go through all objects again as it exits.
    return status


def main(argv: Sequence[str] | None = None) -> int:
    with interruptible() as interrupter, warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: warn(f"warning: {message}")
        try:
            from mfsolver.cli.commands import run_command

            status = run_command(argv)
        except KeyboardInterrupt as interrupt:
            interrupter.note(signal.SIGINT)
            warn(f"Interrupted. {str(interrupt) or 'Nothing was written.'}")
        except Exception as error:
            if interrupter.received and not isinstance(error, MfsolverError):
                warn("Interrupted.")  # A library has made an error of it.
            else:
                status = _report(error)
        return Exit.SIGNAL + interrupter.received if interrupter.received else int(status)


def _report(error: Exception) -> Exit:
    status, message = Exit.BAD_INPUT, str(error)
    if isinstance(error, MemoryError):
        message = "Out of memory. Split the instance, or use a larger machine."
    elif isinstance(error, InternalError):
        status = Exit.BUG
    elif not isinstance(error, MfsolverError | OSError):
        status, message = Exit.BUG, bug_report(f"The command raised {error!r}.", error)
    warn(f"error: {message}")
    return status
