"""The vehicles that VRPLIB's fields state."""

import numpy as np

from mfsolver.io.standard.building.jobs import NodeColumns
from mfsolver.io.standard.fields import TOUR_TYPES, VEHICLE_KEYS, Fields, limits_from_file
from mfsolver.model import OPEN, Fleet
from mfsolver.model.arrays import Floats, Ints


def fleet_of(fields: Fields, depots: Ints, nodes: NodeColumns, notes: list[str]) -> Fleet:
    """One row for each vehicle if a section lists them, and otherwise one for each depot."""
    if any(map(fields.is_section, (*VEHICLE_KEYS, "vehicles_depot"))):
        num_rows = fields.count("vehicles")
        counts = np.ones(num_rows)
    else:
        num_rows = len(depots)
        # The first depots get the vehicles that do not divide evenly.
        counts = np.ceil((_fleet_size(fields) - np.arange(num_rows)) / num_rows)
    start = _starts(fields, depots, num_rows, notes)
    columns = {
        **_limits_and_costs(fields, num_rows, notes),
        "start": start,
        "earliest": nodes.earliest[start],  # A shift is its depot's window.
        "latest": nodes.latest[start],
    }
    # Equal vehicles in a row become one type, which keeps each vehicle's number.
    table = np.column_stack(list(columns.values()))
    differs_from_last = (table[1:] != table[:-1]).any(axis=1)
    firsts = np.flatnonzero(np.append(True, differs_from_last))
    return Fleet(
        count=np.add.reduceat(counts, firsts),
        end=OPEN if fields.problem_type == "OVRP" else None,
        **{name: column[firsts] for name, column in columns.items()},
    )


def _fleet_size(fields: Fields) -> float:
    if "vehicles" in fields:
        return fields.count("vehicles")
    return 1 if fields.problem_type in TOUR_TYPES else np.inf


def _starts(fields: Fields, depots: Ints, num_rows: int, notes: list[str]) -> Ints:
    if "vehicles_depot" in fields:
        starts = fields.array("vehicles_depot", (num_rows,)) - 1
        if not np.isin(starts, depots).all():
            raise fields.fault("vehicles_depot", "names a node that is not in DEPOT_SECTION.")
        return starts.astype(np.int64)
    if len(depots) > 1:
        notes.append("The vehicles are spread evenly over the depots.")
    return depots[np.arange(num_rows) * len(depots) // num_rows]


def _limits_and_costs(fields: Fields, num_rows: int, notes: list[str]) -> dict[str, Floats]:
    columns = {
        column.name: limits_from_file(fields.array(key, (num_rows,), column.default, minimum=0))
        for key, column in VEHICLE_KEYS.items()
    }
    if "distance" in fields:
        limited = "max_distance"
        if np.any(fields.values.get("service_time", 0)):  # As Christofides et al. have it.
            limited = "max_duration"
            notes.append("DISTANCE limits a route's duration, service times included.")
        columns[limited] = np.minimum(columns[limited], fields.array("distance", (), minimum=0))
    return columns
