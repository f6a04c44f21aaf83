"""Reads the dictionary that ``vrplib.read_instance`` returns."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from mfsolver.io.options import ReadOptions
from mfsolver.io.standard.building.instance import build_instance
from mfsolver.io.standard.building.metric import ROUNDING_OF_TYPE
from mfsolver.io.standard.fields import USED_KEYS, Fields
from mfsolver.model import Instance, Plane, Rounding

# In the unit of the coordinates. A rule of thumb: vrplib subtracts squares, which costs digits.
_SAME_WEIGHT = 1e-4


def read_dictionary(source: Mapping[str, Any], options: ReadOptions) -> Instance:
    """What ``vrplib.read_instance`` returns."""
    fields = Fields("The dictionary")
    values = fields.values
    for spelling, value in source.items():
        key = str(spelling).lower()
        fields.check_key(key, str(spelling))
        if key in USED_KEYS and value is not None:
            values[key] = value
    values.setdefault("dimension", len(values.get("node_coord", values.get("edge_weight", ()))))
    # vrplib's own weights give way to the published rounding. The user's do not.
    if _has_vrplibs_weights(fields):
        del values["edge_weight"]
    if "edge_weight" in fields:
        values["edge_weight_type"] = "EXPLICIT"
    return replace(build_instance(fields, options), name=str(values.get("name", "")))


def _has_vrplibs_weights(fields: Fields) -> bool:
    """Whether the weights are those that vrplib computes from the coordinates."""
    kind = fields.word("edge_weight_type", "EUC_2D")
    if kind == "EXPLICIT" or "edge_weight" not in fields or "node_coord" not in fields:
        return False
    nodes = np.arange(fields.num_nodes)
    rounding = Rounding.of(ROUNDING_OF_TYPE.get(kind, "none"))
    computed = Plane(fields.array("node_coord", (len(nodes), 2)), rounding).block(nodes, nodes)
    if kind == "EXACT_2D":
        computed *= 1000  # vrplib counts those in thousandths.
    given = np.nan_to_num(np.asarray(fields.values["edge_weight"], float))
    return given.shape == computed.shape and np.allclose(given, computed, atol=_SAME_WEIGHT)
