"""Known failures, so that a run fails only on news. A stored format: add keys, remove none."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from msgspec import Meta, to_builtins
from msgspec.structs import replace

from schedcheck.documents import Where, Words, convert, read_one, read_text, shipped
from schedcheck.report.results import Result

FORMAT = 1
_SHIPPED = Path("kube-scheduler")

_Release = Annotated[str, Meta(pattern=r"^1(\.[0-9]{1,4}){1,2}$")]


class Entry(Words, frozen=True, kw_only=True, omit_defaults=True):
    scenario: str  # an id; with no [parameters], every variant
    check: str
    reason: Annotated[str, Meta(min_length=1)]
    flaky: bool = False  # a strict one must fail every time
    since: _Release | None = None  # the first and the last release that it holds for
    until: _Release | None = None

    def __post_init__(self) -> None:
        if self.since and not self._holds_for(self.since):
            raise ValueError(f"since {self.since} comes after until {self.until}")

    def covers(self, result: Result) -> bool:
        """Whether it is about this run. The release is kube-scheduler's own, or the cluster's."""
        own = re.fullmatch(r"kube-scheduler@(v?[0-9].*)", result.subject)
        named = self.scenario in (result.scenario, result.scenario.partition("[")[0])
        return named and self._holds_for(own[1] if own else result.kubernetes)

    def _holds_for(self, release: str) -> bool:
        version, since, until = _numbers(release), _numbers(self.since), _numbers(self.until)
        return not version or (since <= version and version[: len(until)] <= until)


def _numbers(release: str | None) -> list[int]:
    return [int(number) for number in re.findall("[0-9]+", release or "")[:3]]


class _File(Words, frozen=True, kw_only=True):
    format: int = FORMAT
    known: list[Entry] | None = None


class Known:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = entries

    @classmethod
    def read(cls, path: Path | None) -> Self:
        if path is None:
            return cls([])
        if path == _SHIPPED:
            path = shipped.folder("suites") / "kube-scheduler.known.yaml"
        document, where = read_one(path)
        stated = document.get("format") if isinstance(document, dict) else None
        if isinstance(stated, int) and stated > FORMAT:
            raise (where / "format").error(f"upgrade schedcheck to read format {stated}")
        return cls(convert(document, _File, where).known or [])

    def compare(self, result: Result) -> Result:
        entries = [entry for entry in self.entries if entry.covers(result)]
        failed = result.failed_checks
        known = {entry.check: entry.reason for entry in entries if entry.check in failed}
        fixed = [entry.check for entry in entries if not entry.flaky and entry.check not in failed]
        result = replace(result, known=known, fixed=fixed if _ran_whole(result) else [])
        if known and result.reasons and not result.is_news:  # news may have gone unseen
            return replace(result, verdict="inconclusive")
        return result


def update(path: Path, results: Sequence[Result]) -> list[str]:
    """Makes the file true of these results, and says what changed. Reasons and comments stay."""
    from ruamel.yaml import YAML

    yaml = YAML()
    yaml.width, yaml.preserve_quotes = 4096, True
    yaml.indent(sequence=4, offset=2)
    entries = Known.read(path.absolute()).entries if path.exists() else []
    document: Any = yaml.load(read_text(path)) if path.exists() else {"format": FORMAT}
    written = document["known"] = document.get("known") or []
    changes = []
    for index, entry in reversed(list(enumerate(entries))):
        runs = [r for r in results if entry.covers(r) and _ran_whole(r)]
        failing = sum(entry.check in result.failed_checks for result in runs)
        if not entry.flaky and failing < len(runs):
            changes.append(f"{'flaky' if failing else 'removed'}: {entry.scenario} {entry.check}")
            if failing:
                written[index]["flaky"] = True
            else:
                del written[index]
    for entry in _new_entries(Known(entries), results):
        written.append(to_builtins(entry))
        changes.append(f"added: {entry.scenario} {entry.check}")
    yaml.dump(document, text := io.BytesIO())
    try:
        path.write_bytes(text.getvalue())
    except OSError as error:
        raise Where(path).error(f"cannot be written: {error.strerror}") from None
    return changes


def _new_entries(known: Known, results: Sequence[Result]) -> Iterator[Entry]:
    by_scenario: dict[str, list[Result]] = defaultdict(list)
    for result in results:
        by_scenario[result.scenario].append(known.compare(result))
    for scenario, runs in sorted(by_scenario.items()):
        reasons: dict[str, str] = {}
        for result in runs:
            for violation in result.violations:
                if violation.check not in result.known:
                    reasons.setdefault(violation.check, violation.message)
        for check, reason in reasons.items():
            flaky = any(check not in run.failed_checks for run in runs if _ran_whole(run))
            yield Entry(scenario=scenario, check=check, reason=reason, flaky=flaky)


def _ran_whole(result: Result) -> bool:
    return result.verdict in ("pass", "fail") and not result.reasons
