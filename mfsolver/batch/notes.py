"""Collects each task's warnings, also where several tasks are threads of one process.

Our own are taken before Python's filters, and those of plugins and libraries after them.
"""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from mfsolver.errors import collecting_alerts

_lock = threading.Lock()
_diversion = ExitStack()  # It lasts for as long as any thread takes notes.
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
        with collecting_alerts(notes):
            yield notes
    finally:
        with _lock:
            del _notes_of[thread]
            if not _notes_of:
                _diversion.close()


def _divert() -> None:
    """Until ``_diversion`` is closed. Threads that run no task notice nothing."""
    show = warnings.showwarning

    def note(message: Warning | str, *details: Any, **more: Any) -> None:
        notes = _notes_of.get(threading.current_thread(), _notes_of.get(threading.main_thread()))
        if notes is None:
            show(message, *details, **more)
        else:
            notes.append(str(message))

    warnings.showwarning = note
    _diversion.callback(setattr, warnings, "showwarning", show)
