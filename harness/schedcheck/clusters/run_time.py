"""How long a pod's containers run, for a simulated node that cannot run them.

An annotation says so. Without one, a script is read if it only sleeps, prints and exits.
"""

import posixpath
import re
import shlex
from typing import NamedTuple

from schedcheck.objects import Obj
from schedcheck.objects.meta import annotations

RUNS_FOR = "schedcheck/runs-for"
"""The seconds after its start at which a pod succeeds. With any other text, it never does."""

_SHELLS = ("sh", "bash", "ash", "dash")
_INSTANT = ("echo", "printf", "date", "hostname", "true", ":")
_DURATION = re.compile(r"([0-9]{1,9}(?:\.[0-9]+)?)([smhd]?)")
_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


class Ending(NamedTuple):
    seconds: float
    code: int = 0


def ending(pod: Obj) -> Ending | None:
    """When and how a pod ends by itself. None if it does not, or if that is not known."""
    spec = pod["spec"]
    policy = spec.get("restartPolicy", "Always")
    if policy == "Always":
        return None
    if RUNS_FOR in annotations(pod):
        seconds = duration(annotations(pod)[RUNS_FOR])
        return None if seconds is None else Ending(seconds)
    endings = []
    for container in spec["containers"]:
        if (own := _of_container(container)) is None:
            return None
        endings.append(own)
    code = max(own.code for own in endings)
    if code and policy == "OnFailure":
        return None
    return Ending(max(own.seconds for own in endings), code)


def duration(text: object) -> float | None:
    """The seconds that `sleep` would take this for."""
    match = _DURATION.fullmatch(str(text))
    return float(match[1]) * _UNITS[match[2]] if match else None


def _of_container(container: Obj) -> Ending | None:
    match [*container.get("command", ()), *container.get("args", ())]:
        case [shell, "-c" | "-ec" | "-ce", script] if posixpath.basename(shell) in _SHELLS:
            return _of_script(script)
        case words:
            return _of_command(words)


def _of_script(script: str) -> Ending | None:
    """Reads commands that are joined by `;`, `&&` or line ends, of which only the last may fail."""
    lexer = shlex.shlex(script, posix=True, punctuation_chars=";&|()\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t", True, ""
    commands: list[list[str]] = [[]]
    try:
        for word in lexer:
            if word.strip(";&|()\n"):
                commands[-1].append(word)
            elif word.strip("\n") in ("", ";", "&&"):
                commands.append([])
            else:
                return None
    except ValueError:
        return None
    total = Ending(0)
    for words in filter(None, commands):
        if total.code or (own := _of_command(words)) is None:
            return None
        total = Ending(total.seconds + own.seconds, own.code)
        if words[0] == "exit":
            break
    return total


def _of_command(words: list[str]) -> Ending | None:
    match [*map(posixpath.basename, words[:1]), *words[1:]]:
        case ["sleep", text] if (seconds := duration(text)) is not None:
            return Ending(seconds)
        case ["exit", code] if re.fullmatch("[0-9]{1,3}", code):
            return Ending(0, int(code))
        case ["false"]:
            return Ending(0, 1)
        case [program, *_] if program in _INSTANT:
            return Ending(0)
    return None
