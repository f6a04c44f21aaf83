"""Builds an instance from VRPLIB's fields, as a parser or a vrplib dictionary has them."""

from pathlib import Path

import numpy as np

from mfsolver.errors import UnsupportedError
from mfsolver.io.options import ReadOptions
from mfsolver.io.standard.building.fleet import fleet_of
from mfsolver.io.standard.building.jobs import jobs_of, node_columns
from mfsolver.io.standard.building.metric import metric_of
from mfsolver.io.standard.fields import TYPES, Fields
from mfsolver.model import Instance, Objective, Shipments
from mfsolver.model.arrays import Ints


def build_instance(fields: Fields, options: ReadOptions) -> Instance:
    options.refuse_table_options(fields.label)
    if fields.problem_type not in TYPES:
        raise UnsupportedError(
            f"{fields.where('type')}: mfsolver cannot honour the TYPE {fields.problem_type[:40]}. "
            f"It reads {', '.join(TYPES)}."
        )
    notes: list[str] = []
    metric = metric_of(fields, options.rounding, notes)
    depots = _depots(fields)
    for key in _needed_keys(fields):
        fields.require(key)
    nodes = node_columns(fields, depots)
    jobs = jobs_of(nodes)
    fleet = fleet_of(fields, depots, nodes, notes)

    objective = Objective.DISTANCE
    if isinstance(jobs, Shipments) and fields.problem_type != "PDP" and options.objective is None:
        objective = Objective.VEHICLES
        notes.append("Fewest vehicles come first, as is usual for this format (set --objective).")
    name = Path(fields.label).name
    return Instance(metric, jobs, fleet, objective, name=name, assumptions=notes).under(options)


def _depots(fields: Fields) -> Ints:
    depots = fields.nodes("depot", np.ravel(fields.values.get("depot", 0)))
    if len(np.unique(depots)) < len(depots):
        raise fields.fault("depot", "names a node twice. List each depot's number once.")
    return depots


def _needed_keys(fields: Fields) -> list[str]:
    """A file that was cut between two sections would otherwise pass for an easier problem."""
    kind = fields.problem_type
    if kind.startswith("PDP") or "pickup_and_delivery" in fields:
        return ["pickup_and_delivery"]
    needed = []
    if "CVRP" in kind or "capacity" in fields:
        needed += ["demand", "capacity"]
    if kind.endswith("TW"):
        needed.append("time_window")
    if kind.startswith("MD"):
        needed.append("depot")
    return needed
