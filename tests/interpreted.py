"""Runs the kernels' own source as plain Python.

Python cannot call a compiled helper, and a test kernel around it would take seconds to compile.
Interpreted, a helper costs nothing to load, every index in it is checked, and reading a record's
field before it is set is an error.
"""

import functools
import sys
from types import FunctionType, ModuleType, SimpleNamespace

import numpy as np
from numba.core.dispatcher import Dispatcher


@functools.cache
def interpreted(module):
    """A twin of `module` in which nothing is compiled. The module itself stays as it is."""
    twin = ModuleType(module.__name__)
    for name, value in vars(module).items():
        if isinstance(value, Dispatcher) and value.py_func.__module__ == module.__name__:
            value = FunctionType(value.py_func.__code__, vars(twin))
        elif isinstance(value, Dispatcher):
            value = getattr(interpreted(sys.modules[value.py_func.__module__]), value.__name__)
        elif isinstance(value, ModuleType) and value.__name__.startswith("mfsolver."):
            value = interpreted(value)
        elif value is np:
            value = _NUMPY
        setattr(twin, name, value)
    return twin


def as_objects(table):
    """A copy whose rows have their fields as attributes, as they do in a kernel."""
    rows = [dict(zip(table.dtype.names, row, strict=True)) for row in table.tolist()]
    return np.array([SimpleNamespace(**row) for row in rows])


def _empty(shape, dtype):
    if np.dtype(dtype).names:
        return np.array([SimpleNamespace() for _ in range(shape)])
    return np.empty(shape, dtype)


def _zeros(shape, dtype):
    array = np.zeros(shape, dtype)
    return as_objects(array) if array.dtype.names else array


# NumPy's own records with attributes are many times slower.
_NUMPY = SimpleNamespace(**vars(np) | {"empty": _empty, "zeros": _zeros})
