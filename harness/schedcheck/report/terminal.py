"""A result as text, with enough in it to fix the bug without running anything again."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from schedcheck.checks.findings import Finding
from schedcheck.report.results import Result

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def describe(result: Result, *, logs: Iterable[Path] = (), again: str = "") -> str:
    lines = [line for finding in result.violations for line in _finding("FAIL", finding)]
    if result.bad_input:
        lines += result.reasons
    elif result.verdict == "inconclusive":
        lines += [f"INCONCLUSIVE: {_hanging(reason)}" for reason in result.reasons]
    lines += notes(result)
    pointers = {
        "history": short(Path(result.history)) if result.history else "",
        "log": ", ".join(map(short, logs)),
        "again": again,
    }
    lines += [f"  {name + ':':<9} {value}" for name, value in pointers.items() if value]
    return _printable("\n".join(lines))


def notes(result: Result) -> list[str]:
    return [_printable(f"  note {note.check}: {note.message}") for note in result.notes]


def tally(results: Iterable[Result]) -> str:
    counts = Counter(result.verdict for result in results)
    return ", ".join(f"{counts[v]} {v}" for v in ("pass", "fail", "inconclusive", "skipped"))


def _finding(heading: str, finding: Finding) -> Iterator[str]:
    yield f"{heading} {finding.check}: {finding.message}"
    for line in finding.evidence:
        yield f"  {line.t:5.2f}s  {line.actor:<10} {line.text}"
    if finding.advice:
        yield textwrap.indent(finding.advice.rstrip(), "    ")


def _hanging(text: str) -> str:
    return text.replace("\n", "\n    ")


def short(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _printable(text: str) -> str:
    """A subject's log must not drive the reader's terminal."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)
