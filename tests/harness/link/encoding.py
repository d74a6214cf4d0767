"""Just enough of a protobuf writer to spell test input."""


def varint(number):
    low, high = number & 0x7F, number >> 7
    return bytes([low | 0x80]) + varint(high) if high else bytes([low])


def message(*fields):
    """Each field is (number, value): an int, a string, or the bytes of a nested message."""
    encoded = b""
    for number, value in fields:
        if isinstance(value, int):
            encoded += varint(number << 3) + varint(value)
        else:
            data = value.encode() if isinstance(value, str) else value
            encoded += varint(number << 3 | 2) + varint(len(data)) + data
    return encoded


def envelope(kind, body, api_version="v1"):
    return b"k8s\x00" + message((1, message((1, api_version), (2, kind))), (2, body))
