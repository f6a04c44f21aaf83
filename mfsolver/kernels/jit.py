"""How functions are compiled: fixed signatures, cached on disk, and free of the GIL."""

import contextlib
import functools
import logging
import time
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba import types
from numba.core import event

from mfsolver.kernels.cache import KernelCache
from mfsolver.runtime import clock

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels mix Python's and NumPy's scalars, and choose their widths and signs on purpose.
Index: TypeAlias = Any
Real: TypeAlias = Any

# A division by zero gives infinity, as in NumPy, so loops need no check for it. Wrappers that
# nothing calls are left out, since each takes time to compile. `_nrt` counts references.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_BUILDER: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True, "_nrt": True}
_HELPER: dict[str, Any] = {**_BUILDER, "_nrt": False}


def reads(dtype: types.Type, ndim: int = 1) -> types.Array:
    """The type of a contiguous array that a kernel only reads. It accepts writable ones too."""
    return types.Array(dtype, ndim, "C", readonly=True)


def writes(dtype: types.Type, ndim: int = 1) -> types.Array:
    """The type of a contiguous array that a kernel changes."""
    return types.Array(dtype, ndim, "C")


def named(declaration: Any, **fields: types.Type) -> types.Type:
    """The type of a ``NamedTuple``, from the type of each of its fields.

    numba converts nothing inside one. So an array that is declared with :func:`reads` must be
    :func:`read_only`, and an integer cannot stand for a float.
    """
    return types.BaseTuple.from_types([fields[name] for name in declaration._fields], declaration)


def read_only(array: np.ndarray) -> np.ndarray:
    """A contiguous view of ``array`` that cannot be changed."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def kernel(*arguments: types.Type, fastmath: bool = False) -> Callable[[Function], Function]:
    """Compiles a function that Python calls, or loads it from the cache, on import."""

    def compile_now(function: Function) -> Function:
        dispatcher: Any = numba.njit(fastmath=fastmath, **_OPTIONS)(function)
        # With nowhere to write a cache, every process has to compile for itself.
        with contextlib.suppress(RuntimeError):
            dispatcher._cache = KernelCache(function, arguments)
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
    return cast(Function, numba.njit(**_HELPER)(function))


def inlined(function: Function) -> Function:
    """Marks a :func:`helper` that must be merged into its caller's loop."""
    return cast(Function, numba.njit(forceinline=True, **_HELPER)(function))


def builder(function: Function) -> Function:
    """Marks a :func:`helper` that creates arrays."""
    return cast(Function, numba.njit(**_BUILDER)(function))


class _Announcer(event.Listener):
    """Tells the user, once, why the first run takes long."""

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
