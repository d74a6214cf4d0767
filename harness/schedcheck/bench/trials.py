"""Runs a workload's trials, each from set-up to verdict."""

import contextlib
import gc
import re
from collections.abc import Iterator
from pathlib import Path

from schedcheck.bench import audit
from schedcheck.bench.cluster import BenchCluster, for_subject
from schedcheck.bench.methods import METHODS, Figures, TrialContext
from schedcheck.bench.replicas import Replicas, Unfinished
from schedcheck.bench.results import BASELINES, Trial, Verdict
from schedcheck.bench.subjects import BenchSubject, BenchSubjects
from schedcheck.objects import Obj
from schedcheck.objects.kinds import DEVICE_RESOURCES
from schedcheck.processes.waiting import eventually


def interleaved(
    cluster: BenchCluster, subjects: BenchSubjects, rounds: int, logs: Path
) -> Iterator[Trial]:
    """Runs the rounds, each starting with another subject. One that gets no figures drops out."""
    running = list(enumerate(subjects.for_workload(cluster.workload)))
    for number in range(1, rounds + 1):
        first = (number - 1) % max(1, len(running))
        for place, entry in running[first:] + running[:first]:
            label = re.sub(r"\W+", "-", entry.title, flags=re.ASCII)[-40:].strip("-")
            log = logs / f"{cluster.workload.name}.{number}.{place + 1}-{label}"
            verdict, reason, figures = _outcome(cluster, entry, log)
            if verdict != "measured" or entry.once:
                running.remove((place, entry))
            yield Trial(
                subject=entry.title,
                round=number,
                verdict=verdict,
                reason=reason,
                against=entry.against,
                figures={name: round(value, 6) for name, value in figures.items()},
            )


def _outcome(cluster: BenchCluster, entry: BenchSubject, log: Path) -> tuple[Verdict, str, Figures]:
    workload, subject = cluster.workload, entry.subject
    if workload.needs not in subject.features:
        return "skipped", f"it does not claim {workload.needs}", {}
    if not cluster.can_run:
        return "skipped", f"it needs Kubernetes 1.{workload.since} or newer", {}
    load = workload.load()
    cluster.prepare(subject)
    cluster.create(for_subject(load.existing, subject))
    figures, unfinished = {}, ""
    with contextlib.ExitStack() as stack:
        binds, writes = stack.enter_context(cluster.watching())
        replicas = Replicas(stack, cluster.local, entry, log)
        pods = for_subject(load.pods, subject)
        trial = TrialContext(cluster, subject, replicas, binds, writes, pods)
        try:
            with _gc_disabled():
                figures = METHODS[workload.method](trial)
        except Unfinished as why:
            unfinished = f"after {len(binds.times)} binds {why}"
    if entry.title not in BASELINES and (violation := _first_violation(trial)):
        return "disqualified", violation, {}
    return ("unfinished", unfinished, {}) if unfinished else ("measured", "", figures)


@contextlib.contextmanager
def _gc_disabled() -> Iterator[None]:
    """Turns off garbage collection, whose pauses would count as the subject's."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _first_violation(trial: TrialContext) -> str | None:
    cluster, binds = trial.cluster, trial.binds
    storage = _storage(trial) if cluster.has_controllers else []
    kinds = DEVICE_RESOURCES if cluster.workload.needs == "devices" else ()
    storage += (obj for kind in kinds for obj in cluster.local.admin.list(kind))
    objects = [*cluster.nodes, *(seen.object for seen in binds.residents), *storage]
    version = cluster.local.version
    return next(audit.violations(version, objects, binds.changes, trial.subject.rules), None)


def _storage(trial: TrialContext) -> list[Obj]:
    """The classes, volumes and claims, once the volume controller has bound the used claims."""
    admin = trial.cluster.local.admin

    def settled() -> bool:
        claims = admin.list("PersistentVolumeClaim")
        used = (claim for claim in claims if claim["metadata"]["name"] in trial.binds.times)
        return all(claim["spec"].get("volumeName") for claim in used)

    eventually(settled, within=trial.subject.deadlines.progress, every=0.25)
    kinds = ("StorageClass", "PersistentVolume", "PersistentVolumeClaim")
    return [obj for kind in kinds for obj in admin.list(kind)]
