"""Parses the fixed layouts of Solomon, Li & Lim and Sartori & Buriol into VRPLIB's fields."""

from typing import Any

import numpy as np

from mfsolver.errors import InputError
from mfsolver.io.options import ReadOptions
from mfsolver.io.standard.blocks import Block, read_blocks
from mfsolver.io.standard.building.instance import build_instance
from mfsolver.io.standard.fields import Fields, PairedColumns
from mfsolver.io.standard.sections import NumberedRows, matrix_in, number_in, rows_in
from mfsolver.model import Instance

# A row has the node's number, its two coordinates, its demand, its window and its service time.
_ROW_WIDTH = 7
_PAIRED_ROW_WIDTH = 9  # And then its pickup and its delivery.

_SARTORI_KEYS = ("SIZE", "CAPACITY", "ROUTE-TIME", "NODES", "EDGES")
_SARTORI_NOTES = ("NAME", "LOCATION", "COMMENT", "TYPE", "DISTRIBUTION", "DEPOT", "TIME-WINDOW")


def read_solomon(path: str, options: ReadOptions) -> Instance:
    """Solomon, and Gehring & Homberger."""
    blocks = read_blocks(path)
    tables = [block for block in blocks if block.has_rows]
    if len(tables) != 2:
        last = tables[-1] if tables else blocks[-1]
        raise last.fault("a Solomon file has one row of vehicles and one table of customers.")
    fleet, customers = tables
    vehicles, capacity = fleet.rows(2)[0]
    nodes = rows_in(customers, width=_ROW_WIDTH)
    x, y, demand, earliest, latest, service = nodes.values.T
    values = {
        "vehicles": vehicles,
        "capacity": capacity,
        "node_coord": np.column_stack([x, y]),
        "demand": demand,
        "time_window": np.column_stack([earliest, latest]),
        "service_time": service,
    }
    return build_instance(_fields(customers, nodes, values), options)


def read_li_lim(path: str, options: ReadOptions) -> Instance:
    """Li & Lim's pickups and deliveries with time windows."""
    blocks = read_blocks(path)
    tables = [block for block in blocks if block.has_rows]
    if len(tables) != 1:
        with_words = tables[1] if tables else blocks[0]
        raise with_words.fault("a Li & Lim file holds numbers only.")
    fleet, customers = tables[0].split_first_row()
    vehicles, capacity, speed = fleet.rows(3)[0]
    if speed not in (0, 1):  # Some published files say 0, and mean 1.
        raise fleet.fault(f"the speed is {speed:g}. Put 1 there, and give --speed.", 0)
    nodes = rows_in(customers, width=_PAIRED_ROW_WIDTH)
    values = {
        "vehicles": vehicles,
        "capacity": capacity,
        "node_coord": nodes.values[:, :2],
        "pickup_and_delivery": np.column_stack(_paired_columns(nodes)),
    }
    return build_instance(_fields(customers, nodes, values), options)


def read_sartori(path: str, options: ReadOptions) -> Instance:
    """Sartori & Buriol's pickups and deliveries with road travel times."""
    blocks = _sartori_blocks(path)
    size = number_in(blocks["SIZE"])
    capacity = number_in(blocks["CAPACITY"])
    route_time = number_in(blocks["ROUTE-TIME"])
    nodes = rows_in(blocks["NODES"], width=_PAIRED_ROW_WIDTH)
    if size != len(nodes.ids):
        raise blocks["SIZE"].fault(f"SIZE is {size:g}, unlike the number of rows under NODES.")
    latitude, longitude = nodes.values[:, :2].T
    paired = _paired_columns(nodes)
    paired.latest[0] = min(paired.latest[0], route_time)  # The first node is the depot.
    values = {
        "capacity": capacity,
        "edge_weight_type": "EXPLICIT",
        "node_coord": np.column_stack([longitude, latitude]),
        "pickup_and_delivery": np.column_stack(paired),
    }
    fields = _fields(blocks["NODES"], nodes, values)
    fields.values["edge_weight"] = matrix_in(blocks["EDGES"], "FULL_MATRIX", int(size))
    fields.is_in_degrees = True
    return build_instance(fields, options)


def _sartori_blocks(path: str) -> dict[str, Block]:
    blocks: dict[str, Block] = {}
    for block in read_blocks(path):
        key = block.key
        is_free_text = ":" not in block.heading and not block.has_rows
        if key not in (*_SARTORI_KEYS, *_SARTORI_NOTES) and not is_free_text:
            raise block.fault(f"the key {key} is unknown. Remove it if it is no constraint.")
        if key in _SARTORI_KEYS and key in blocks:
            raise block.fault(f"{key} was already given on line {blocks[key].line}.")
        blocks[key] = block
    for key in _SARTORI_KEYS:
        if key not in blocks:
            raise InputError(f"{path} has no {key}. Is the file cut short?")
    return blocks


def _paired_columns(nodes: NumberedRows) -> PairedColumns:
    """Those after the coordinates, with partners that count from 1 however the nodes do."""
    paired = PairedColumns(*nodes.values[:, 2:].T)
    shift = 1 - nodes.ids[0]
    return paired._replace(
        pickup=np.where(paired.pickup > 0, paired.pickup + shift, paired.pickup),
        delivery=np.where(paired.delivery > 0, paired.delivery + shift, paired.delivery),
    )


def _fields(block: Block, nodes: NumberedRows, values: dict[str, Any]) -> Fields:
    """A fault in any of the ``values`` is laid at the first line below the block's heading."""
    values = {**values, "dimension": len(nodes.ids)}
    return Fields(block.path, values, dict.fromkeys(values, block.line + 1), nodes.ids)
