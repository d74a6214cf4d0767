"""Reads the fields of a protobuf message, with no schema."""

Fields = list[tuple[int, bytes]]
"""A message: each field's tag and its value. The value of a sized field lacks its length."""

SIZED = 2
_VARINT, _WIDTHS = 0, {1: 8, 5: 4}


def decode(data: bytes) -> Fields:
    fields, at = [], 0
    while at < len(data):
        tag, at = read_number(data, at)
        if tag & 7 == SIZED:
            size, at = read_number(data, at)
        elif tag & 7 == _VARINT:
            size = read_number(data, at)[1] - at
        else:
            size = _WIDTHS[tag & 7]
        fields.append((tag, data[at : at + size]))
        at += size
    if at > len(data):
        raise IndexError("the last field is cut short")
    return fields


def read_number(data: bytes, start: int) -> tuple[int, int]:
    """Returns a varint, and where it ends."""
    last = start
    while data[last] > 0x7F:
        last += 1
    groups = enumerate(data[start : last + 1])
    return sum((byte & 0x7F) << 7 * place for place, byte in groups), last + 1
