"""Finds the events in a watch's bytes, so that a stream is only ever cut between two."""

import re

from schedcheck.link.http.reply import Reply

_JSON_TYPE = re.compile(rb'^\{\s*"type":\s*"(ERROR|BOOKMARK)".*', re.MULTILINE)
_PROTOBUF_ERROR = b"\x0a\x05ERROR"
_PROTOBUF_BOOKMARK = b"\x0a\x08BOOKMARK"
_END_OF_LIST = b"k8s.io/initial-events-end"


class Events:
    """Splits a stream into events: JSON ones end at a newline, protobuf ones have a length.

    Any other stream (CBOR, a WebSocket) is `opaque`, and passed on as it comes.
    """

    def __init__(self, reply: Reply) -> None:
        content_type = reply.headers.get(b"content-type")
        self._protobuf = "protobuf" in content_type
        known = self._protobuf or "json" in content_type
        self.opaque = not known or bool(reply.headers.get(b"content-encoding"))
        self.failed = False  # the apiserver has sent an error, such as "too old"
        self.listed = False  # the bookmark that follows the initial events has passed
        self.rest = b""  # the beginning of an event

    def whole(self, data: bytes) -> bytes:
        """The events that `data` completes."""
        if self.opaque:
            return data
        data = self.rest + data
        end = self._scan_protobuf(data) if self._protobuf else self._scan_json(data)
        self.rest = data[end:]
        return data[:end]

    def _scan_json(self, data: bytes) -> int:
        start = 0
        while end := data.find(b"\n", start) + 1:
            if event := _JSON_TYPE.match(data, start, end):
                self.failed |= event[1] == b"ERROR"
                self.listed |= event[1] == b"BOOKMARK" and _END_OF_LIST in event[0]
            start = end
        return start

    def _scan_protobuf(self, data: bytes) -> int:
        start = 0
        while (end := start + 4 + int.from_bytes(data[start : start + 4])) <= len(data):
            self.failed |= data.startswith(_PROTOBUF_ERROR, start + 4)
            if data.startswith(_PROTOBUF_BOOKMARK, start + 4):
                self.listed |= _END_OF_LIST in data[start:end]
            start = end
        return start
