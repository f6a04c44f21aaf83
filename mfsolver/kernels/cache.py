"""numba's cache on disk, made safe against damage and edits in other files, and quicker to load."""

import contextlib
import functools
import hashlib
import io
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np
from numba import types
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys

_CHECKSUM_BYTES = hashlib.sha256().digest_size


class KernelCache(FunctionCache):
    """One kernel's machine code, stamped with all that went into it. Another stamp is a miss."""

    def __init__(self, function: Callable[..., Any], arguments: Iterable[types.Type]) -> None:
        super().__init__(function)
        options = _digest_of_file(str(Path(__file__).with_name("jit.py")))
        fields = " ".join(_field_names(arguments)).encode()
        stamp = hashlib.sha256(options + fields + _digest_of_function(function)).hexdigest()
        self._cache_file = _CheckedFiles(self._cache_path, self._impl.filename_base, stamp)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first import all that it needs to compile, SciPy included: 0.3 s.
        rtsys.initialize(target_context)
        with contextlib.suppress(OSError):
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # A full disk costs the cache, not the run.
            super().save_overload(sig, data)


class _CheckedFiles(IndexDataCacheFile):
    """numba's files, each followed by a checksum. One that does not match counts as missing.

    Catching errors would not do: damaged machine code unpickles, and then crashes the process.
    """

    def _load_index(self) -> Any:
        if not self._is_intact(self._index_path):
            return {}
        return super()._load_index()

    def _load_data(self, name: str) -> Any:
        if not self._is_intact(self._data_path(name)):
            return None
        return super()._load_data(name)

    @contextlib.contextmanager
    def _open_for_write(self, filepath: str) -> Iterator[io.BytesIO]:
        content = io.BytesIO()
        yield content
        with super()._open_for_write(filepath) as stream:
            stream.write(content.getvalue() + self._checksum(content.getvalue()))

    def _is_intact(self, path: str) -> bool:
        try:
            content = Path(path).read_bytes()
        except OSError:
            return False
        payload, checksum = content[:-_CHECKSUM_BYTES], content[-_CHECKSUM_BYTES:]
        return checksum == self._checksum(payload)

    def _checksum(self, content: bytes) -> bytes:
        # The index is written first. If the code then fails to follow, the old code must not pass.
        return hashlib.sha256(f"{self._version} {self._source_stamp}".encode() + content).digest()


def _field_names(arguments: Iterable[Any]) -> Iterator[str]:
    """Those of the named tuples and records among numba's types ``arguments``, at any depth.

    numba tells named tuples apart by class and types alone, but compiles each name into a position.
    """
    for argument in arguments:
        yield from getattr(argument, "fields", ())
        yield from _field_names(getattr(argument, "types", ()))


@functools.cache
def _digest_of_function(function: Callable[..., Any]) -> bytes:
    """Covers its file, the functions that it calls, and the constants that are compiled into it.

    numba looks only at the kernel's own file.
    """
    names = sorted(_names(function.__code__))
    used = [function.__globals__[name] for name in names if name in function.__globals__]
    used += [cell.cell_contents for cell in function.__closure__ or ()]
    digest = hashlib.sha256(_digest_of_file(function.__code__.co_filename))
    for value in (*used, function.__defaults__):
        if getattr(value, "py_func", None) is not function:  # It may call itself.
            digest.update(_description(value, names))
    return digest.digest()


def _description(value: object, names: list[str]) -> bytes:
    """The same in every process. Of our modules and classes, it covers the attributes ``names``."""
    if isinstance(value, Dispatcher):
        return _digest_of_function(value.py_func)
    if isinstance(value, np.ndarray):
        return f"{value.dtype} {value.shape}".encode() + value.tobytes()
    if isinstance(value, tuple):
        return b"(%b)" % b",".join(_description(item, names) for item in value)
    if isinstance(value, int | float | str | np.generic | np.dtype):
        return repr(value).encode()
    if isinstance(value, ModuleType | type):
        module = value if isinstance(value, ModuleType) else sys.modules[value.__module__]
        if not module.__name__.startswith("mfsolver."):
            return value.__name__.encode()
        attributes = tuple(vars(value)[name] for name in names if name in vars(value))
        return _digest_of_file(str(module.__file__)) + _description(attributes, [])
    return b""


def _names(code: CodeType) -> set[str]:
    """The globals and attributes that ``code`` mentions, in its comprehensions too."""
    inner = [_names(constant) for constant in code.co_consts if isinstance(constant, CodeType)]
    return set(code.co_names).union(*inner)


@functools.cache
def _digest_of_file(path: str) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()
