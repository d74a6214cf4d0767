"""Scenarios in, results out: the whole flow, for one subject and one process's clusters."""

import dataclasses
import re
import shutil
import time
from collections.abc import Collection, Sequence
from pathlib import Path

from msgspec.structs import replace

from schedcheck.checks import Finding
from schedcheck.clusters.binaries import Unavailable
from schedcheck.clusters.cache import numbers
from schedcheck.clusters.settings import DEFAULTS, Refused
from schedcheck.errors import HarnessError, InputError, cause
from schedcheck.history.file import read
from schedcheck.history.records import Record, Trouble
from schedcheck.options import Options
from schedcheck.processes.output_lock import claim
from schedcheck.report import page, results
from schedcheck.report.known import Known
from schedcheck.report.placements import placements
from schedcheck.report.results import Claims, Result
from schedcheck.runner.context import log_path
from schedcheck.runner.play import play
from schedcheck.scenario import needs
from schedcheck.scenario.faults import REPLICAS, FaultStep
from schedcheck.scenario.model import Scenario, Stop
from schedcheck.session import smoke_test, user_checks
from schedcheck.session.backends import Backends
from schedcheck.session.suiting import unsuited
from schedcheck.subjects.builtin import with_gates
from schedcheck.subjects.choice import choose
from schedcheck.subjects.subject import Subject


class Session:
    """Runs scenarios. Construction and `prepare` refuse bad options, and start no cluster."""

    def __init__(self, options: Options) -> None:
        self.out = options.out.absolute()
        self.subject_for = choose(
            options.scheduler,
            name=options.scheduler_name,
            rbac=options.rbac,
            own_binaries=options.binaries,
        )
        self.backends = Backends(options)
        self._known = Known.read(options.known)
        self._checks = user_checks.read(options.checks)
        self._watched: dict[str, set[str]] = {}  # by backend, once the first pod was tried
        self._dead_ends: dict[str, str] = {}  # by backend: why nothing more is run there

    def prepare(self, scenarios: Collection[Scenario]) -> None:
        claim(self.out)
        self.backends.prepare(scenarios)

    def remove_earlier_results(self) -> None:
        """Deletes an earlier run's results and report, which must not pass for this run's."""
        for name in (results.NAME, page.NAME):
            (self.out / name).unlink(missing_ok=True)

    def run(self, scenario: Scenario, checks: Sequence[user_checks.Check] = ()) -> Result:
        """The scenario's result; or, if the first plain pod fails before it, that one's."""
        choice = self.backends.choose(scenario)
        result = _not_run(scenario, choice.backend)
        if reason := choice.skip or self._dead_ends.get(choice.backend):
            return replace(result, reasons=[reason])
        try:
            return self._attempt(scenario, result, [*self._checks, *checks])
        except (HarnessError, InputError, OSError) as error:
            self._dead_ends[choice.backend] = f"not run: see {scenario.id}, which could not be run"
            bad_input = isinstance(error, InputError)
            return replace(
                result, verdict="inconclusive", reasons=[cause(error)], bad_input=bad_input
            )

    def subject(self, backend: str) -> Subject:
        return self.subject_for(self.backends.version(backend))

    def can_run_side_by_side(self) -> bool:
        """Not with an extender at an address that runs would share, nor if that cannot be told."""
        try:
            if not (version := self.backends.version_for_workers()):
                return False
            return not any(extender.address for extender in self.subject_for(version).extenders)
        except Unavailable:
            return False

    def is_stuck(self, backend: str) -> bool:
        """Whether the subject or the cluster could not start, so that nothing more will run."""
        return backend in self._dead_ends

    def close(self) -> None:
        self.backends.close()

    def _attempt(
        self, scenario: Scenario, result: Result, checks: Sequence[user_checks.Check]
    ) -> Result:
        version, subject = self.backends.version(result.backend), self.subject(result.backend)
        result = replace(result, subject=subject.title, kubernetes=version, claims=_claims(subject))
        unmet = _unmet(scenario, subject, version)
        if reason := unmet or unsuited(scenario, subject, result.backend):
            return replace(result, reasons=[reason])
        if result.backend not in self._watched and (
            failed := self._try_first_pod(subject, result.backend, version)
        ):
            return failed
        if reason := smoke_test.unwatched(scenario, self._watched[result.backend]):
            return replace(result, reasons=[reason])
        judged = self._judged_as_it_grows if scenario.later else self._judged
        return self._known.compare(judged(scenario, subject, result, checks))

    def _judged_as_it_grows(
        self,
        scenario: Scenario,
        subject: Subject,
        result: Result,
        checks: Sequence[user_checks.Check],
    ) -> Result:
        """Skips it at the first step that it would have been skipped for, unless it has failed."""
        later, backend, skip = scenario.later, result.backend, None

        def vetted(client: object) -> Scenario | Stop | None:
            nonlocal scenario, skip
            assert later
            if isinstance(more := later(client), Scenario):
                scenario = more
                if reason := (
                    _unmet(more, subject, self.backends.version(backend))
                    or unsuited(more, subject, backend)
                    or smoke_test.unwatched(more, self._watched[backend])
                    or self.backends.why_not_on(backend, more)
                ):
                    more = Stop("skipped", reason)
            if isinstance(more, Stop) and more.verdict == "skipped":
                skip = more.reason
            return more

        judged = self._judged(dataclasses.replace(scenario, later=vetted), subject, result, checks)
        whole = _not_run(scenario, backend)
        judged = replace(judged, needs=whole.needs, faults=whole.faults, steps=whole.steps)
        if skip and not judged.violations:
            return replace(judged, verdict="skipped", reasons=[skip], fault_missed=False)
        return judged

    def _try_first_pod(self, subject: Subject, backend: str, version: str) -> Result | None:
        """Its result if the pod was not bound. Otherwise it leaves no file."""
        first = smoke_test.FIRST_POD
        name = "-".join(filter(None, [first.id, backend, self.backends.worker]))
        blank = replace(_not_run(first, backend), subject=subject.title, kubernetes=version)
        tried = self._judged(first, subject, replace(blank, id=name), ())
        records = read(history := self._history(name))
        self._watched[backend] = smoke_test.watched(records)
        if not smoke_test.pod_was_bound(records):
            self._dead_ends[backend] = smoke_test.NOT_RUN
            tried = replace(tried, id=first.id, is_first_pod=True)
            return _with_likely_cause(tried, records, subject)
        for path in (history, *map(Path, tried.logs)):
            path.unlink()
        shutil.rmtree(history.with_suffix(".cluster"), ignore_errors=True)
        return None

    def _judged(
        self,
        scenario: Scenario,
        subject: Subject,
        result: Result,
        checks: Sequence[user_checks.Check],
    ) -> Result:
        """Plays a scenario and judges it. The files take `result`'s id."""
        history = self._history(result.id)
        began = time.monotonic()
        try:
            cluster = self.backends.fresh(result.backend, scenario.settings)
            subject = with_gates(subject, cluster.settings.feature_gates)
        except Refused as error:
            if not (scenario.where and scenario.settings != DEFAULTS):
                raise
            reasons = [str(scenario.where.error(str(error)))]
            return replace(result, verdict="inconclusive", reasons=reasons, bad_input=True)
        result = replace(result, history=str(history))
        try:
            play(scenario, cluster, subject, history)
        except InputError as error:
            # It may be the subject's doing, as when it has evicted a pod that a step names.
            judged = result.with_judgement(user_checks.judge_with(checks, read(history)))
            return replace(judged, reasons=[str(error)], bad_input=True)
        records = read(history)
        result = result.with_judgement(user_checks.judge_with(checks, records))
        troubles = [record for record in records if isinstance(record, Trouble)]
        if (
            _only_ruled_out(troubles)
            and not result.violations
            and scenario is not smoke_test.FIRST_POD
        ):
            result = replace(
                result, verdict="skipped", reasons=[t.reason for t in troubles if t.ruled_out]
            )
        elif result.verdict != "pass":
            try:
                cluster.save_logs(folder := history.with_suffix(".cluster"))
            except OSError as error:  # the verdict stands without them, and needs their room
                shutil.rmtree(folder, ignore_errors=True)
                result.notes.append(Finding("harness", f"cannot write {folder}: {error.strerror}"))
        return replace(
            result,
            seconds=round(time.monotonic() - began, 2),
            placements=placements(records),
            logs=[
                str(log)
                for program in subject.programs
                for r in program.replicas(REPLICAS[: scenario.replicas])
                if (log := log_path(history, r)).exists()
            ],
        )

    def _history(self, scenario_id: str) -> Path:
        return self.out / f"{file_name(scenario_id)}.jsonl"


def file_name(scenario_id: str) -> str:
    return re.sub(r"[^\w.-]+", "-", scenario_id).strip("-.")[:180] or "scenario"


def _not_run(scenario: Scenario, backend: str) -> Result:
    return Result(
        id=scenario.id,
        about=scenario.about,
        backend=backend,
        verdict="skipped",
        needs=sorted(needs.features(scenario)),
        faults=sorted({fault.kind for fault in scenario.actions(FaultStep)}),
        steps=len(scenario.steps),
    )


def _only_ruled_out(troubles: Sequence[Trouble]) -> bool:
    """Whether the steps ended for the subject's policy, and nothing else went wrong."""
    others = [each for each in troubles if not (each.early or each.starved)]
    return bool(others) and all(each.ruled_out for each in others)


def _claims(subject: Subject) -> Claims | None:
    if subject.described_by is None:
        return None
    claims = Claims(features=sorted(subject.features), name=subject.scheduler_name)
    return replace(claims, **{str(subject.described_by): subject.title})


def _with_likely_cause(result: Result, history: Sequence[Record], subject: Subject) -> Result:
    why = smoke_test.likely_cause(history, subject.scheduler_name, subject.not_run)
    if result.failed_checks - {"progress", "expectation"} or not (why and result.violations):
        return result
    log = Path(result.logs[0]).read_text(errors="replace").splitlines()[-15:] if result.logs else []
    advice = "\n".join([f"Likely cause: {why}.", *(["Its output ends:"] * bool(log)), *log])
    first, *others = result.violations
    return replace(result, violations=[dataclasses.replace(first, advice=advice[:4000]), *others])


def _unmet(scenario: Scenario, subject: Subject, version: str) -> str | None:
    if missing := needs.features(scenario) - subject.features:
        return f"the subject does not claim {', '.join(sorted(missing))}"
    if subject.namespaces and (others := needs.pod_namespaces(scenario) - subject.namespaces):
        return f"the subject does not look in the namespace {min(others)}"
    return needs.unmet_version(scenario, numbers(version))
