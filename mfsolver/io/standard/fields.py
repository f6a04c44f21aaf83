"""VRPLIB's keys, and a source's values for them. Every published format is parsed into these."""

import difflib
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from mfsolver.errors import InputError, UnsupportedError
from mfsolver.model import arrays
from mfsolver.model.arrays import Floats, Ints

NO_LIMIT = 10**12
"""VRPLIB has no word for it. PyVRP can multiply this number by a million without overflow."""


class FleetColumn(NamedTuple):
    name: str
    default: float


VEHICLE_KEYS = {
    "capacity": FleetColumn("capacity", np.inf),
    "vehicles_max_distance": FleetColumn("max_distance", np.inf),
    "vehicles_max_duration": FleetColumn("max_duration", np.inf),
    "vehicles_max_jobs": FleetColumn("max_jobs", np.inf),
    "vehicles_fixed_cost": FleetColumn("fixed_cost", 0.0),
    "vehicles_unit_distance_cost": FleetColumn("distance_cost", 1.0),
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
TOUR_TYPES = ("TSP", "ATSP", "TSPTW")
TYPES = (
    *(*TOUR_TYPES, "VRP", "CVRP", "ACVRP", "DCVRP", "OVRP", "VRPTW", "CVRPTW"),
    *("MDVRP", "MDVRPTW", "HVRP", "HFVRP", "PDP", "PDPTW"),
)


class PairedColumns(NamedTuple):
    """The columns of PICKUP_AND_DELIVERY_SECTION. A partner counts from 1, and 0 is none."""

    demand: Floats
    earliest: Floats
    latest: Floats
    service: Floats
    pickup: Floats  # A delivery's partner.
    delivery: Floats  # A pickup's partner.


@dataclass
class Fields:
    """What a source states. A section has one row for each node or vehicle, without its number.

    Attributes
    ----------
    label
        What messages call the source.
    values, lines
        By vrplib's keys, in lower case: each value, and the line of the file that it came from.
    ids
        The file's own node numbers, if it has any.
    is_in_degrees
        Whether the points beside a matrix are longitudes and latitudes.
    """

    label: str
    values: dict[str, Any] = field(default_factory=dict)
    lines: dict[str, int] = field(default_factory=dict)
    ids: Floats | None = None
    is_in_degrees: bool = False

    def __contains__(self, key: str) -> bool:
        return key in self.values

    @property
    def problem_type(self) -> str:
        return self.word("type", "VRP")

    @property
    def num_nodes(self) -> int:
        return self.count("dimension")

    def node_ids(self) -> Ints:
        """What the source calls each node."""
        if self.ids is None:
            return np.arange(1, self.num_nodes + 1)
        return self.ids.astype(np.int64)

    def where(self, key: str) -> str:
        return f"{self.label}, line {self.lines[key]}" if key in self.lines else self.label

    def fault(self, key: str, message: str) -> InputError:
        return InputError(f"{self.where(key)}: {key.upper()} {message}")

    def require(self, key: str) -> None:
        if key not in self:
            raise self.fault(key, "is missing. Is the file cut short?")

    def is_section(self, key: str) -> bool:
        """Whether ``key`` has a value for each node or vehicle, and not one for all, or none."""
        return np.ndim(self.values.get(key, 0)) > 0

    def word(self, key: str, default: str) -> str:
        """In capitals, and without the remark that some published files add to it."""
        words = str(self.values.get(key, "")).upper().split()
        return words[0] if words else default

    def count(self, key: str) -> int:
        value = float(self.array(key, (), minimum=1))
        if value != int(value) or value > 1e9:
            raise self.fault(key, f"is {value:g}; give a whole number, up to a billion.")
        return int(value)

    def array(
        self, key: str, shape: tuple[int, ...], default: Any = None, minimum: float = -np.inf
    ) -> Floats:
        """One number, or the ``default``, is repeated. Without a default, ``key`` is required."""
        if default is None:
            self.require(key)
        value = self.values.get(key, default)
        try:
            if self.is_section(key) and np.shape(value) != shape:
                raise InputError(f"{key.upper()} has shape {np.shape(value)}; expected {shape}.")
            return arrays.floats(key.upper(), value, shape, minimum, finite=False)
        except ValueError as error:
            raise InputError(f"{self.where(key)}: {error}") from None

    def nodes(self, key: str, positions: np.ndarray) -> Ints:
        """Checks the ``positions``, from 0, of the nodes that ``key`` names."""
        positions = arrays.floats(key.upper(), positions)
        size = self.num_nodes
        is_wrong = (positions < 0) | (positions >= size) | (positions != np.floor(positions))
        if len(positions) and not is_wrong.any():
            return positions.astype(np.int64)
        # Messages count as the source does. Only the depots of vrplib's dictionary count from 0.
        first = 0 if key == "depot" and not self.lines else 1
        named = f"{positions[is_wrong][0] + first:g}" if is_wrong.any() else "nothing"
        raise self.fault(key, f"names {named}; give nodes from {first} to {size - 1 + first}.")

    def check_key(self, key: str, spelling: str) -> None:
        """Refuses a key that is neither used nor a mere note, so that no rule is dropped."""
        if key in _REFUSED:
            raise UnsupportedError(
                f"{self.where(key)}: {spelling} asks for {_REFUSED[key]}, which mfsolver cannot "
                "honour. Remove it, or use a solver that can."
            )
        if key in USED_KEYS or key in _NOTES:
            return
        close = difflib.get_close_matches(key, USED_KEYS, n=1)
        remedy = f"Did you mean {close[0].upper()}?" if close else "Remove it if it is only a note."
        raise InputError(f"{self.where(key)}: the key {spelling[:40]!r} is unknown. {remedy}")


def limits_from_file(limits: Floats) -> Floats:
    """Infinity in the place of :data:`NO_LIMIT`."""
    return np.where(limits == NO_LIMIT, np.inf, limits)


def limits_for_file(limits: Floats) -> Floats:
    """:data:`NO_LIMIT` in the place of infinity."""
    return np.where(np.isinf(limits), NO_LIMIT, limits)
