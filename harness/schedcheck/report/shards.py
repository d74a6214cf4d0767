"""One run or search as several shards, each of which can work out its own part alone."""

import hashlib
import heapq
import importlib.metadata
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from schedcheck.errors import InputError
from schedcheck.options import Options

MOST = 256
_ALIKE = (
    "scheduler",
    "scheduler_name",
    "rbac",
    "backend",
    "known",
    "checks",
    "repeat",
    "strict",
    "feature_gates",
    "runtime_config",
)
"""The options that shards must share. Their releases are compared by what ran."""


class Part(NamedTuple):
    """`--shard I/N`."""

    number: int
    of: int

    @classmethod
    def parsed(cls, text: str) -> "Part":
        match = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text.strip())
        if not (match and 1 <= int(match[1]) <= int(match[2]) <= MOST):
            raise InputError(
                f"--shard takes I/N, such as 1/4, with I from 1 to N and N up to {MOST};"
                f" not {text[:40]!r}"
            )
        return cls(int(match[1]), int(match[2]))


def dealt(seconds: Mapping[str, float], shards: int) -> dict[str, int]:
    """Each name's shard, from 1. The longest goes first, to the shard that has least so far."""
    loads = [(0.0, number) for number in range(1, shards + 1)]
    homes = {}
    for name in sorted(seconds, key=lambda name: (-seconds[name], name)):
        load, homes[name] = loads[0]
        heapq.heapreplace(loads, (load + seconds[name], homes[name]))
    return homes


def common_to_all(options: Options, command: str) -> dict[str, str]:
    """What must be the same in every shard. A file counts by its text, wherever it lies."""
    given = {f"--{name.replace('_', '-')}": getattr(options, name) for name in _ALIKE}
    given["--scheduler"] = options.subject
    return {
        "command": command,
        "schedcheck release": importlib.metadata.version("schedcheck"),
        **{flag: _described(value) for flag, value in given.items() if value},
    }


def digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:12]


def _described(value: object) -> str:
    if value is True:
        return "given"
    if isinstance(value, tuple):
        return " and ".join(sorted(map(_described, value)))
    if os.path.isfile(str(value)) and os.access(str(value), os.R_OK):  # noqa: PTH113 (any text)
        return f"a file with the digest {digest(Path(str(value)).read_bytes().splitlines())}"
    return f"a value with the digest {digest(value)}" if " " in str(value) else str(value)
