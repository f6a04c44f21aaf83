"""numba's cache on disk, made safe against edits in other files and quicker to load."""

import contextlib
import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys


class KernelCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # numba looks only at the kernel's own file, and would miss a change to what it calls.
        sources = b"".join(path.read_bytes() for path in sorted(_sources(function.__module__)))
        self._cache_file._source_stamp = hashlib.sha256(sources).hexdigest()

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first import all that it needs to compile, SciPy included: 0.3 s.
        rtsys.initialize(target_context)
        with contextlib.suppress(OSError):
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # A full disk costs the cache, not the run.
            super().save_overload(sig, data)


def _sources(name: str) -> set[Path]:
    """The file of a module, and of each one from which it takes compiled functions."""
    module = sys.modules[name]
    used = {
        thing.__name__ if isinstance(thing, ModuleType) else thing.__module__
        for thing in vars(module).values()
        if isinstance(thing, Dispatcher | ModuleType)
    }
    others = [other for other in used - {name} if other.startswith("mfsolver.")]
    return {Path(str(module.__file__))}.union(*map(_sources, others))
