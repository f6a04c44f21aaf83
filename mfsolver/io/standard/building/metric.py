"""The distances that VRPLIB's fields state, rounded as the published results have them."""

from typing import NamedTuple

import numpy as np

from mfsolver.io.standard.fields import TOUR_TYPES, Fields
from mfsolver.model import Matrix, Metric, Plane, Rounding, Tsplib
from mfsolver.model.arrays import Floats
from mfsolver.model.geo_matrix import GeoMatrix

ROUNDING_OF_TYPE = {
    "CEIL_2D": "ceil",
    "FLOOR_2D": "floor",
    "EXACT_2D": "exact",
    "EXPLICIT": "none",
    "ATT": "ceil",
    "GEO": "floor",
    "MAN_2D": "round",
    "MAX_2D": "round",
    "EUC_3D": "round",
    "MAN_3D": "round",
    "MAX_3D": "round",
}
"""By EDGE_WEIGHT_TYPE. EUC_2D is missing, since its rounding depends on the kind of problem."""

# In the file's own unit. Whole distances would say little about a map that is less wide than this.
# It is a rule of thumb.
_SMALL_MAP = 200


class _Convention(NamedTuple):
    rounding: Rounding | str
    reason: str


def metric_of(fields: Fields, rounding: str | None, notes: list[str]) -> Metric:
    """A ``rounding`` overrides the format's own, which is otherwise explained in ``notes``."""
    size = fields.num_nodes
    kind = fields.word("edge_weight_type", "EXPLICIT" if "edge_weight" in fields else "EUC_2D")
    known = ["EUC_2D", *ROUNDING_OF_TYPE]
    if kind not in known:
        raise fields.fault("edge_weight_type", f"is {kind[:40]}; choose from {', '.join(known)}.")
    if kind == "EXPLICIT":
        return _matrix(fields, rounding)
    if "edge_weight" in fields:
        raise fields.fault("edge_weight", f"is given, but the type is {kind}. Make it EXPLICIT.")

    points = fields.array("node_coord", (size, 3 if kind.endswith("3D") else 2))
    chosen = Rounding.of(rounding) if rounding else _own_rounding(fields, kind, points, notes)
    return Tsplib(points, kind, chosen) if kind in Tsplib.FORMULAS else Plane(points, chosen)


def _matrix(fields: Fields, rounding: str | None) -> Matrix:
    size = fields.num_nodes
    distances = fields.array("edge_weight", (size, size)).copy()
    np.fill_diagonal(distances, 0)  # Many files forbid loops with a large number there.
    points = fields.values.get("display_data", fields.values.get("node_coord"))
    if np.asarray(points).shape != (size, 2):  # They are only for pictures.
        points = None
    if (distances < 0).any():
        row, column = np.argwhere(distances < 0)[0] + 1
        raise fields.fault("edge_weight", f"is negative from node {row} to node {column}.")
    stated = Rounding("round", fields.count("scale")) if "scale" in fields else Rounding()
    matrix = GeoMatrix if fields.is_in_degrees else Matrix
    return matrix(distances, nodes=fields.node_ids(), points=points, rounding=rounding or stated)


def _own_rounding(fields: Fields, kind: str, points: Floats, notes: list[str]) -> Rounding:
    if "scale" in fields:
        is_nearest = kind in ("EUC_2D", "EXACT_2D")
        mode = "round" if is_nearest else Rounding.of(ROUNDING_OF_TYPE[kind]).mode
        convention = _Convention(Rounding(mode, fields.count("scale")), "as SCALE says")
    elif kind == "EUC_2D":
        convention = _usual_convention(fields, points)
    else:
        convention = _Convention(ROUNDING_OF_TYPE[kind], f"as {kind} says")
    rounding = Rounding.of(convention.rounding)
    notes.append(f"Rounding is {rounding.name!r}, {convention.reason} (set --rounding).")
    return rounding


def _usual_convention(fields: Fields, points: Floats) -> _Convention:
    """That of the published results for EUC_2D files of each kind."""
    if "pickup_and_delivery" in fields:
        return _Convention("none", "as is usual for pickups and deliveries")
    if "distance" in fields:
        return _Convention("none", "as is usual with a DISTANCE limit")
    if fields.problem_type.startswith(("MD", "H")):
        return _Convention("exact", "as is usual for several depots and mixed fleets")
    if "time_window" in fields:
        return _Convention("dimacs", "as is usual with time windows")
    if fields.problem_type in TOUR_TYPES or (points == np.floor(points)).all():
        return _Convention("round", "as is usual for this format")
    width = np.ptp(points, axis=0).max()
    if width < _SMALL_MAP:
        return _Convention(
            "none",
            f"since the coordinates have decimals and the map is {width:g} wide; "
            f"from {_SMALL_MAP} on, distances would be whole numbers",
        )
    return _Convention(
        "round",
        f"to whole numbers although the coordinates have decimals, since the map is {width:g} "
        f"wide; below {_SMALL_MAP}, distances would not be rounded",
    )
