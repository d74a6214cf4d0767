"""Known failures, so that a run fails only on news. A stored format: add keys, remove none."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from msgspec import Meta, to_builtins
from msgspec.structs import replace

from schedcheck.checks.findings import Finding
from schedcheck.documents import Where, Words, convert, read_one, read_text, shipped
from schedcheck.report.results import FOUND, Result

FORMAT = 1
_STOCK = Path("kube-scheduler")
_STOCK_SEEN_ON = ("kube-scheduler@1.34.3", "1.34.3")  # a subject, and its cluster

_Release = Annotated[str, Meta(pattern=r"^1(\.[0-9]{1,4}){1,2}$")]


class Entry(Words, frozen=True, kw_only=True, omit_defaults=True):
    scenario: str  # an id; with no [parameters], every variant
    check: str
    rules: list[str] = []  # as in `Finding.rules`; if there are none, all of the check's
    reason: Annotated[str, Meta(min_length=1)]
    flaky: bool = False  # a strict one must fail every time
    since: _Release | None = None  # the first and the last release that it holds for
    until: _Release | None = None
    faults: list[str] | None = None  # the scenario's, by which `explore` knows the bug elsewhere
    needs: list[str] = []  # likewise, its features

    def __post_init__(self) -> None:
        if self.since and not self._holds_for(self.since):
            raise ValueError(f"since {self.since} comes after until {self.until}")

    def covers(self, result: Result) -> bool:
        """Whether the entry is about this run."""
        named = self.scenario in (result.scenario, result.scenario.partition("[")[0])
        if result.theme == FOUND and self.faults not in (None, result.faults):
            return False  # another search gave this name to another scenario
        return named and self.holds_for_release_of(result)

    def holds_for_release_of(self, result: Result) -> bool:
        """The release is kube-scheduler's own, or else the cluster's."""
        own = re.fullmatch(r"kube-scheduler@(v?[0-9].*)", result.subject)
        return self._holds_for(own[1] if own else result.kubernetes)

    def failed_in(self, result: Result) -> bool:
        if self.check not in result.failed_checks:
            return False
        return not self.rules or not result.broken_rules(self.check).isdisjoint(self.rules)

    def _holds_for(self, release: str) -> bool:
        version, since, until = _numbers(release), _numbers(self.since), _numbers(self.until)
        return not version or (since <= version and version[: len(until)] <= until)


def _numbers(release: str | None) -> list[int]:
    return [int(number) for number in re.findall("[0-9]+", release or "")[:3]]


class _File(Words, frozen=True, kw_only=True):
    format: int = FORMAT
    includes: list[Literal["kube-scheduler"]] = []  # for a subject that is built on it
    known: list[Entry] | None = None

    @property
    def entries(self) -> list[Entry]:
        return self.known or []

    @property
    def included(self) -> list[Entry]:
        """The entries that it includes. Its subject may pass them."""
        return _flaky(_of_stock()) if self.includes else []


class Known:
    def __init__(self, entries: Sequence[Entry], of_stock: Sequence[Entry] = ()) -> None:
        """`of_stock` are kube-scheduler's, which must fail only where they were seen to."""
        self.entries = [*entries, *of_stock]
        self._own, self._of_stock = entries, of_stock

    @classmethod
    def read(cls, *paths: Path, own_build: bool = False) -> Self:
        """`own_build`: the subject may go by kube-scheduler's name, and yet differ from it."""
        entries = []
        for path in paths:
            if path != _STOCK:
                file = _read(path)
                entries += file.entries + file.included
        if _STOCK not in paths:
            return cls(entries)
        return cls(entries, _flaky(_of_stock()) if own_build else _of_stock())

    def with_shipped(self, path: Path | None) -> Self:
        """Adds the file that comes with a subject's description. Another build may pass those."""
        if path is None:
            return self
        file = _read(path)
        return type(self)([*self._own, *_flaky(file.entries), *file.included], self._of_stock)

    def compare(self, result: Result) -> Result:
        """Marks the violations that are known, beside any that the result has marked already."""
        entries = [entry for entry in self.entries if entry.covers(result)]
        known, known_rules = dict(result.known), dict(result.known_rules)
        for check in sorted(result.failed_checks - known.keys()):
            broken = result.broken_rules(check)
            matching = [
                entry for entry in entries if entry.failed_in(result) and entry.check == check
            ]
            covered = set(known_rules.pop(check, ()))
            for entry in matching:
                covered.update(entry.rules or broken)
            if matching and broken <= covered:
                known[check] = " ".join(dict.fromkeys(entry.reason for entry in matching))
            elif covered:
                known_rules[check] = sorted(covered & broken)
        fixed = list(dict.fromkeys([*result.fixed, *self._fixed(result)]))
        result = replace(result, known=known, known_rules=known_rules, fixed=fixed)
        if known and result.reasons and not result.is_news:  # news may have gone unseen
            return replace(result, verdict="inconclusive")
        return result

    def _fixed(self, result: Result) -> Iterator[str]:
        is_as_seen = (result.subject, result.kubernetes) == _STOCK_SEEN_ON
        for entry in self.entries if is_as_seen else self._own:
            must_fail = not entry.flaky and entry.covers(result) and _ran_whole(result)
            if must_fail and not entry.failed_in(result):
                yield entry.check


def _read(path: Path) -> _File:
    document, where = read_one(path)
    stated = document.get("format") if isinstance(document, dict) else None
    if isinstance(stated, int) and stated > FORMAT:
        raise (where / "format").error(f"upgrade schedcheck to read format {stated}")
    return convert(document, _File, where)


def _of_stock() -> list[Entry]:
    return _read(shipped.folder("suites") / "kube-scheduler.known.yaml").entries


def _flaky(entries: Sequence[Entry]) -> list[Entry]:
    return [replace(entry, flaky=True) for entry in entries]


def update(path: Path, results: Sequence[Result], others: Sequence[Entry] = ()) -> list[str]:
    """Makes the file true of these results, and says what changed. Reasons and comments stay.

    What it includes, or the `others` cover, is not added.
    """
    from ruamel.yaml import YAML

    yaml = YAML()
    yaml.width, yaml.preserve_quotes = 4096, True
    yaml.indent(sequence=4, offset=2)
    file = _read(path) if path.exists() else _File()
    document: Any = yaml.load(read_text(path)) if path.exists() else {"format": FORMAT}
    written = document["known"] = document.get("known") or []
    changes = []
    for index, entry in reversed(list(enumerate(file.entries))):
        runs = [r for r in results if entry.covers(r) and _ran_whole(r)]
        failing = sum(map(entry.failed_in, runs))
        if not entry.flaky and failing < len(runs):
            changes.append(f"{'flaky' if failing else 'removed'}: {entry.scenario} {entry.check}")
            if failing:
                written[index]["flaky"] = True
            else:
                del written[index]
    for entry in _new_entries(Known([*file.entries, *file.included, *others]), results):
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
        unmarked = replace(result, known={}, known_rules={})
        by_scenario[result.scenario].append(known.compare(unmarked))
    for _, runs in sorted(by_scenario.items()):
        by_check: dict[str, list[Finding]] = defaultdict(list)
        for result in runs:
            for violation in result.new_violations:
                by_check[violation.check].append(violation)
        for violations in by_check.values():
            yield _entry_for(violations, runs)


def _entry_for(violations: Sequence[Finding], runs: Sequence[Result]) -> Entry:
    """The entry for one check's violations in the runs of one scenario."""
    entry = Entry(
        scenario=runs[0].scenario,
        check=violations[0].check,
        rules=sorted({rule for violation in violations for rule in violation.rules}),
        reason=violations[0].message,
    )
    if not runs[0].shipped:  # `explore` can look up only the catalogue's scenarios
        entry = replace(entry, faults=runs[0].faults, needs=runs[0].needs)
    return replace(entry, flaky=any(not entry.failed_in(run) for run in runs if _ran_whole(run)))


def _ran_whole(result: Result) -> bool:
    return result.verdict in ("pass", "fail") and not result.reasons
