"""Respells four forms that YAML 1.2 allows and libyaml refuses. No line moves.

| written                                  | respelt                        |
|------------------------------------------|--------------------------------|
| `{key:}`, `{key:[1]}`                    | `{key: }`, `{key: [1]}`        |
| JSON's two escapes for one character     | YAML's one, of eight digits    |
| a joined file's byte order mark          | nothing                        |
| `|`, then a line that begins with a tab  | `|2`, which states its indent  |

Such a colon, escape or tab may also stand in a quoted text or a script, and stays. So libyaml's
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
_LEADING_TAB = re.compile(r"([|>][+-]?(?: {1,99}(?:#.{0,999})?)?\r?\n(?: *\r?\n)*( +))\t")
_OPENING = (yaml.FlowMappingStartToken, yaml.FlowSequenceStartToken)
_CLOSING = (yaml.FlowMappingEndToken, yaml.FlowSequenceEndToken)


def respell(text: str) -> str:
    text = _BYTE_ORDER_MARK.sub("", text)
    masked = _ESCAPES.sub(_mask_pair, _TIGHT_COLON.sub("_", text))
    if "\t" in text:
        masked = _LEADING_TAB.sub(r"\1_", masked)
    if masked == text:
        return text
    pieces, copied = [], 0
    for token, outer_indent in _scalars(masked):
        start, end = token.start_mark.index, token.end_mark.index
        if token.plain and _TIGHT_COLON.match(text, end - 1):
            pieces += [text[copied:end], " "]
            copied = end
        elif token.style == '"':
            pieces += [text[copied:start], _ESCAPES.sub(_join_pair, text[start:end])]
            copied = end
        elif token.style in ("|", ">") and (block := _LEADING_TAB.match(text, start)):
            pieces += [text[copied : start + 1], str(len(block[2]) - outer_indent)]
            copied = start + 1
    return "".join([*pieces, text[copied:]])


def _scalars(text: str) -> Iterator[tuple[Any, int]]:
    """Yields each scalar token with its block's indentation, up to any mistake or limit.

    The parser reports those.
    """
    depth = values = 0
    indents = [0]
    with contextlib.suppress(yaml.YAMLError):
        for token in iter(yaml.CSafeLoader(text).get_token, None):
            kind = type(token)
            if kind is yaml.ScalarToken:
                values += 1
                yield token, indents[-1]
            elif kind in (yaml.BlockMappingStartToken, yaml.BlockSequenceStartToken):
                indents.append(token.start_mark.column)
            elif kind is yaml.BlockEndToken:
                indents.pop()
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
