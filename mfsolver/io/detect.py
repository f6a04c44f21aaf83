"""Tells formats apart by their content."""

import re
from collections.abc import Mapping

from mfsolver.io.files import peek_text
from mfsolver.io.options import Source, is_path

_NUMBER = r"[-+.\de]+"
# What only the top of a file of each format has. The first that is found decides.
_SIGNS = {
    "json": r"\A\s*\{",
    "sartori": r"^\s*(ROUTE-TIME\s*:|NODES\s*$)",
    "vrplib": r"^\s*((DIMENSION|EDGE_WEIGHT_TYPE)\s*:|\w+_SECTION\s*:?\s*$)",
    "solomon": r"^\s*(NUMBER\s+CAPACITY|CUST\s+NO)",
    # A line of three numbers, and then a longer one.
    "li-lim": rf"^[ \t]*(\d+[ \t]+){{2}}{_NUMBER}\s*\n[ \t]*(({_NUMBER}[ \t]+){{3}}|\Z)",
}


def detect_format(source: Source) -> str:
    """The name of the built-in reader for ``source``."""
    if isinstance(source, Mapping):
        return "dictionary"
    package, _, _ = type(source).__module__.partition(".")  # It need not be installed.
    if package == "pyvrp":
        return "pyvrp"
    if is_path(source):
        top = re.sub(r"\n\s*\n", "\n", peek_text(source))  # Without blank lines.
        for name, sign in _SIGNS.items():
            if re.search(sign, top, re.IGNORECASE | re.MULTILINE):
                return name
    return "trips"
