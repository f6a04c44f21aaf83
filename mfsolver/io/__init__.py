"""Files and frames in, files and frames out."""

from mfsolver.io.detect import detect_format
from mfsolver.io.maps.roads import read_roads
from mfsolver.io.options import Reader, ReadOptions, Source
from mfsolver.io.plans.formats import check_output, write_plan
from mfsolver.io.plans.geojson import GeoMatrix
from mfsolver.io.plans.stops import stop_table
from mfsolver.io.standard import layouts
from mfsolver.io.standard.fields import read_dictionary
from mfsolver.io.standard.instances import read_json_instance, write_instance
from mfsolver.io.standard.pyvrp_data import read_pyvrp
from mfsolver.io.tables.trips import read_trips

READERS: dict[str, Reader] = {
    "trips": read_trips,
    "vrplib": layouts.read_vrplib,
    "solomon": layouts.read_solomon,
    "li-lim": layouts.read_li_lim,
    "sartori": layouts.read_sartori,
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
