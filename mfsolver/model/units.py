"""What a map's weights measure, and so what a speed and a time mean on it."""

import re

import numpy as np

from mfsolver.errors import InputError
from mfsolver.model.arrays import Floats, Ints
from mfsolver.model.metric import GreatCircle, Metric
from mfsolver.model.roads import RoadGraph, RoadNetwork

PER_KM = {"m": 1000.0, "km": 1.0, "mi": 1 / 1.609344, "ft": 1000 / 0.3048}
PER_MINUTE = {"s": 60.0, "min": 1.0, "h": 1 / 60}

_TIME_WORDS = {"s": "s|secs?|seconds?", "min": "mins?|minutes?", "h": "h|hrs?|hours?"}
_LENGTH_WORDS = "len|dist|km|met(er|re)|^weight$"

# Rules of thumb: the least and the most that the median road's length may be, over the straight
# line between its ends, for a unit to fit. Miles and feet are rare, so they must fit closely.
_DETOURS = {"m": (0.9, 1.5), "km": (0.9, 1.5), "mi": (0.98, 1.15), "ft": (0.98, 1.15)}
_TOP_SPEED = 55  # Metres a second, or 200 km/h. No median road is driven faster.


def metres_between(degrees: Floats, tails: Ints, heads: Ints) -> Floats:
    """The straight lines between the ends of edges, whose nodes are at (lat, lon)."""
    return PER_KM["m"] * GreatCircle(degrees).pairs(tails, heads)


def unit_of(weight: str, values: Floats, metres: Floats | None) -> str | None:
    """The unit of the edges' attribute ``weight``, if its name or its ``values`` show it.

    ``metres`` are the straight lines between the edges' ends, where the map's scale is known.
    """
    for unit, words in _TIME_WORDS.items():
        if re.search(rf"(^|[\W_])({words})\W?$", weight.lower()):
            return unit
    per_metre = _median_per_metre(values, metres)
    if weight == "travel_time":  # OSMnx's is in seconds.
        return "s" if per_metre is None or per_metre * _TOP_SPEED > 1 else None
    if metres is None or _names_a_time(weight):
        return None
    if per_metre is not None and re.search(_LENGTH_WORDS, weight.lower()):
        for unit, (least, most) in _DETOURS.items():
            if least <= per_metre * PER_KM["m"] / PER_KM[unit] <= most:
                return unit
    return "m" if weight == "length" else None  # As OSMnx has it.


def is_in_metres(values: Floats, metres: Floats) -> bool:
    """Whether edges are as long as roads would be, in metres, between ends so far apart."""
    return unit_of("distance", values, metres) == "m"


def in_minutes(network: RoadNetwork) -> bool:
    """Whether times on this map are minutes, even where they are bare numbers."""
    is_geographic = network.kind is GreatCircle
    return network.unit in PER_KM or (is_geographic and network.unit in PER_MINUTE)


def takes_km_per_hour(metric: Metric) -> bool:
    """Whether speeds are in km an hour. Times are then in minutes."""
    return isinstance(metric, GreatCircle | RoadGraph) and metric.unit in PER_KM


def own_speed(metric: Metric, speed: float) -> float:
    """The user's ``speed`` as the metric's distance per unit of time."""
    if takes_km_per_hour(metric):
        return speed * PER_KM[str(metric.unit)] / 60  # From hours to minutes.
    return speed


def speed_on_map(
    network: RoadNetwork, speed: float | None, has_clock_times: bool, assumptions: list[str]
) -> float:
    """The weight that a vehicle covers per unit of time, unless the user's ``speed`` says so."""
    weight, unit = network.weight, network.unit
    if unit in PER_MINUTE and (has_clock_times or in_minutes(network)):
        if speed is not None:
            raise InputError(f"The map's {weight} is a time already. Leave --speed out.")
        assumptions.append(f"The map's {weight} is in {unit}, and all other times in minutes.")
        return PER_MINUTE[unit]
    if unit in PER_KM and speed is not None:
        assumptions.append(f"The map's {weight} is in {unit}, the speed in km/h, times in minutes.")
    elif unit is None and has_clock_times:
        if speed is None and (network.kind is GreatCircle or _names_a_time(weight)):
            raise InputError(
                f"The times are clock times, and the unit of the map's {weight} is unknown. Give "
                f"--speed as the {weight} driven in a minute: 60 if it is in seconds, 1 in minutes."
            )
        pace = 1 if speed is None else speed
        assumptions.append(f"A vehicle drives {pace} of the map's {weight} a minute (set --speed).")
    return 1.0


def _median_per_metre(values: Floats, metres: Floats | None) -> float | None:
    if metres is None or not (metres > 0).any():
        return None
    return float(np.median(values[metres > 0] / metres[metres > 0]))


def _names_a_time(weight: str) -> bool:
    return bool(re.search("time|duration|^tt$", weight.lower()))
