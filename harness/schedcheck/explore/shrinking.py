"""Cuts a finding down while it still shows the same symptom, then counts how often it does.

A race may pass once and still be a good version, or fail once and be a poor one. So a version is
kept only on a second failure, where there is a race to fear; and when the current version is seen
to pass, each later one gets more tries.
"""

import dataclasses
from collections.abc import Callable, Generator
from typing import TypeAlias, TypeVar

from schedcheck.errors import InputError
from schedcheck.explore import edits
from schedcheck.explore.draft import Draft, Line
from schedcheck.explore.found import Found
from schedcheck.report.results import Result

T = TypeVar("T")
Runs: TypeAlias = Generator[Draft, Result, T]
"""Yields each draft that it wants run, and is sent the result."""

REPLAYS = 5
_MOST_TRIES = 3
_RECHECK_AFTER = 6  # versions in a row that did not fail


class Shrinking:
    def __init__(self, found: Found, steps_taken: int, out_of_time: Callable[[], bool]) -> None:
        """Once `out_of_time` returns true, shrinking stops and only the replays are run."""
        self._found, self._steps_taken, self._out_of_time = found, steps_taken, out_of_time
        self._cut_short = found.symptom.check == "expectation"  # it also fails without its setup
        self._tries, self._misses = 1, 0
        self._rejected: set[str] = set()
        self._await_limit = round(found.result.seconds) + 2

    def runs(self) -> Runs[None]:
        found = self._found
        violation = found.violation(found.result)
        assert violation
        for guess in edits.guesses(found.draft, violation.objects, self._steps_taken):
            yield from self._adopts(guess(found.draft))
        while True:
            tries = self._tries
            yield from self._fewer_steps()
            draft = found.draft
            yield from self._simpler_steps()  # after which a step may no longer be needed
            if self._tries == tries and found.draft == draft:
                break
        found.shrunk = not self._cut_short
        found.save()
        yield from self._replay()

    def _replay(self) -> Runs[None]:
        """Runs the final draft several times and counts failures, ignoring inconclusive runs."""
        found = self._found
        for _ in range(REPLAYS):
            result = yield found.draft
            found.replays += result.verdict != "inconclusive"
            if found.violation(result):
                found.failures, found.result = found.failures + 1, result
            found.save()

    def _fewer_steps(self) -> Runs[None]:
        """Removes ever smaller runs of steps, last first, as later steps depend on earlier ones."""
        size = len(self._found.draft.lines) // 8
        while True:
            size, end = max(size, 1), len(self._found.draft.lines)
            while end > 0:
                start = max(0, end - size)
                yield from self._adopts(edits.without(self._found.draft, start, end - start))
                end = min(start, len(self._found.draft.lines))
            if size == 1:
                return
            size //= 2

    def _simpler_steps(self) -> Runs[None]:
        for index in reversed(range(len(self._found.draft.lines))):
            while (yield from self._adopts_a_simpler(index)):
                pass

    def _adopts_a_simpler(self, index: int) -> Runs[bool]:
        for draft in edits.simpler(self._found.draft, index):
            if (yield from self._adopts(draft)):
                return True
        return False

    def _adopts(self, draft: Draft) -> Runs[bool]:
        """Makes the draft the finding's own if it fails in the same way. Returns whether it did."""
        found = self._found
        if self._cut_short or draft == found.draft or not self._is_worth_a_run(draft):
            return False
        if self._out_of_time():
            self._cut_short = True
            return False
        result = yield from self._failure(draft, self._tries)
        if result and (self._tries > 1 or draft.replicas > 1):
            result = yield from self._failure(draft, self._tries + 1)
        if not result:
            self._rejected.add(draft.text())
            yield from self._recheck()
            return False
        found.draft, found.result, self._misses = draft, result, 0
        found.save()
        return True

    def _failure(self, draft: Draft, tries: int) -> Runs[Result | None]:
        for _ in range(tries):
            result = yield self._with_await_limit(draft)
            if result.bad_input:
                break
            if self._found.violation(result):
                return result
        return None

    def _recheck(self) -> Runs[None]:
        """After many versions have passed, tests whether the current one fails only at times."""
        self._misses += 1
        if self._misses == _RECHECK_AFTER and self._tries < _MOST_TRIES:
            self._misses = 0
            if not (yield from self._failure(self._found.draft, self._tries)):
                self._tries += 1
                self._rejected.clear()

    def _is_worth_a_run(self, draft: Draft) -> bool:
        try:
            draft.scenario("version")
        except InputError:
            return False
        return draft.text() not in self._rejected

    def _with_await_limit(self, draft: Draft) -> Draft:
        """Limits each `await` to the length of the failing run, as its event may never come."""
        lines = list(draft.lines)
        for index, line in enumerate(lines):
            if line.word == "await":
                limited = {"event": line.step["await"], "within": self._await_limit}
                lines[index] = Line({"await": limited})
        return dataclasses.replace(draft, lines=lines)
