"""Parses VRPLIB and TSPLIB, Solomon, Li & Lim and Sartori & Buriol files into one set of fields.

vrplib's own parser drops node numbers and misreads decimals, wrapped matrices and lower case
without a word, so it is not used for reading.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from mfsolver.errors import InputError
from mfsolver.io.options import ReadOptions
from mfsolver.io.plans.geojson import GeoMatrix
from mfsolver.io.standard.blocks import Block, read_blocks, to_number
from mfsolver.io.standard.fields import USED_KEYS, Fields, build_instance, check_key
from mfsolver.model import Instance
from mfsolver.model.arrays import Floats
from mfsolver.model.metric import MAX_BLOCK_BYTES

_WORDS = ("name", "comment", "type", "edge_weight_type", "edge_weight_format")
_TRIANGLES = {  # The side of the diagonal that is listed row by row, and the offset from it.
    **dict.fromkeys(("UPPER_ROW", "LOWER_COL"), (np.triu_indices, 1)),
    **dict.fromkeys(("LOWER_ROW", "UPPER_COL"), (np.tril_indices, -1)),
    **dict.fromkeys(("UPPER_DIAG_ROW", "LOWER_DIAG_COL"), (np.triu_indices, 0)),
    **dict.fromkeys(("LOWER_DIAG_ROW", "UPPER_DIAG_COL"), (np.tril_indices, 0)),
}
_SARTORI_NOTES = ("NAME", "LOCATION", "COMMENT", "TYPE", "DISTRIBUTION", "DEPOT", "TIME-WINDOW")


def read_vrplib(path: str, options: ReadOptions) -> Instance:
    """VRPLIB and TSPLIB: CVRP, VRPTW, several depots, mixed fleets, TSP, ATSP and PDPTW."""
    fields, sections = Fields(path), {}
    for block in read_blocks(path):
        key = block.key.lower().removesuffix("_section")
        is_section = block.key.endswith("_SECTION")
        if not is_section and not fields.lines and _is_title(block):
            continue
        if key in fields.lines and key != "comment":
            raise block.fault(f"{block.key} was already given on line {fields.lines[key]}.")
        fields.lines[key] = block.line
        if not check_key(fields, key, block.key):
            continue
        if is_section and block.value:
            raise block.fault(f"{block.value[:40]!r} follows {block.key}. Put it on the next line.")
        if is_section:
            sections[key] = block
        elif key == "depot":
            fields.values[key] = _specification(block) - 1
        else:
            fields.values[key] = _specification(block, is_text=key in _WORDS)
    size = fields.count("dimension")
    for key, block in sorted(sections.items(), key=lambda item: item[0] == "depot"):
        fields.values[key] = _section(fields, key, block, size)
    return build_instance(fields, options)


def read_solomon(path: str, options: ReadOptions) -> Instance:
    """Solomon, and Gehring & Homberger."""
    blocks = [block for block in read_blocks(path) if block.body.strip()]
    if len(blocks) != 2:
        expected = "one row of vehicles and one table of customers"
        raise (blocks or read_blocks(path))[-1].fault(f"a Solomon file has {expected}.")
    vehicles, capacity = blocks[0].rows(2)[0]
    fields = _node_fields(blocks[1], 7, vehicles=vehicles, capacity=capacity)
    return build_instance(fields, options)


def read_li_lim(path: str, options: ReadOptions) -> Instance:
    """Li & Lim's pickups and deliveries with time windows."""
    blocks = [block for block in read_blocks(path) if block.body.strip()]
    if len(blocks) != 1:
        raise (blocks[1:] or read_blocks(path))[0].fault("a Li & Lim file holds numbers only.")
    head, nodes = blocks[0].split_first_row()
    vehicles, capacity, speed = head.rows(3)[0]
    if speed not in (0, 1):  # Some published files say 0, and mean 1.
        raise head.fault(f"the speed is {speed:g}. Put 1 there, and give --speed.", 0)
    return build_instance(_node_fields(nodes, 9, vehicles=vehicles, capacity=capacity), options)


def read_sartori(path: str, options: ReadOptions) -> Instance:
    """Sartori & Buriol's pickups and deliveries with road travel times."""
    blocks: dict[str, Block] = {}
    needed = ("SIZE", "CAPACITY", "ROUTE-TIME", "NODES", "EDGES")
    for block in read_blocks(path):
        key, is_text = block.key, ":" not in block.heading and not block.body.strip()
        if key not in (*needed, *_SARTORI_NOTES) and not is_text:
            raise block.fault(f"the key {key} is unknown. Remove it if it is no constraint.")
        if key in needed and key in blocks:
            raise block.fault(f"{key} was already given on line {blocks[key].line}.")
        blocks[key] = block
    for key in needed:
        if key not in blocks:
            raise InputError(f"{path} has no {key}. Is the file cut short?")
    size, capacity, horizon = (_specification(blocks[key]) for key in needed[:3])
    fields = _node_fields(blocks["NODES"], 9, capacity=capacity, edge_weight_type="EXPLICIT")
    if size != len(fields.values["node_coord"]):
        raise blocks["SIZE"].fault(f"SIZE is {size:g}, unlike the number of rows under NODES.")
    depot = fields.values["pickup_and_delivery"][0]
    depot[2] = min(depot[2], horizon)
    fields.values["node_coord"] = fields.values["node_coord"][:, ::-1]
    fields.values["edge_weight"] = _matrix(blocks["EDGES"], "FULL_MATRIX", int(size))
    instance = build_instance(fields, options)
    metric = GeoMatrix(**instance.metric.arguments())
    metric.rounding = instance.metric.rounding
    return replace(instance, metric=metric)


def _is_title(block: Block) -> bool:
    """Free text, and not a key such as ``DISTANCE 100`` that has lost its colon."""
    key, *rest = block.heading.split() or [""]
    is_key = key.lower() in USED_KEYS and len(rest) == 1 and to_number(rest[0]) is not None
    return ":" not in block.heading and not is_key


def _specification(block: Block, is_text: bool = False) -> Any:
    if block.body.strip():
        raise block.fault("these numbers belong to no section.", 0)
    if is_text:
        return block.value
    if (number := to_number(block.value)) is None:
        raise block.fault(f"{block.key} is {block.value[:40]!r}; give a number like 1234.5.")
    return number


def _section(fields: Fields, key: str, block: Block, size: int) -> Floats:
    if key == "edge_weight":
        return _matrix(block, fields.word("edge_weight_format", "FULL_MATRIX"), size)
    if key == "depot":
        numbers = block.numbers()
        numbers = numbers[numbers != -1]
        if fields.ids is not None and fields.ids[-1] < size:  # The nodes count from 0.
            return numbers
        return np.where(numbers == 0, 1, numbers) - 1
    if key == "capacity" or key.startswith("vehicles_"):
        size = fields.count("vehicles")
    ids, table = _in_order(block, block.rows(), size)
    if key == "node_coord" or (key == "demand" and fields.ids is None):
        fields.ids = ids
    return table[:, 0] if table.shape[1] == 1 else table


def _in_order(block: Block, table: Floats, size: int) -> tuple[Floats, Floats]:
    """The numbers that begin the rows, and the rest of the rows, sorted by those."""
    if len(table) != size:
        cause = "Is the file cut short, or" if len(table) < size else "Is"
        raise block.fault(f"{block.key} has {len(table)} rows, not {size}. {cause} a count wrong?")
    order = np.argsort(table[:, 0], kind="stable")
    ids = table[order, 0]
    # They count from 0 or from 1. One published layout has 0 for the depot, and then 2.
    expected = np.arange(size) + (1 if ids[-1] >= size or ids[0] == 1 else 0)
    for at in np.flatnonzero((ids != expected) & ((ids != 0) | (np.arange(size) > 0)))[:1]:
        message = f"the row is numbered {ids[at]:g}, and {expected[at]} is missing or comes twice."
        raise block.fault(message, order[at])
    return ids, table[order, 1:]


def _node_fields(block: Block, width: int, **values: Any) -> Fields:
    """From rows of number, x, y, demand, window, service, and maybe pickup and delivery."""
    rows = block.rows(width)
    ids, table = _in_order(block, rows, len(rows))
    values |= {"node_coord": table[:, :2], "dimension": len(table)}
    if width == 7:
        values |= {"demand": table[:, 2], "time_window": table[:, 3:5], "service_time": table[:, 5]}
    else:
        table[:, 6:] += (table[:, 6:] > 0) * (1 - ids[0])
        values["pickup_and_delivery"] = table[:, 2:]
    return Fields(block.path, values, dict.fromkeys(values, block.line + 1), ids)


def _matrix(block: Block, layout: str, size: int) -> Floats:
    if layout not in ("FULL_MATRIX", *_TRIANGLES):
        raise block.fault(f"EDGE_WEIGHT_FORMAT is {layout}; give FULL_MATRIX or a triangle.")
    if 8 * size**2 > MAX_BLOCK_BYTES:
        raise block.fault(f"a matrix of {size:,} nodes is past the limit. Give coordinates.")
    numbers = block.numbers()
    triangle, offset = _TRIANGLES.get(layout, (None, 0))
    count = size**2 if triangle is None else size * (size + 1 - 2 * abs(offset)) // 2
    if len(numbers) != count:
        raise block.fault(
            f"{len(numbers):,} weights follow, and a {layout} of {size:,} nodes has {count:,}. "
            "Is the file cut short, or a count wrong?"
        )
    if triangle is None:
        return numbers.reshape(size, size)
    matrix = np.zeros((size, size))
    rows, columns = triangle(size, offset)
    matrix[rows, columns] = matrix[columns, rows] = numbers
    return matrix
