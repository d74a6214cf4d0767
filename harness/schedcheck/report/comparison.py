"""What changed in verdicts and placements from one run to another."""

import contextlib
import filecmp
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath

from schedcheck.errors import InputError
from schedcheck.history import file
from schedcheck.report import results
from schedcheck.report.placements import placements
from schedcheck.report.results import Result

_SHOWN = 8  # pods of one scenario, or names in one line
_JUDGED = ("pass", "fail")


class Run:
    """A saved run, named by its folder or its results file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = _results_in(path) if path.is_dir() else path
        self.scenarios: dict[str, list[Result]] = defaultdict(list)  # several, with --repeat
        for result in results.read(self._file):
            self.scenarios[result.scenario].append(result)
        if not self.scenarios:
            raise InputError(f"{self._file}: this run has no scenarios")
        self.unfinished = [name for name, runs in self.scenarios.items() if _is_cut_short(runs)]

    def __str__(self) -> str:
        ran = [r for some in self.scenarios.values() for r in some if r.subject]
        what = dict.fromkeys(f"{r.subject} on {r.backend} {r.kubernetes}" for r in ran)
        return f"{self.path} ({', '.join(what)})" if what else str(self.path)

    def placed(self, scenario: str) -> dict[str, set[str]] | None:
        """Each pod's places over the repeats, or None if they are no longer known."""
        places: dict[str, set[str]] = defaultdict(set)
        for result in self.scenarios[scenario]:
            if result.verdict in _JUDGED:
                if (placed := self._placements(result)) is None:
                    return None
                for pod, place in placed.items():
                    places[pod].add(place)
        return places

    def _placements(self, result: Result) -> dict[str, str] | None:
        """A result's placements. Older results have none, so they come from the history.

        The history is looked for beside the results, since the folder may have moved, and then
        where it was written. A folder with other results has been used by another run since.
        """
        if result.placements is not None or not result.history:
            return result.placements
        for path in self._file.parent / PurePath(result.history).name, Path(result.history):
            owner = path.with_name(results.NAME)
            with contextlib.suppress(InputError, OSError):
                if not owner.exists() or filecmp.cmp(owner, self._file, shallow=False):
                    return placements(file.read(path))
        return None


class Comparison:
    def __init__(self, before: Run, after: Run) -> None:
        self._before, self._after = before, after
        self._common = sorted(before.scenarios.keys() & after.scenarios.keys())
        self._changes: dict[str, list[str]] = {"worse": [], "better": [], "other": []}
        self._fails_anew = self._in_doubt = False
        for scenario in sorted(after.scenarios):
            self._compare(scenario, before.scenarios.get(scenario, []), after.scenarios[scenario])
        self._judged = []  # the scenarios that passed or failed in both runs
        for scenario in self._common:
            if all(_verdicts(run.scenarios[scenario]) & {*_JUDGED} for run in (before, after)):
                self._judged.append(scenario)

    @property
    def exit_status(self) -> int:
        """The status, by verdicts alone: a scheduler may break a tie differently each time."""
        if self._fails_anew:
            return 1
        is_cut_short = self._before.unfinished or self._after.unfinished
        return 3 if self._in_doubt or is_cut_short or not self._judged else 0

    def lines(self) -> Iterator[str]:
        yield from (f"A: {self._before}", f"B: {self._after}")
        headings = {"worse": "Worse in B", "better": "Better in B", "other": "Other verdicts"}
        for kind, heading in headings.items():
            yield from _section(heading, self._changes[kind])
        moved, unknown = self._moves()
        yield from _section("Placements", [line for some in moved for line in some])
        yield ""
        for label, run in ("A", self._before), ("B", self._after):
            if only := sorted(run.scenarios.keys() - set(self._common)):
                yield f"only in {label}: {_some(only)}"
            if run.unfinished:
                yield f"{label} was cut short, and did not finish: {_some(run.unfinished)}"
        if unknown:
            yield f"placements not compared, as a history is missing: {_some(unknown)}"
        counts = ", ".join(f"{len(lines)} {kind}" for kind, lines in self._changes.items())
        yield (
            f"{len(self._common)} in both runs. Changed verdicts: {counts}. "
            f"Placements differ in {len(moved)} of {len(self._judged) - len(unknown)}."
        )
        if not self._judged:
            yield "no scenario was judged in both runs"

    def _compare(self, scenario: str, old: Sequence[Result], new: Sequence[Result]) -> None:
        was, now = _broken(old), _broken(new)
        news = []
        for result in new:
            news += [v for v in result.violations if v.check not in {*was, *result.known}]
        doubt = "inconclusive" in _verdicts(new) - _verdicts(old) and bool(old)
        line = f"{scenario}: {_summary(old)} -> {_summary(new)}"
        if news:
            self._fails_anew = True
            self._changes["worse"].append(f"{line}\n    {news[0].check}: {news[0].message}")
        elif _is_cut_short([*old, *new]):
            return  # nothing is known to have changed
        elif doubt:
            self._in_doubt = True
            self._changes["worse"].append(line + _reason(new, "inconclusive"))
        elif _was_dropped(old, new):
            self._in_doubt = True
            self._changes["worse"].append(line + _reason(new, "skipped"))
        elif old and (was != now or _verdicts(old) != _verdicts(new)):
            mended = now < was or (not now and "inconclusive" in _verdicts(old))
            kind = "better" if mended and _verdicts(new) <= {*_JUDGED} else "other"
            self._changes[kind].append(line + _reason(new, "skipped"))

    def _moves(self) -> tuple[list[list[str]], list[str]]:
        """The lines of each scenario whose placements differ, and those that cannot be compared."""
        moved, unknown = [], []
        for scenario in self._judged:
            old, new = self._before.placed(scenario), self._after.placed(scenario)
            if old is None or new is None:
                unknown.append(scenario)
                continue
            pods = [pod for pod in {**old, **new} if old.get(pod) != new.get(pod)]
            lines = [f"  {p}: {_places(old, p)} -> {_places(new, p)}" for p in pods[:_SHOWN]]
            if len(pods) > _SHOWN:
                lines.append(f"  and {len(pods) - _SHOWN} more pods")
            if pods:
                moved.append([scenario, *lines])
        return moved, unknown


def _results_in(folder: Path) -> Path:
    """The folder's results, or the only ones a level or two down, as in an unpacked archive."""
    for depth in range(3):
        files = sorted(folder.glob("*/" * depth + results.NAME))
        if len(files) == 1:
            return files[0]
        if files:
            raise InputError(f"{folder}: it holds several runs; name one: {_some(files)}")
    raise InputError(f"{folder}: it holds no {results.NAME}; name the --out folder of a run")


def _was_dropped(old: Sequence[Result], new: Sequence[Result]) -> bool:
    """Whether a judged scenario is now skipped, and not for another release or backend."""
    judged = [result for result in old if result.verdict in _JUDGED]
    if not judged or _verdicts(new) != {"skipped"}:
        return False
    before, after = judged[0], new[0]
    if after.claims and not set(after.needs) <= set(after.claims.features):
        return True
    return (before.backend, before.kubernetes) == (after.backend, after.kubernetes)


def _is_cut_short(repeats: Sequence[Result]) -> bool:
    return any(result.unfinished for result in repeats)


def _verdicts(repeats: Sequence[Result]) -> set[str]:
    return {result.verdict for result in repeats}


def _broken(repeats: Sequence[Result]) -> set[str]:
    return {check for result in repeats for check in result.failed_checks}


def _summary(repeats: Sequence[Result]) -> str:
    counts = Counter(result.verdict for result in repeats)
    words = [f"{n} {verdict}" if repeats[1:] else verdict for verdict, n in sorted(counts.items())]
    checks = ", ".join(sorted(_broken(repeats)))
    return (", ".join(words) or "not run") + (f" ({checks})" if checks else "")


def _reason(repeats: Sequence[Result], verdict: str) -> str:
    reasons = [reason for r in repeats if r.verdict == verdict for reason in r.reasons]
    return "\n    " + reasons[0].partition("\n")[0] if reasons else ""


def _places(places: dict[str, set[str]], pod: str) -> str:
    return " or ".join(sorted(places.get(pod, ()))) or "none"


def _section(heading: str, lines: Sequence[str]) -> list[str]:
    return ["", f"{heading}:", *(f"  {line}" for line in lines)] if lines else []


def _some(names: Sequence[object]) -> str:
    more = f" and {len(names) - _SHOWN} more" if names[_SHOWN:] else ""
    return ", ".join(map(str, names[:_SHOWN])) + more
