"""Imports PyVRP without the handler by which it logs to stdout, which is for results."""

import logging
import sys

_is_first_import = "pyvrp" not in sys.modules

import pyvrp  # noqa: E402

if _is_first_import:  # Otherwise its logging is the user's own affair.
    logging.getLogger("pyvrp").handlers.clear()

__all__ = ["pyvrp"]
