"""results.json. This is a stored format: add fields with defaults, remove none."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal, TypeAlias

import msgspec

from schedcheck.checks.findings import Finding

FORMAT = 1

Verdict: TypeAlias = Literal["pass", "fail", "inconclusive", "skipped"]


class Result(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    backend: str
    verdict: Verdict
    seconds: float = 0.0
    history: str | None = None  # an absolute path; None if nothing ran
    violations: list[Finding] = []
    notes: list[Finding] = []
    reasons: list[str] = []  # why it is inconclusive, or was skipped
    about: str = ""
    file: str = ""
    subject: str = ""
    kubernetes: str = ""
    bad_input: bool = False  # a step could not be carried out as written


class Results(msgspec.Struct, frozen=True, kw_only=True):
    format: int
    scenarios: list[Result]


def write(results: Iterable[Result], path: Path) -> None:
    """Replaces the file in one move, so that a killed run leaves a whole one."""
    text = msgspec.json.encode(Results(format=FORMAT, scenarios=list(results)))
    draft = path.with_suffix(".new")
    draft.write_bytes(msgspec.json.format(text) + b"\n")
    draft.replace(path)


def exit_status(results: Iterable[Result]) -> int:
    results = list(results)
    verdicts = {result.verdict for result in results}
    if any(result.bad_input for result in results):
        return 2
    return 1 if "fail" in verdicts else 3 if "inconclusive" in verdicts else 0
