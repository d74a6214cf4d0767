"""Finds what a language's runtime prints when a program crashes, in the program's output."""

import re
from collections import deque
from typing import NamedTuple

_LINES = 25  # kept on the side of the headline that has the frames
_CONTEXT = 5  # kept on its other side
_LINE_LENGTH = 500
_HEADLINE_LENGTH = 300
_FRAMES = 3

_LOG_ENTRY = re.compile(r"\W?(\d{4}[-/]\d\d[-/]\d\d|\d\d:\d\d:\d\d|[IWE]\d{4} |(INFO|WARN|DEBUG))")
_STACK_LINE = re.compile(r"\s|$|goroutine |created by |\S+\(.*\)$|\w{2,6} +0x|\.\.\.|Caused by")
_LIBRARY = re.compile(
    r"^(internal/)?runtime[./]|^panic |k8s\.io/klog|/util/runtime\.|^go\.uber\.org/zap"
    r"|/rustc/|/lib/python3|-packages/|<frozen |\bnode:|^java\.base/"
)


class _Format(NamedTuple):
    headline: re.Pattern[str]  # the start of the line that says what went wrong
    frame: re.Pattern[str]  # with the groups `function` and `place`
    always_fatal: bool = False  # else the program may have gone on, as after a logged exception


_GO = _Format(
    re.compile(
        r"panic: |fatal error: |SIG[A-Z]+: |F\d{4} \d\d:\d\d:\d\d"
        r'|\S+\t(FATAL|fatal)\t|.{0,60}\blevel"?[=:]"?fatal\b'
    ),
    re.compile(r"^(?P<function>\S+?)(\([^()]*\))?\n\t(?P<place>\S+:\d+)", re.MULTILINE),
    always_fatal=True,
)
_RUST = _Format(
    re.compile(r"thread '.*' (\(\d+\) )?(panicked at |has overflowed its stack)"),
    re.compile(r"^ +\d+: (?P<function>.+)\n +at (?P<place>.+)", re.MULTILINE),
)
_JAVA_OR_NODE = _Format(
    re.compile(r'Exception in thread "|\w*Error( \[\w+\])?: '),
    re.compile(r"^\s+at (?P<function>[^(\n]+?) ?\((?P<place>.+)\)", re.MULTILINE),
)
_PYTHON = _Format(
    re.compile(r"( +\| )?[A-Za-z_][\w.<>]*(: |:?$)"),
    re.compile(r'^[ |]+File (?P<place>".+", line \d+)(, in (?P<function>.+))?', re.MULTILINE),
)


class Crash(NamedTuple):
    headline: str
    details: list[str]  # the innermost frames of the program's own code, and its last words


class CrashReport:
    """Follows a program's output, and holds the report of the crash that it ends with, if any.

    The end of the output does not do: Go may print megabytes of other goroutines after a panic.
    """

    def __init__(self) -> None:
        self._recent: deque[str] = deque(maxlen=_LINES)
        self._in_traceback = False
        self._own_frames: deque[str] = deque(maxlen=_FRAMES)  # of that traceback
        self._format: _Format | None = None
        self._before: list[str] = []
        self._report: list[str] = []  # from the headline on
        self._left_out = 0
        self._other_lines = 0  # those since the headline that are no part of a stack

    def feed(self, output: bytes) -> None:
        """Takes the next line."""
        line = output[:_LINE_LENGTH].decode(errors="replace").rstrip()
        if begun := self._format_begun_by(line):
            recent = list(self._recent)
            self._before = recent[-_CONTEXT:]
            if begun is _PYTHON:
                self._before = [frame for frame in self._own_frames if frame not in recent] + recent
            self._format, self._report = begun, [line]
            self._left_out = self._other_lines = 0
        elif self._format and self._has_gone_on(self._format, line):
            self._format = None
        elif self._format and (self._left_out or self._is_whole(line)):
            self._left_out += 1
        elif self._format:
            self._report.append(line)
        self._recent.append(line)

    def excerpt(self) -> str:
        """The report with a few lines before it, or "" if the output does not end with one."""
        if not self._format:
            return ""
        rest = [f"[{self._left_out} more lines]"] if self._left_out else []
        return "\n".join([*self._before, *self._report, *rest])

    def crash(self) -> Crash | None:
        if not self._format:
            return None
        headline, *after = self._report
        if self._format is _RUST and headline.endswith(":") and after:
            headline += f" {after[0]}"
        if self._format is _PYTHON:
            details = _frames(_PYTHON, self._before)[::-1][:_FRAMES]
            details += [line for line in after if line.strip(" +-")][-1:]
        else:
            details = _frames(self._format, after)[:_FRAMES]
        return Crash(headline.lstrip(" |")[:_HEADLINE_LENGTH], details)

    def _format_begun_by(self, line: str) -> _Format | None:
        if _PYTHON.frame.match(line):
            if not self._in_traceback:
                self._own_frames.clear()
            self._in_traceback = True
            if not _LIBRARY.search(line):
                self._own_frames.append(line)
        elif self._in_traceback and _PYTHON.headline.match(line):
            self._in_traceback = False
            return _PYTHON
        for candidate in (_GO,) if self._format is _GO else (_GO, _RUST, _JAVA_OR_NODE):
            if candidate.headline.match(line):
                return candidate
        return None

    def _has_gone_on(self, current: _Format, line: str) -> bool:
        """Whether the line shows that the program survived what it reported."""
        if _STACK_LINE.match(line):
            return False
        self._other_lines += 1
        if current.always_fatal:  # other threads may log a little before the process ends
            return self._other_lines > 2 * _LINES
        return self._other_lines > _LINES or bool(_LOG_ENTRY.match(line))

    def _is_whole(self, next_line: str) -> bool:
        """Whether the report is long enough, or the next line begins a second goroutine."""
        if next_line.startswith("goroutine "):
            return any(line.startswith("goroutine ") for line in self._report)
        return len(self._report) >= _LINES


def summary(output: str) -> Crash:
    """Why a program ended, from the end of its output: its crash report, or else its last line."""
    lines = output.strip("\n").splitlines()
    report = CrashReport()
    for line in lines:
        report.feed(line.encode(errors="replace"))
    return report.crash() or Crash("".join(lines[-1:]).strip()[:_HEADLINE_LENGTH], [])


def _frames(language: _Format, lines: list[str]) -> list[str]:
    """The frames in their printed order, less those of libraries if there are others."""
    frames: list[str] = []
    for match in language.frame.finditer("\n".join(lines)):
        if language is _GO and match["function"] == "panic":
            frames.clear()  # those above it only passed the panic on
        frames.append(f"{match['function'] or ''} at {match['place']}".lstrip())
    return [frame for frame in frames if not _LIBRARY.search(frame)] or frames
