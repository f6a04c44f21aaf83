"""How functions are compiled: fixed signatures, cached on disk, and free of the GIL."""

import contextlib
import functools
import logging
import time
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba import types
from numba.core import event

from mfsolver import clock

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_INTERNAL = {**_OPTIONS, "no_cpython_wrapper": True}


def reads(dtype: types.Type, ndim: int = 1) -> types.Array:
    """The type of a contiguous array that a kernel only reads. It accepts writable ones too."""
    return types.Array(dtype, ndim, "C", readonly=True)


def writes(dtype: types.Type, ndim: int = 1) -> types.Array:
    """The type of a contiguous array that a kernel changes."""
    return types.Array(dtype, ndim, "C")


def kernel(*arguments: types.Type, fastmath: bool = False) -> Callable[[Function], Function]:
    """Compiles a function that Python calls, or loads it from the cache, on import."""

    def compile_now(function: Function) -> Function:
        dispatcher = numba.njit(fastmath=fastmath, **_OPTIONS)(function)
        # With nowhere to write a cache, every process has to compile for itself.
        with contextlib.suppress(RuntimeError):
            dispatcher.enable_caching()
        started = time.monotonic()
        with event.install_listener("numba:compile", _Announcer()):
            dispatcher.compile(arguments)
        if dispatcher.stats.cache_misses:
            clock.excuse(time.monotonic() - started)
        dispatcher.disable_compile()
        return cast(Function, dispatcher)

    return compile_now


def helper(function: Function) -> Function:
    """Marks a function that only kernels call. It inherits its caller's floating-point rules.

    It cannot create arrays, and in return spends no time on counting references to them.
    """
    return cast(Function, numba.njit(_nrt=False, **_INTERNAL)(function))


def inlined(function: Function) -> Function:
    """Marks a :func:`helper` that must be merged into its caller's loop."""
    return cast(Function, numba.njit(_nrt=False, forceinline=True, **_INTERNAL)(function))


def builder(function: Function) -> Function:
    """Marks a :func:`helper` that creates arrays."""
    return cast(Function, numba.njit(_nrt=True, **_INTERNAL)(function))


class _Announcer(event.Listener):
    def on_start(self, event: event.Event) -> None:
        _announce()

    def on_end(self, event: event.Event) -> None:
        pass


@functools.cache
def _announce() -> None:
    logging.getLogger("mfsolver").warning(
        "Compiling the search kernels for this machine (about 20 s). They are cached for later "
        "runs, and this does not count towards the time limit."
    )
