"""Subjects that the user describes: by a command line, or by a file that is told by its content."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import field

from schedcheck.documents import Where, convert, manifests_in, read_all, read_one
from schedcheck.errors import InputError
from schedcheck.history.features import PLACEMENT, Feature
from schedcheck.history.policy import NO_POLICY, Marks, Policy
from schedcheck.history.records import Gangs, Harm
from schedcheck.objects import Obj
from schedcheck.privacy.redaction import quotable
from schedcheck.subjects import builtin, commands, drafting, policy
from schedcheck.subjects.configuration import Configuration, is_configuration
from schedcheck.subjects.install import Install
from schedcheck.subjects.processes import Draft, Processes, ProcessKeys, ProgramKeys, Stock
from schedcheck.subjects.program import Program
from schedcheck.subjects.subject import DEFAULT_NAME, Deadlines, Subject
from schedcheck.subjects.workload import kube_scheduler_in

_OF_ONE_PROCESS = ("command", "image", "in-cluster", "lease", "account", "serves")
_NO_CLUSTER_YET = Stock()
_NEWEST = 1000  # a build of the user's own is taken to do all that any release does


class _File(ProgramKeys, frozen=True, kw_only=True):
    scheduler_name: str | None = None
    manifests: Any = []
    processes: dict[str, Any] = {}
    features: list[Feature] | None = None
    setup: Any = []
    pods: Marks = field(default_factory=Marks)
    namespaces: list[str] | None = None
    gangs: Gangs | None = None
    policy: Policy = NO_POLICY
    harmless: tuple[Harm, ...] = ()
    deadlines: Deadlines = field(default_factory=Deadlines)


def from_command(line: str, name: str | None) -> Subject:
    def error(cause: str) -> InputError:
        return InputError(f"--scheduler: {cause}")

    command = commands.runnable(line, Path.cwd(), os.environ, error)
    return Subject(
        title=quotable(line),
        scheduler_name=name or DEFAULT_NAME,
        programs=(Program(command=command, cwd=Path.cwd()),),
        features=PLACEMENT,
        described_by="command",
    )


def from_file(path: Path, name: str | None, stock: Stock = _NO_CLUSTER_YET) -> Subject:
    """Reads a subject file, a KubeSchedulerConfiguration, or the manifest of a kube-scheduler."""
    documents = read_all(path)
    if holds_manifests(documents):
        return _from_manifests(path, documents, name, stock)
    return _from_subject_file(path, name, stock)


def holds_manifests(documents: Sequence[tuple[Any, Where]]) -> bool:
    """Whether a file is Kubernetes' own. No subject file has a `kind`, or is a list."""
    for document, _ in documents:
        first = document[0] if isinstance(document, list) and document else document
        if isinstance(first, dict) and "kind" in first:
            return True
    return False


def install_in(documents: Sequence[tuple[Any, Where]]) -> Install:
    manifests: list[tuple[Obj, Where]] = []
    for document, where in documents:
        if not is_configuration(document):
            manifests += manifests_in(document, where)
    return Install(manifests)


def is_scheduler_name(name: str) -> bool:
    return re.fullmatch(r"[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?", name) is not None


def _from_manifests(
    path: Path, documents: Sequence[tuple[Any, Where]], name: str | None, stock: Stock
) -> Subject:
    install, folder = install_in(documents), path.resolve().parent
    processes = Processes(install, folder, name, stock)
    if given := next((pair for pair in documents if is_configuration(pair[0])), None):
        roles = (
            None if install.roles.is_empty else install.roles.of(install.roles.scheduler_account())
        )
        program = Program(command=("kube-scheduler",), cwd=folder, roles=roles)
        draft = processes.as_stock(Draft(program, given[1], (), Configuration(*given, name)))
    elif deployed := kube_scheduler_in(install, folder, name):
        draft = processes.as_stock(deployed)
    elif install.containers:
        images = ", ".join(dict.fromkeys(container.image for container in install.containers))
        raise Where(path).error(
            f"runs more than the stock kube-scheduler ({images}), so it needs a subject file that"
            f" says how to start that here. `schedcheck init --scheduler {path}` writes this one:"
            f"\n\n{drafting.draft(install, str(path), name)}"
        )
    else:
        raise Where(path).error(
            "holds no KubeSchedulerConfiguration, and no Deployment, StatefulSet or Pod that runs"
            " a scheduler; a file of roles goes with --rbac"
        )
    subject = _subject(path, _File(), Where(path), install, processes, [draft], name)
    return replace(subject, described_by=None)


def _from_subject_file(path: Path, name: str | None, stock: Stock) -> Subject:
    document, where = read_one(path)
    file = convert(document, _File, where)
    if file.scheduler_name is not None and not is_scheduler_name(file.scheduler_name):
        raise (where / "scheduler-name").error("a scheduler name is lower-case, as a DNS name is")
    name = name or file.scheduler_name
    install = Install(manifests_in(file.manifests, where / "manifests"))
    processes = Processes(install, path.resolve().parent, name, stock)
    if not file.processes:
        drafts = [processes.draft("", file, where)]
    elif misplaced := next((key for key in _OF_ONE_PROCESS if key in document), None):
        raise (where / misplaced).error(f"with `processes`, {misplaced} belongs to one of them")
    else:
        drafts = [
            _process(processes, file, key, where / "processes" / key) for key in file.processes
        ]
    if all(draft.program.companion for draft in drafts):
        raise (where / "processes").error("one process at least must not be a companion")
    return _subject(path, file, where, install, processes, drafts, name)


def _process(processes: Processes, file: _File, name: str, where: Where) -> Draft:
    """Drafts one of `processes`. The file's own `env`, `files` and `rbac` hold for each."""
    if not re.fullmatch(r"[a-z][a-z0-9-]{0,38}[a-z0-9]", name):
        raise where.error("a process's name has 2 to 40 lower-case letters, digits and dashes")
    given = file.processes[name]
    keys = convert(given, ProcessKeys, where)
    shared = {"env": file.env | keys.env, "files": file.files | keys.files}
    keys = convert(given | shared | {"rbac": keys.rbac or file.rbac}, ProcessKeys, where)
    return processes.draft(name, keys, where)


def _subject(
    path: Path,
    file: _File,
    where: Where,
    install: Install,
    processes: Processes,
    drafts: list[Draft],
    name: str | None,
) -> Subject:
    """Builds the subject. What the file leaves out is read from its first configuration."""
    programs = processes.connected(drafts)
    accounts = {program.account for program in programs}
    features, own = PLACEMENT, NO_POLICY
    policy.check(file.policy, file.gangs, where)
    configured = next((draft for draft in drafts if draft.configuration), None)
    if configured and (configuration := configured.configuration):
        minor = configured.release.minor if configured.release else _NEWEST
        features = builtin.kube_scheduler_features(minor) - configuration.lacks()
        features, name = features - {"leader-election"}, configuration.name
        own = policy.policy_of(configuration.document, configuration.profile, configuration.where)
        if not is_scheduler_name(name):
            raise configuration.where.error("a scheduler name is lower-case, as a DNS name is")
    gangs = file.gangs
    if gangs and (gangs.group or gangs.labels or gangs.annotations):
        features |= {"gangs"}
    features = features if file.features is None else frozenset(file.features)
    if "gangs" in features and not (gangs and (gangs.size or gangs.group)):
        raise (where / ("gangs" if gangs else "features")).error(
            "to be given gangs, it needs `gangs` with a `name`, and a `size` or a `group`"
        )
    elects = any(program.lease and not program.companion for program in programs)
    if "leader-election" in features and not elects:
        raise (where / "features").error("leader-election needs `lease: NAMESPACE/NAME`")
    return Subject(
        title=str(path),
        described_by="file",
        scheduler_name=name or DEFAULT_NAME,
        programs=programs,
        manifests=install.applied(),
        not_run=sorted({c.workload for c in install.containers if c.account not in accounts}),
        setup=list(manifests_in(file.setup, where / "setup")),
        pods=file.pods,
        namespaces=frozenset(file.namespaces) if file.namespaces else None,
        gangs=gangs,
        policy=policy.combined(file.policy, own),
        allows=policy.function_in(file.policy, where / "policy" / "function"),
        harmless=file.harmless,
        features=features | {"leader-election"} if elects else features,
        deadlines=file.deadlines,
    )
