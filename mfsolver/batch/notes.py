"""Collects each task's warnings, also where several tasks are threads of one process.

``warnings.catch_warnings`` changes the whole process, so the tasks share one: the first to begin
enters it, and the last to end leaves it.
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


def _divert() -> None:
    _shared.enter_context(warnings.catch_warnings())
    show = warnings.showwarning

    def note(message: Warning | str, *details: Any, **more: Any) -> None:
        notes = _notes_of.get(threading.current_thread(), _notes_of.get(threading.main_thread()))
        if notes is None:
            show(message, *details, **more)
        else:
            notes.append(str(message))

    warnings.showwarning = note
    for category in (InputWarning, PluginWarning):  # Or only the first task would get each.
        warnings.simplefilter("always", category)
