"""The built-in readers, by the names that ``format=`` takes."""

import pkgutil
from typing import NamedTuple

from mfsolver.io.options import Reader, ReadOptions, Source
from mfsolver.model import Instance


class _LazyReader(NamedTuple):
    """Imports its function when it is called, so that a run loads only its own format."""

    where: str  # As ``module:function``, below this package.

    def __call__(self, source: Source, options: ReadOptions, /) -> Instance:
        reader: Reader = pkgutil.resolve_name(f"mfsolver.io.{self.where}")
        return reader(source, options)


READERS: dict[str, Reader] = {
    "trips": _LazyReader("tables.trips:read_trips"),
    "vrplib": _LazyReader("standard.vrplib_reader:read_vrplib"),
    "solomon": _LazyReader("standard.layouts:read_solomon"),
    "li-lim": _LazyReader("standard.layouts:read_li_lim"),
    "sartori": _LazyReader("standard.layouts:read_sartori"),
    "json": _LazyReader("standard.instance_json:read_json_instance"),
    "dictionary": _LazyReader("standard.dictionary:read_dictionary"),
    "pyvrp": _LazyReader("standard.pyvrp_data:read_pyvrp"),
}
