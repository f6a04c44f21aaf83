"""Files and frames in, files and frames out."""

from mfsolver.io.detect import detect_format
from mfsolver.io.maps.roads import read_roads
from mfsolver.io.options import Reader, ReadOptions, Source
from mfsolver.io.plans.formats import check_output, write_plan
from mfsolver.io.plans.stop_writer import stop_table
from mfsolver.io.standard.dictionary import read_dictionary
from mfsolver.io.standard.instance_json import read_json_instance
from mfsolver.io.standard.layouts import read_li_lim, read_sartori, read_solomon
from mfsolver.io.standard.pyvrp_data import read_pyvrp
from mfsolver.io.standard.vrplib_reader import read_vrplib
from mfsolver.io.standard.writing import write_instance
from mfsolver.io.tables.trips import read_trips
from mfsolver.model.geo_matrix import GeoMatrix

READERS: dict[str, Reader] = {
    "trips": read_trips,
    "vrplib": read_vrplib,
    "solomon": read_solomon,
    "li-lim": read_li_lim,
    "sartori": read_sartori,
    "json": read_json_instance,
    "dictionary": read_dictionary,
    "pyvrp": read_pyvrp,
}

__all__ = [
    "READERS",
    "GeoMatrix",
    "ReadOptions",
    "Reader",
    "Source",
    "check_output",
    "detect_format",
    "read_roads",
    "stop_table",
    "write_instance",
    "write_plan",
]
