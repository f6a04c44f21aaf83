"""Time zones and durations, which pandas and polars note only in a Parquet file's Arrow schema.

DuckDB does not read that, and pyarrow is too large a dependency for two fields. The schema is a
FlatBuffer, laid out by ``Message.fbs`` and ``Schema.fbs`` of the Arrow format.
"""

import base64
import struct
from typing import NamedTuple

from mfsolver.errors import InputError

# The slots of the FlatBuffer's tables that lead to a column's type, and the codes of two types.
_MESSAGE_HEADER, _SCHEMA_FIELDS, _TIMESTAMP_ZONE, _DURATION_UNIT = 2, 1, 1, 0
_FIELD_NAME, _FIELD_TYPE_CODE, _FIELD_TYPE = 0, 2, 3
_TIMESTAMP, _DURATION = 10, 18
_MILLISECONDS = 1  # The default unit. Unit u is 1000 ** -u seconds.


class TimeTypes(NamedTuple):
    """By column name: the zones of times, and the ticks in a second of durations."""

    zones: dict[str, str]
    ticks: dict[str, int]


def time_types(encoded: bytes) -> TimeTypes:
    try:
        framed = base64.b64decode(encoded)
        return _parse(framed.removeprefix(b"\xff" * 4)[4:])  # A marker, then the length.
    except (ValueError, IndexError, struct.error):
        raise InputError("The Parquet file's Arrow schema is damaged. Save it again.") from None


def _parse(message: bytes) -> TimeTypes:
    def number(kind: str, at: int) -> int:
        return struct.unpack_from("<" + kind, message, at)[0]

    def follow(at: int) -> int:
        return at + number("I", at)

    def slot(table: int, index: int) -> int:
        """Where a table's field is, or 0 if it is left out."""
        layout, entry = table - number("i", table), 4 + 2 * index
        offset = number("H", layout + entry) if entry < number("H", layout) else 0
        return table + offset if offset else 0

    def text(at: int) -> str:
        start = follow(at) + 4
        return message[start : start + number("I", start - 4)].decode()

    schema = follow(slot(follow(0), _MESSAGE_HEADER))
    fields = follow(slot(schema, _SCHEMA_FIELDS))
    types = TimeTypes({}, {})
    for index in range(number("I", fields)):
        field = follow(fields + 4 + 4 * index)
        code = message[slot(field, _FIELD_TYPE_CODE)]
        if code not in (_TIMESTAMP, _DURATION):
            continue
        name, kind = text(slot(field, _FIELD_NAME)), follow(slot(field, _FIELD_TYPE))
        if code == _DURATION:
            unit = slot(kind, _DURATION_UNIT)
            types.ticks[name] = 1000 ** (number("B", unit) if unit else _MILLISECONDS)
        elif zone := slot(kind, _TIMESTAMP_ZONE):
            types.zones[name] = text(zone)
    return types
