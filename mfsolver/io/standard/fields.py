"""Builds an instance from VRPLIB's fields, as a parser or a vrplib dictionary has them."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from mfsolver.errors import InputError, UnsupportedError
from mfsolver.io.options import ReadOptions
from mfsolver.model import (
    OPEN,
    Deliveries,
    Fleet,
    Instance,
    Jobs,
    Matrix,
    Metric,
    Objective,
    Plane,
    Rounding,
    Shipments,
    Tsplib,
    arrays,
)
from mfsolver.model.arrays import Bools, Floats, Ints

NO_LIMIT = 10**12
"""VRPLIB has no word for it. PyVRP can multiply this number by a million without overflow."""

VEHICLE_KEYS = {  # The column of the fleet that each gives, and its default.
    "capacity": ("capacity", np.inf),
    "vehicles_max_distance": ("max_distance", np.inf),
    "vehicles_max_duration": ("max_duration", np.inf),
    "vehicles_max_jobs": ("max_jobs", np.inf),
    "vehicles_fixed_cost": ("fixed_cost", 0.0),
    "vehicles_unit_distance_cost": ("distance_cost", 1.0),
}
USED_KEYS = (
    *("name", "type", "dimension", "vehicles", "distance", "scale", "depot", "vehicles_depot"),
    *("edge_weight_type", "edge_weight_format", "edge_weight", "node_coord", "display_data"),
    *("demand", "service_time", "time_window", "pickup_and_delivery", *VEHICLE_KEYS),
)
_NOTES = ("comment", "display_data_type", "node_coord_type", "best_known", "optimum")
_REFUSED = {
    "backhaul": "backhauls",
    "linehaul": "backhauls",
    "release_time": "release times",
    "prize": "optional customers with prizes",
    "mutually_exclusive_group": "groups of which one customer is visited",
    "vehicles_reload_depot": "reloads",
    "vehicles_max_reloads": "reloads",
    "vehicles_allowed_clients": "customers that only some vehicles may visit",
    "fixed_edges": "fixed edges",
    "edge_data": "graphs with missing edges",
    "edge_data_format": "graphs with missing edges",
}
_TOURS = ("TSP", "ATSP", "TSPTW")
_TYPES = (
    *(*_TOURS, "VRP", "CVRP", "ACVRP", "DCVRP", "OVRP", "VRPTW", "CVRPTW"),
    *("MDVRP", "MDVRPTW", "HVRP", "HFVRP", "PDP", "PDPTW"),
)
_ROUNDINGS = {"CEIL_2D": "ceil", "FLOOR_2D": "floor", "EXACT_2D": "exact", "EXPLICIT": "none"}
_ROUNDINGS |= dict.fromkeys(Tsplib.FORMULAS, "round") | {"ATT": "ceil", "GEO": "floor"}
_SMALL_MAP = 200  # Whole distances would say little about a map that is less wide than this.


@dataclass
class Fields:
    """Values by vrplib's keys, the lines that they came from, and the file's node numbers."""

    label: str
    values: dict[str, Any] = field(default_factory=dict)
    lines: dict[str, int] = field(default_factory=dict)
    ids: Floats | None = None

    def where(self, key: str) -> str:
        return f"{self.label}, line {self.lines[key]}" if key in self.lines else self.label

    def fault(self, key: str, message: str) -> InputError:
        return InputError(f"{self.where(key)}: {key.upper()} {message}")

    def word(self, key: str, default: str) -> str:
        return (str(self.values.get(key, default)).upper().split() or [default])[0]

    def count(self, key: str) -> int:
        value = float(self.array(key, (), minimum=1))
        if value != int(value) or value > 1e9:
            raise self.fault(key, f"is {value:g}; give a whole number, up to a billion.")
        return int(value)

    def array(
        self, key: str, shape: tuple[int, ...], default: Any = None, minimum: float = -np.inf
    ) -> Floats:
        if key not in self.values and default is None:
            raise self.fault(key, "is missing. Is the file cut short?")
        try:
            value = self.values.get(key, default)
            if np.ndim(value) and key in self.values and np.shape(value) != shape:
                raise InputError(f"{key.upper()} has shape {np.shape(value)}; expected {shape}.")
            return arrays.floats(key.upper(), value, shape, minimum, finite=False)
        except ValueError as error:
            raise InputError(f"{self.where(key)}: {error}") from None


def check_key(fields: Fields, key: str, spelling: str) -> bool:
    """Whether ``key`` is used. One that is neither that nor a mere note is refused."""
    if key in _REFUSED:
        raise UnsupportedError(
            f"{fields.where(key)}: {spelling} asks for {_REFUSED[key]}, which mfsolver cannot "
            "honour. Remove it, or use a solver that can."
        )
    if key not in (*USED_KEYS, *_NOTES):
        close = difflib.get_close_matches(key, USED_KEYS, n=1)
        remedy = f"Did you mean {close[0].upper()}?" if close else "Remove it if it is only a note."
        raise InputError(f"{fields.where(key)}: the key {spelling[:40]!r} is unknown. {remedy}")
    return key in USED_KEYS


def read_dictionary(source: Mapping[str, Any], options: ReadOptions) -> Instance:
    """What ``vrplib.read_instance`` returns."""
    fields = Fields("The dictionary")
    for key, value in source.items():
        if check_key(fields, str(key).lower(), str(key)) and value is not None:
            fields.values[str(key).lower()] = value
    values = fields.values
    values.setdefault("dimension", len(values.get("node_coord", values.get("edge_weight", ()))))
    kind = fields.word("edge_weight_type", "EUC_2D")
    if "edge_weight" in values and "node_coord" in values and kind != "EXPLICIT":
        # vrplib's own weights give way to the published rounding. The user's do not.
        size = fields.count("dimension")
        plane, nodes = Plane(fields.array("node_coord", (size, 2))), np.arange(size)
        own = Rounding.of(_ROUNDINGS.get(kind, "none"))(plane.block(nodes, nodes))
        given = np.nan_to_num(np.asarray(values["edge_weight"], float))
        if given.shape == own.shape and np.allclose(
            given, own * (1000 if kind == "EXACT_2D" else 1), atol=1e-4
        ):
            del values["edge_weight"]
    if "edge_weight" in values:
        values["edge_weight_type"] = "EXPLICIT"
    return replace(build_instance(fields, options), name=str(values.get("name", "")))


def build_instance(fields: Fields, options: ReadOptions) -> Instance:
    options.refuse_table_options(fields.label)
    kind, size = fields.word("type", "VRP"), fields.count("dimension")
    if kind not in _TYPES:
        raise UnsupportedError(
            f"{fields.where('type')}: mfsolver cannot honour the TYPE {kind[:40]}. "
            f"It reads {', '.join(_TYPES)}."
        )
    notes: list[str] = []
    metric = _metric(fields, size, options.rounding, notes)
    depots = _nodes(fields, "depot", np.ravel(fields.values.get("depot", 0)), size)
    if len(np.unique(depots)) < len(depots):
        raise fields.fault("depot", "names a node twice. List each depot's number once.")
    _require_sections(fields, kind)
    jobs, windows = _jobs(fields, depots, size)
    fleet = _fleet(fields, depots, windows, notes)
    objective = Objective.DISTANCE
    if isinstance(jobs, Shipments) and kind != "PDP" and options.objective is None:
        objective = Objective.VEHICLES
        notes.append("Fewest vehicles come first, as is usual for this format (set --objective).")
    name = Path(fields.label).name
    return Instance(metric, jobs, fleet, objective, name=name, assumptions=notes).under(options)


def _require_sections(fields: Fields, kind: str) -> None:
    """A file that was cut between two sections would otherwise pass for an easier problem."""
    needed = ["demand"] * ("capacity" in fields.values or "CVRP" in kind)
    needed += ["capacity"] * ("CVRP" in kind) + ["time_window"] * kind.endswith("TW")
    needed += ["depot"] * kind.startswith("MD")
    if kind.startswith("PDP") or "pickup_and_delivery" in fields.values:
        needed = ["pickup_and_delivery"]
    for key in needed:
        if key not in fields.values:
            raise fields.fault(key, "is missing. Is the file cut short?")


def _nodes(fields: Fields, key: str, positions: np.ndarray, size: int) -> Ints:
    """Checks positions that were written as node numbers from 1."""
    positions = arrays.floats(key.upper(), positions)
    wrong = (positions < 0) | (positions >= size) | (positions != np.floor(positions))
    if wrong.any() or not len(positions):
        first = int(bool(fields.lines) or key != "depot")  # vrplib's dictionary counts from 0.
        named = f"{positions[wrong][0] + first:g}" if wrong.any() else "nothing"
        raise fields.fault(key, f"names {named}; give nodes from {first} to {size - 1 + first}.")
    return positions.astype(np.int64)


def _metric(fields: Fields, size: int, wish: str | None, notes: list[str]) -> Metric:
    values = fields.values
    kind = fields.word("edge_weight_type", "EXPLICIT" if "edge_weight" in values else "EUC_2D")
    if kind not in ("EUC_2D", *_ROUNDINGS):
        known = ", ".join(["EUC_2D", *_ROUNDINGS])
        raise fields.fault("edge_weight_type", f"is {kind[:40]}; choose from {known}.")
    if kind != "EXPLICIT" and "edge_weight" in values:
        raise fields.fault("edge_weight", f"is given, but the type is {kind}. Make it EXPLICIT.")
    if kind == "EXPLICIT":
        distances = fields.array("edge_weight", (size, size)).copy()
        np.fill_diagonal(distances, 0)  # Many files forbid loops with a large number there.
        shown = values.get("display_data", values.get("node_coord"))
        points = shown if np.asarray(shown).shape == (size, 2) else None
        for row, column in np.argwhere(distances < 0)[:1] + 1:
            raise fields.fault("edge_weight", f"is negative from node {row} to node {column}.")
        nodes = np.arange(size) + 1 if fields.ids is None else fields.ids
        stated = Rounding("round", fields.count("scale")) if "scale" in values else Rounding()
        return Matrix(distances, nodes=nodes, points=points, rounding=wish or stated)

    points = fields.array("node_coord", (size, 2 + kind.endswith("3D")))
    rounding = Rounding.of(wish) if wish else _own_rounding(fields, kind, points, notes)
    return Tsplib(points, kind, rounding) if kind in Tsplib.FORMULAS else Plane(points, rounding)


def _own_rounding(fields: Fields, kind: str, points: Floats, notes: list[str]) -> Rounding:
    if kind == "EUC_2D":
        name, reason = _usual_rounding(fields, points)
    else:
        name, reason = _ROUNDINGS[kind], f"as {kind} says"
    rounding = Rounding.of(name)
    if "scale" in fields.values:
        mode = "round" if kind in ("EUC_2D", "EXACT_2D") else rounding.mode
        rounding, reason = Rounding(mode, fields.count("scale")), "as SCALE says"
    notes.append(f"Rounding is {rounding.name!r}, {reason} (set --rounding).")
    return rounding


def _usual_rounding(fields: Fields, points: Floats) -> tuple[str, str]:
    """The convention of the published results for EUC_2D files of each kind, and the reason."""
    kind = fields.word("type", "VRP")
    if "pickup_and_delivery" in fields.values:
        return "none", "as is usual for pickups and deliveries"
    if "distance" in fields.values:
        return "none", "as is usual with a DISTANCE limit"
    if kind.startswith(("MD", "H")):
        return "exact", "as is usual for several depots and mixed fleets"
    if "time_window" in fields.values:
        return "dimacs", "as is usual with time windows"
    if kind in _TOURS or (points == np.floor(points)).all():
        return "round", "as is usual for this format"
    width = np.ptp(points, axis=0).max()
    if width < _SMALL_MAP:
        return "none", (
            f"since the coordinates have decimals and the map is {width:g} wide; "
            f"from {_SMALL_MAP} on, distances would be whole numbers"
        )
    return "round", (
        f"to whole numbers although the coordinates have decimals, since the map is {width:g} "
        f"wide; below {_SMALL_MAP}, distances would not be rounded"
    )


def _jobs(fields: Fields, depots: Ints, size: int) -> tuple[Jobs, Floats]:
    """The jobs, and every node's window."""
    if np.ndim(fields.values.get("demand", 0)) > 1:
        where = fields.where("demand")
        raise UnsupportedError(f"{where}: mfsolver cannot honour loads of several dimensions.")
    is_client = ~np.isin(np.arange(size), depots)
    ids = (np.arange(size) + 1 if fields.ids is None else fields.ids).astype(np.int64)
    paired = "pickup_and_delivery" in fields.values
    demand = _by_node(fields, "demand", is_client, minimum=-np.inf if paired else 0)
    service = _by_node(fields, "service_time", is_client, minimum=0)
    windows = fields.array("time_window", (size, 2), [-np.inf, np.inf])
    places = np.flatnonzero(is_client)[:, None]
    if paired:
        table = fields.array("pickup_and_delivery", (size, 6))
        demand = _agreed(fields, "demand", demand, table[:, 0], ids)
        service = _agreed(fields, "service_time", service, table[:, 3], ids)
        windows = np.column_stack(
            [np.maximum(windows[:, 0], table[:, 1]), np.minimum(windows[:, 1], table[:, 2])]
        )
        places = _pairs(fields, table, demand, is_client, ids)
    for node in np.flatnonzero((windows[:, 0] > windows[:, 1]) | (service < 0))[:1]:
        key = "time_window" if "time_window" in fields.values else "pickup_and_delivery"
        raise fields.fault(key, f"has node {ids[node]} end before it starts. Mend its times.")
    for name, column in (("service", service), ("a demand", demand)):
        if (busy := depots[column[depots] != 0]).size:
            raise UnsupportedError(
                f"{fields.label}: mfsolver cannot honour {name} at a depot, and node "
                f"{ids[busy[0]]} has {column[busy[0]]:g}. Make it 0."
            )
    windows = _opened(windows, is_client)
    first, times = places[:, 0], (windows[places, 0], windows[places, 1], service[places])
    return (Shipments if paired else Deliveries)(places, demand[first], *times, ids[first]), windows


def _by_node(fields: Fields, key: str, is_client: Bools, minimum: float) -> Floats:
    """A section's column. One number stands for every node but the depots."""
    column = fields.array(key, is_client.shape, 0, minimum)
    return column if np.ndim(fields.values.get(key, 0)) else np.where(is_client, column, 0)


def _agreed(fields: Fields, key: str, own: Floats, paired: Floats, ids: Ints) -> Floats:
    """What ``key`` and PICKUP_AND_DELIVERY_SECTION say of each node. A 0 says nothing."""
    if (clashes := np.flatnonzero((own != 0) & (paired != 0) & (own != paired))).size:
        node = clashes[0]
        raise fields.fault(
            key,
            f"gives node {ids[node]} {own[node]:g}, and PICKUP_AND_DELIVERY_SECTION gives it "
            f"{paired[node]:g}. Keep one of the two.",
        )
    return np.where(own != 0, own, paired)


def _unlimited(limits: Floats) -> Floats:
    return np.where(limits == NO_LIMIT, np.inf, limits)


def _opened(windows: Floats, is_client: Bools) -> Floats:
    """A window from 0 to NO_LIMIT is none. A depot's 0 still counts if another node has one."""
    earliest, latest = windows[:, 0], _unlimited(windows[:, 1])
    is_open = (earliest == 0) & np.isinf(latest)
    if not is_open.all():
        is_open &= is_client & (earliest[~is_client] >= 0).all()
    return np.column_stack([np.where(is_open, -np.inf, earliest), latest])


def _pairs(fields: Fields, table: Floats, demand: Floats, is_client: Bools, ids: Ints) -> Ints:
    key, size = "pickup_and_delivery", len(table)
    pickups = np.flatnonzero(is_client & (table[:, 5] != 0))
    dropoffs = _nodes(fields, key, table[pickups, 5] - 1, size) if len(pickups) else pickups
    sound = (table[dropoffs, 4] == pickups + 1) & (demand[dropoffs] == -demand[pickups])
    sound &= demand[pickups] >= 0
    uses = np.bincount(np.append(pickups[sound], dropoffs[sound]), minlength=size)
    for node in np.flatnonzero(uses != is_client)[:1]:
        remedy = "A pickup and its delivery name each other, with opposite demands."
        raise fields.fault(key, f"gives node {ids[node]} no matching partner. {remedy}")
    return np.column_stack([pickups, dropoffs])


def _fleet(fields: Fields, depots: Ints, windows: Floats, notes: list[str]) -> Fleet:
    values, kind = fields.values, fields.word("type", "VRP")
    count: Any = fields.count("vehicles") if "vehicles" in values else np.inf
    if kind in _TOURS and "vehicles" not in values:
        count = 1
    listed = any(np.ndim(values.get(key, 0)) for key in (*VEHICLE_KEYS, "vehicles_depot"))
    if listed:
        rows, count = fields.count("vehicles"), 1
        start = depots[np.arange(rows) * len(depots) // rows]
    else:
        rows, start = len(depots), depots
        count = np.ceil((count - np.arange(rows)) / rows)
    if "vehicles_depot" in values:
        start = fields.array("vehicles_depot", (rows,)) - 1
        if not np.isin(start, depots).all():
            raise fields.fault("vehicles_depot", "names a node that is not in DEPOT_SECTION.")
        start = start.astype(np.int64)
    elif len(depots) > 1:
        notes.append("The vehicles are spread evenly over the depots.")
    columns = {
        name: _unlimited(fields.array(key, (rows,), default, minimum=0))
        for key, (name, default) in VEHICLE_KEYS.items()
    }
    if "distance" in values:  # Christofides et al. count the service times towards it.
        name = "max_duration" if np.any(values.get("service_time", 0)) else "max_distance"
        columns[name] = np.minimum(columns[name], fields.array("distance", (), minimum=0))
        if name == "max_duration":
            notes.append("DISTANCE limits a route's duration, service times included.")
    columns |= {"start": start, "earliest": windows[start, 0], "latest": windows[start, 1]}
    # Equal vehicles in a row become one type, which keeps each vehicle's number.
    table = np.column_stack(list(columns.values()))
    firsts = np.flatnonzero(np.append(True, (table[1:] != table[:-1]).any(axis=1)))
    return Fleet(
        count=np.add.reduceat(np.broadcast_to(count, rows), firsts),
        end=OPEN if kind == "OVRP" else None,
        **{name: column[firsts] for name, column in columns.items()},
    )
