"""Files and frames in, files and frames out."""

from mfsolver.io.options import Reader, ReadOptions, Source
from mfsolver.io.plans import check_output, read_solution, write_plan
from mfsolver.io.stops import stop_table
from mfsolver.io.trips import read_trips

__all__ = [
    "ReadOptions",
    "Reader",
    "Source",
    "check_output",
    "read_solution",
    "read_trips",
    "stop_table",
    "write_plan",
]
