"""The time zones in the Arrow schema that pandas and polars leave in a Parquet file.

DuckDB does not read them, and pyarrow is too large a dependency for one string. The schema is a
FlatBuffer, laid out by ``Message.fbs`` and ``Schema.fbs`` of the Arrow format.
"""

import base64
import struct

from mfsolver.errors import InputError

# The slots of the FlatBuffer's tables that lead to a zone, and the code of the timestamp type.
_MESSAGE_HEADER, _SCHEMA_FIELDS, _TIMESTAMP_ZONE = 2, 1, 1
_FIELD_NAME, _FIELD_TYPE_CODE, _FIELD_TYPE = 0, 2, 3
_TIMESTAMP = 10


def time_zones(encoded: bytes) -> dict[str, str]:
    """The zone of each column of times that has one, by the column's name."""
    try:
        framed = base64.b64decode(encoded)
        return _zones(framed.removeprefix(b"\xff" * 4)[4:])  # A marker, then the length.
    except (ValueError, IndexError, struct.error):
        raise InputError("The Parquet file's Arrow schema is damaged. Save it again.") from None


def _zones(message: bytes) -> dict[str, str]:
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
    zones = {}
    for index in range(number("I", fields)):
        field = follow(fields + 4 + 4 * index)
        if message[slot(field, _FIELD_TYPE_CODE)] != _TIMESTAMP:
            continue
        if zone := slot(follow(slot(field, _FIELD_TYPE)), _TIMESTAMP_ZONE):
            zones[text(slot(field, _FIELD_NAME))] = text(zone)
    return zones
