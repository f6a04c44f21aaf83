"""Routing for large pickup-and-delivery problems, with checked plans and lower bounds."""

# First, so that the clock sees the time of all other imports.
from mfsolver.runtime import clock as _clock  # noqa: F401  # isort: skip

import lazy_loader

# The public names are in __init__.pyi. Each loads on first use, so that a program pays only for
# what it calls, and the command line can handle a Ctrl-C during its imports.
__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
# With the subpackages, `import *` would hide the standard library's io.
__all__ = [name for name in _names if name not in ("backends", "errors", "io", "model")]
