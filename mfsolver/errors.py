"""The errors and warnings that mfsolver raises on purpose."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class MfsolverError(Exception):
    """Base of every error whose message is written for the user."""


class InputError(MfsolverError, ValueError):
    """A file, array or option is wrong. The message gives the place, the value and a remedy."""


class OutputError(MfsolverError, OSError):
    """A file cannot be written."""


class UnsupportedError(MfsolverError):
    """The backend cannot take this instance: it lacks a feature, or the memory."""


class PluginError(MfsolverError):
    """A backend, clusterer or postprocessor raised, or returned something unusable."""


class InputWarning(UserWarning):
    """The input is usable, but part of it was left out or looks like a mistake."""


class PluginWarning(UserWarning):
    """An installed plugin could not be loaded. Everything else still works."""


def name_of(thing: object) -> str:
    """What to call a plugin's function or object in a message."""
    return str(getattr(thing, "name", None) or getattr(thing, "__name__", type(thing).__name__))


@contextmanager
def blame(kind: str, name: str) -> Iterator[None]:
    """Reports an unexpected error in a plugin's code under the plugin's name."""
    try:
        yield
    except (MfsolverError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        raise PluginError(f"The {kind} {name!r} raised {error!r}.") from error


def unknown_name(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among ``known``, with the closest one suggested."""
    names = sorted(known)
    close = difflib.get_close_matches(str(name).lower(), names, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(names) or 'none'}.")
