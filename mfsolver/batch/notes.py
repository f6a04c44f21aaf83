"""Collects each task's warnings, also where several tasks are threads of one process.

Python has one set of warning filters for the whole process, and libraries such as pandas silence
it for a moment from whichever thread they run in. So while any task runs, our own warnings are
taken before the filters, and those of others after them.
"""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from mfsolver.errors import InputWarning, PluginWarning

_lock, _shared = threading.Lock(), ExitStack()
_notes_of: dict[threading.Thread, list[str]] = {}


@contextmanager
def noting_warnings() -> Iterator[list[str]]:
    """The messages of this thread's warnings. The main thread also gets those of its helpers."""
    thread = threading.current_thread()
    notes: list[str] = []
    with _lock:
        if not _notes_of:
            _divert()
        _notes_of[thread] = notes
    try:
        yield notes
    finally:
        with _lock:
            del _notes_of[thread]
            if not _notes_of:
                _shared.close()


def _own_notes() -> list[str] | None:
    return _notes_of.get(threading.current_thread(), _notes_of.get(threading.main_thread()))


def _divert() -> None:
    """Until ``_shared`` is closed. Threads that run no task notice nothing."""
    warn, show = warnings.warn, warnings.showwarning

    def note_ours(
        message: Any, category: Any = None, stacklevel: int = 1, *rest: Any, **more: Any
    ) -> None:
        if category in (InputWarning, PluginWarning) and (notes := _own_notes()) is not None:
            notes.append(str(message))
        else:
            warn(message, category, stacklevel + 1, *rest, **more)

    def note_others(message: Warning | str, *details: Any, **more: Any) -> None:
        if (notes := _own_notes()) is not None:
            notes.append(str(message))
        else:
            show(message, *details, **more)

    for name, usual, diverted in (("warn", warn, note_ours), ("showwarning", show, note_others)):
        setattr(warnings, name, diverted)
        _shared.callback(setattr, warnings, name, usual)
