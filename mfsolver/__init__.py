"""Routing for large pickup-and-delivery problems, with checked plans and lower bounds."""

# First, so that the clock sees the time of all other imports.
from mfsolver.runtime import clock as _clock  # noqa: F401  # isort: skip

import lazy_loader

# The public names are in __init__.pyi. Each loads on first use, so that a program pays only for
# what it calls, and the command line can handle a Ctrl-C during its imports.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
