"""Tells formats apart by their content."""

import re
from collections.abc import Mapping

from mfsolver.io.files import peek_text
from mfsolver.io.options import Source, is_path

_NUMBER = r"[-+.\de]+"
_SIGNS = {
    "json": r"\A\s*\{",
    "sartori": r"^\s*(ROUTE-TIME\s*:|NODES\s*$)",
    "vrplib": r"^\s*((DIMENSION|EDGE_WEIGHT_TYPE)\s*:|\w+_SECTION\s*:?\s*$)",
    "solomon": r"^\s*(NUMBER\s+CAPACITY|CUST\s+NO)",
    "li-lim": rf"^[ \t]*(\d+[ \t]+){{2}}{_NUMBER}\s*\n[ \t]*(({_NUMBER}[ \t]+){{3}}|\Z)",
}


def detect_format(source: Source) -> str:
    """The name of the built-in reader for ``source``."""
    if isinstance(source, Mapping):
        return "dictionary"
    if type(source).__module__.partition(".")[0] == "pyvrp":
        return "pyvrp"
    top = re.sub(r"\n\s*\n", "\n", peek_text(source)) if is_path(source) else ""
    flags = re.IGNORECASE | re.MULTILINE
    return next((name for name, sign in _SIGNS.items() if re.search(sign, top, flags)), "trips")
