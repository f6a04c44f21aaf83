"""Parses VRPLIB and TSPLIB.

vrplib's own parser drops node numbers and misreads decimals, wrapped matrices and lower case
without a word, so it is not used for reading.
"""

import numpy as np

from mfsolver.io.options import ReadOptions
from mfsolver.io.standard.blocks import Block, read_blocks, to_number
from mfsolver.io.standard.building.instance import build_instance
from mfsolver.io.standard.fields import USED_KEYS, Fields
from mfsolver.io.standard.sections import matrix_in, number_in, rows_in, text_in
from mfsolver.model import Instance
from mfsolver.model.arrays import Floats

_TEXT_KEYS = ("name", "type", "edge_weight_type", "edge_weight_format")


def read_vrplib(path: str, options: ReadOptions) -> Instance:
    """VRPLIB and TSPLIB: CVRP, VRPTW, several depots, mixed fleets, TSP, ATSP and PDPTW."""
    fields = Fields(path)
    sections = _read_keys(fields, read_blocks(path))
    # Sections wait for all the keys, since those give their sizes and may come in any order.
    num_nodes = fields.num_nodes
    depots = sections.pop("depot", None)
    for key, block in sections.items():
        fields.values[key] = _section(fields, key, block, num_nodes)
    if depots is not None:  # Last, since the other sections show how the nodes are numbered.
        fields.values["depot"] = _depots(fields, depots)
    return build_instance(fields, options)


def _read_keys(fields: Fields, blocks: list[Block]) -> dict[str, Block]:
    """Puts each ``KEY: value`` into ``fields``, and returns the sections by their keys."""
    sections = {}
    for block in blocks:
        key = block.key.lower().removesuffix("_section")
        is_section = block.key.endswith("_SECTION")
        if not is_section and not fields.lines and _is_title(block):
            continue
        if key in fields.lines and key != "comment":
            raise block.fault(f"{block.key} was already given on line {fields.lines[key]}.")
        fields.lines[key] = block.line
        fields.check_key(key, block.key)
        if key not in USED_KEYS:
            continue
        if is_section and block.value:
            raise block.fault(f"{block.value[:40]!r} follows {block.key}. Put it on the next line.")
        if is_section:
            sections[key] = block
        elif key in _TEXT_KEYS:
            fields.values[key] = text_in(block)
        elif key == "depot":
            fields.values[key] = number_in(block) - 1
        else:
            fields.values[key] = number_in(block)
    return sections


def _is_title(block: Block) -> bool:
    """Free text, and not a key such as ``DISTANCE 100`` that has lost its colon."""
    if ":" in block.heading:
        return False
    match block.heading.split():
        case [key, value]:
            return key.lower() not in USED_KEYS or to_number(value) is None
        case _:
            return True


def _section(fields: Fields, key: str, block: Block, num_nodes: int) -> Floats:
    if key == "edge_weight":
        return matrix_in(block, fields.word("edge_weight_format", "FULL_MATRIX"), num_nodes)
    is_by_vehicle = key == "capacity" or key.startswith("vehicles_")
    rows = rows_in(block, size=fields.count("vehicles") if is_by_vehicle else num_nodes)
    if key == "node_coord" or (key == "demand" and fields.ids is None):
        fields.ids = rows.ids
    return rows.values[:, 0] if rows.values.shape[1] == 1 else rows.values


def _depots(fields: Fields, block: Block) -> Floats:
    """Their positions, from 0. Where nodes count from 1, a depot may still be called 0."""
    numbers = block.listed_nodes()
    counts_from_0 = fields.ids is not None and fields.ids[-1] < fields.num_nodes
    if counts_from_0:
        return numbers
    return np.where(numbers == 0, 0, numbers - 1)
