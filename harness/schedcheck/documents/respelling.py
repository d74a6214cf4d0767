"""Respells three forms that YAML 1.2 allows and libyaml refuses. No line moves.

| written                                  | respelt                        |
|------------------------------------------|--------------------------------|
| `{key:}`, `{key:[1]}`                    | `{key: }`, `{key: [1]}`        |
| JSON's two escapes for one character     | YAML's one, of eight digits    |
| a joined file's byte order mark          | nothing                        |

Such a colon or escape may also stand in a quoted text or a script, and stays. So libyaml's
scanner first reads a copy in which they are masked, and its tokens tell which is which.
"""

import contextlib
import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from schedcheck.documents.limits import MAX_DEPTH, MAX_VALUES

_BYTE_ORDER_MARK = re.compile(r"^\ufeff+", re.MULTILINE)
_TIGHT_COLON = re.compile(r"(?<![\"']):(?=[,\[\]{}])")
_ESCAPES = re.compile(r"\\\\|(\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2})")
_OPENING = (yaml.FlowMappingStartToken, yaml.FlowSequenceStartToken)
_CLOSING = (yaml.FlowMappingEndToken, yaml.FlowSequenceEndToken)


def respell(text: str) -> str:
    text = _BYTE_ORDER_MARK.sub("", text)
    masked = _ESCAPES.sub(_mask_pair, _TIGHT_COLON.sub("_", text))
    if masked == text:
        return text
    pieces, copied = [], 0
    for token in _scalars(masked):
        start, end = token.start_mark.index, token.end_mark.index
        if token.plain and _TIGHT_COLON.match(text, end - 1):
            pieces += [text[copied:end], " "]
            copied = end
        elif token.style == '"':
            pieces += [text[copied:start], _ESCAPES.sub(_join_pair, text[start:end])]
            copied = end
    return "".join([*pieces, text[copied:]])


def _scalars(text: str) -> Iterator[Any]:
    """Yields the scalar tokens, up to any mistake or limit. The parser reports those."""
    depth = values = 0
    with contextlib.suppress(yaml.YAMLError):
        for token in iter(yaml.CSafeLoader(text).get_token, None):
            kind = type(token)
            if kind is yaml.ScalarToken:
                values += 1
                yield token
            elif kind is yaml.KeyToken:  # the scalar after it is no value
                values -= 1
            elif kind in _OPENING:
                depth, values = depth + 1, values + 1
            elif kind in _CLOSING:
                depth -= 1
            if values > MAX_VALUES + 1 or not 0 <= depth <= MAX_DEPTH + 1:
                return


def _mask_pair(escape: re.Match[str]) -> str:
    return "_" * len(escape[0]) if escape[1] else escape[0]


def _join_pair(escape: re.Match[str]) -> str:
    if not escape[1]:
        return escape[0]
    character = json.loads(f'"{escape[1]}"')
    return f"\\U{ord(character):08X}"
