"""What the columns of trip and fleet tables may be called. A new column is one entry here.

A role is always recognised by its own name. Its other spellings are regular expressions for the
whole of a name in lower case and without separators, and an earlier one goes first. The patterns
that end in ``_HINTS`` are instead looked for among a name's words, in snake case.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

Spellings: TypeAlias = Mapping[str, Sequence[str]]
"""For each role, the patterns for its column's name."""

# Words of both kinds of table ---------------------------------------------------------------------

_LAT = "lat|latitude"
_LON = "lon|lng|long|longitude"
_AXES = {
    "lat": _LAT,
    "lon": _LON,
    "x": "x",
    "y": "y",
    "node": "node|nodeid|osmid",
    "latlon": f"({_LAT})({_LON})",
    "lonlat": f"({_LON})({_LAT})",
    "xy": "xy",
}
_POINT = "location|loc|point|position|pos|centroid|coordinates?|coords?|geometry|geom|wkt|gps"

_WINDOW = "tw|timewindow|window"
_OPENING = "start|begin|from|open|opens|early|earliest|min"
_CLOSING = "end|to|until|till|close|closes|late|latest|max"
_IN_MINUTES = "((in)?(min|mins|minutes))?"

_KILOGRAMS = "kgs?"
_POUNDS = "lbs?"
_TONNES = "t|tons?|tonnes?"
_CUBIC_METRES = "m|cbm"  # Snake case drops the 3 of m3.
_LITRES = "l|litres|liters"
_PEOPLE = "passengers?|pax|riders|persons|people|seats"
_IN_LOAD_UNITS = f"{_KILOGRAMS}|{_POUNDS}|{_TONNES}|m3|cbm|{_LITRES}|units"

LOAD_UNIT_HINTS = {
    "kg": _KILOGRAMS,
    "lb": _POUNDS,
    "t": _TONNES,
    "m3": _CUBIC_METRES,
    "l": _LITRES,
}
LOAD_MEASURE_HINTS = {
    "people": f"{_PEOPLE}|party",
    "weight": f"weight|payload|{_KILOGRAMS}|{_POUNDS}|{_TONNES}",
    "volume": f"volume|{_CUBIC_METRES}|{_LITRES}",
    "pallets": "pallets",
}

_RULE_HINTS = (
    "earliest|latest|deadline|windows?|timewindow|tw|max|maximum|limit|capacity|skills?|breaks?|"
    "wheelchairs?|trailer|equipment|hazmat|refrigerated|requires?|required|requirements?"
)

# Trip tables --------------------------------------------------------------------------------------

_FILLER = f"({_POINT}|station|trip|degrees|deg)*"
_EVENT = "pickup|start|started|request|requested|departure|depart"
_TRIP_LOADS = (
    f"load|demand|weight|volume|quantity|qty|{_PEOPLE}|"
    "partysize|pallets|parcels|packages|pieces|boxes"
)


def _trip_place(end: str, words: str, letters: str) -> Spellings:
    """The roles that give one end of a trip. Its ``letters`` say too little without an axis."""
    ends = f"{words}|{letters}"
    spellings = {}
    for axis, axes in _AXES.items():
        either_way = f"({ends}){_FILLER}({axes})|({axes}){_FILLER}({ends})"
        spellings[f"{end}_{axis}"] = [f"{_FILLER}({either_way}){_FILLER}"]
    spellings[f"{end}_point"] = [f"({words})({_POINT})+", words]
    return spellings


def _window_edge(alone: str, beside_window: str, after_pickup: str) -> list[str]:
    """One edge of the pickup's window, from its words in each of three kinds of name."""
    names = (
        f"(pickup)?({alone})(pickup|departure|start)?(time|datetime|at)?"
        f"|(pickup)?({_WINDOW})({beside_window})(time)?"
        f"|({beside_window})({_WINDOW})"
        f"|pickup(time({beside_window})|({after_pickup})(time)?)"
    )
    return [names, f"({names}){_IN_MINUTES}"]


TRIP_PLACES: Spellings = {
    **_trip_place(
        "pickup",
        "pickup|pick|pu|start|starting|begin|origin|orig|org|from|source|src|departure",
        letters="o|1",
    ),
    **_trip_place(
        "dropoff",
        "dropoff|drop|do|end|ending|destination|dest|des|to|target|dst|delivery|arrival",
        letters="d|2",
    ),
}
TRIP_DETAILS: Spellings = {
    "id": ["(trip|ride|job|order|rental|shipment|request|booking)id|job", "loadid"],
    "load": [
        f"(n|no|num|number|total|gross|load|cargo|order|shipment)?(of)?({_TRIP_LOADS})"
        f"(count|size|(in)?({_IN_LOAD_UNITS}))?|kg|lbs"
    ],
    "pickup_time": [
        f"(tpep|lpep|trip)?({_EVENT})?(datetime|timestamp|time)|(trip)?({_EVENT})at",
        "(trip)?(pickup|start|started|requested)date",
    ],
    "earliest": _window_edge("earliest|ready|notbefore", _OPENING, "start|open|after"),
    "latest": _window_edge("latest|notafter", _CLOSING, "end|close|before|by|until|due|deadline"),
    "date": [
        f"(trip|ride|service|travel)?({_EVENT})?date",
        f"(trip|ride|service|travel)?({_EVENT})?(day|weekday|dayofweek)",
    ],
}
TRIP_ROLES: Spellings = {**TRIP_PLACES, **TRIP_DETAILS}

DEADLINE = "(due|deadline)(by|at|date|time|datetime)?"
"""Names that may mean the pickup's deadline or the drop-off's."""

DAY_HINTS = "(date|day)$|^date(?=_)|^(week|month|year)$"
"""Of a column that may tell the trips' days apart."""

# Of a column that states a rule: always, in a problem with loads, and in one with clock times.
TRIP_RULE_HINTS = (
    f"{_RULE_HINTS}|due|ready|not_before|not_after|appointment|priority|prize|penalty|"
    "optional|needs|vehicle_type|temperature|dwell|collect|service$|"
    "(service|loading|unloading|handling|stop)_?(time|duration|minutes|mins?|seconds)|"
    "(deliver|delivery|dropoff|drop_off|arrive|arrival)_(by|before|after)|"
    "(open|opening|close|closing|release)_(time|hours)"
)
TRIP_LOAD_HINTS = f"size|({_TRIP_LOADS})(?!_id)"
TIME_ZONE_HINTS = "time_?zone|tz|utc_offset"

# Fleet tables -------------------------------------------------------------------------------------

_SHIFT = f"shift|work|available|{_WINDOW}"
_FLEET_LOADS = "load|weight|volume|seats|passengers?|pallets"


class FleetNumber(NamedTuple):
    """A column of numbers that fills the field of :class:`Fleet` with the same name.

    An option of that name, where there is one and it is given, takes the place of both defaults.

    Attributes
    ----------
    if_empty, if_absent
        The value of an empty cell and, if that differs, the value in a table without the column.
    least, is_whole
        What a cell must keep to.
    """

    spellings: Sequence[str]
    if_empty: float
    if_absent: float | None = None
    least: int = 0
    is_whole: bool = False


def _fleet_place(end: str, words: str) -> Spellings:
    """The roles that give where a vehicle starts, or where it ends."""
    axes = {**_AXES, "point": _POINT}
    return {f"{end}_{axis}": [f"({words})({names})"] for axis, names in axes.items()}


FLEET_PLACES: Spellings = {
    **_fleet_place("start", "start|depot|home|origin|base|"),  # A bare lat or x is the start's.
    **_fleet_place("end", "end|destination"),
}
FLEET_BARE_PLACES: Spellings = {"start": ["start|depot|home"], "end": ["end"]}
"""These say nothing of how the place is given: it is a node on a map, and otherwise a point."""

FLEET_NUMBERS = {
    "count": FleetNumber(
        ["quantity|qty|vehiclecount|(n|no|num|number)(of)?vehicles"], if_empty=1.0, is_whole=True
    ),
    "capacity": FleetNumber(
        [
            f"((vehicle|{_FLEET_LOADS})?(capacity|cap)({_FLEET_LOADS})?"
            f"|max({_FLEET_LOADS}|capacity|payload)|payload)(in)?({_IN_LOAD_UNITS})?",
            "(n|num)?seats",
        ],
        if_empty=math.inf,
        if_absent=1.0,  # One job at a time.
    ),
    "max_jobs": FleetNumber(
        ["max(imum)?(jobs|trips|orders|rides|shipments)"], if_empty=math.inf, least=1, is_whole=True
    ),
    "max_distance": FleetNumber(["max(imum)?(route)?(distance|dist)"], if_empty=math.inf),
    "max_duration": FleetNumber(
        [f"max(imum)?(route|shift)?duration{_IN_MINUTES}"], if_empty=math.inf
    ),
    "fixed_cost": FleetNumber(["fixedcosts"], if_empty=0.0),
    "distance_cost": FleetNumber(["costperdistance|unitdistancecost"], if_empty=1.0),
}
FLEET_DETAILS: Spellings = {
    "id": ["(vehicle)?(id|name)|vehicle"],
    **{role: number.spellings for role, number in FLEET_NUMBERS.items()},
    "shift_start": [f"({_SHIFT})({_OPENING})(time)?|earliest(start)?|starttime"],
    "shift_end": [f"({_SHIFT})({_CLOSING})(time)?|latest(end)?|endtime"],
    "date": ["(shift|start|shiftstart|service|work)?date", "(shift|service|work)?(day|weekday)"],
    "end_date": ["shiftenddate"],
}
FLEET_ROLES: Spellings = {**FLEET_PLACES, **FLEET_DETAILS}

FLEET_RULE_HINTS = (
    f"{_RULE_HINTS}|{_FLEET_LOADS}|payload|speed|costs?|range|lunch|shift|hours|available|"
    "availability|^start$|^end$"
)
