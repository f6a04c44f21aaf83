"""The errors and warnings that mfsolver raises on purpose.

The command line loads this before it can handle Ctrl-C, so slow imports wait until they are needed.
"""

import itertools
import sys
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple


class MfsolverError(Exception):
    """Base of every error whose message is written for the user.

    If ``solve`` fails once it has a plan, that is the ``result`` of whatever it raises.
    """

    result: Any = None


class InputError(MfsolverError, ValueError):
    """A file, array or option is wrong. The message gives the place, the value and a remedy."""


class OutputError(MfsolverError, OSError):
    """A file cannot be written."""


class UnsupportedError(MfsolverError):
    """The backend cannot take this instance: it lacks a feature, or the memory."""


class PluginError(MfsolverError):
    """A backend, clusterer or postprocessor raised, or returned something unusable."""


class InternalError(MfsolverError):
    """One of mfsolver's own methods raised, or gave a false proof. That is a bug."""


class InputWarning(UserWarning):
    """The input is usable, but part of it was left out or looks like a mistake."""


class PluginWarning(UserWarning):
    """An installed plugin could not be loaded. Everything else still works."""


_collected = threading.local()


def alert(message: str, category: type[Warning] = InputWarning) -> None:
    """Warns at the user's own line, unless this thread is :func:`collecting_alerts`."""
    if (messages := getattr(_collected, "messages", None)) is not None:
        messages.append(message)
        return
    import traceback

    frames = traceback.walk_stack(sys._getframe())
    callers = (frame.f_globals.get("__name__", "") for frame, _ in frames)
    ours = itertools.takewhile(lambda module: module.startswith("mfsolver."), callers)
    warnings.warn(message, category, stacklevel=len(list(ours)) + 1)


@contextmanager
def collecting_alerts(messages: list[str]) -> Iterator[None]:
    """Python's warning filters cannot do this: all threads share them, and pandas swaps them."""
    _collected.messages = messages
    try:
        yield
    finally:
        _collected.messages = None


def name_of(thing: object) -> str:
    """What to call a plugin's function or object in a message."""
    return str(getattr(thing, "name", None) or getattr(thing, "__name__", type(thing).__name__))


class Author(NamedTuple):
    """Whose code is running: a plugin's, or mfsolver's own."""

    kind: str
    name: str
    is_built_in: bool = False

    @classmethod
    def of(cls, kind: str, name: str, thing: object) -> "Author":
        return cls(kind, name, str(getattr(thing, "__module__", "")).startswith("mfsolver."))

    def fault(self, deed: str, cause: BaseException | None = None) -> MfsolverError:
        message = f"The {self.kind} {self.name!r} {deed}"
        if self.is_built_in:
            return InternalError(bug_report(message, cause))
        return PluginError(message)


@contextmanager
def blame(author: Author) -> Iterator[None]:
    """Reports an unexpected error in the block under its author's name."""
    try:
        yield
    except (MfsolverError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        raise author.fault(f"raised {error!r}.", error) from error


def bug_report(message: str, cause: BaseException | None) -> str:
    """``message``, with where to look."""
    import traceback
    from pathlib import Path

    message += " This is a bug in mfsolver; please report it"
    if cause is None or not (frames := traceback.extract_tb(cause.__traceback__)):
        return f"{message}."
    return f"{message} ({Path(frames[-1].filename).name}, line {frames[-1].lineno})."


def unknown_name(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among ``known``, with the closest one suggested."""
    import difflib

    names = sorted(known)
    close = difflib.get_close_matches(str(name).lower(), names, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(names) or 'none'}.")
