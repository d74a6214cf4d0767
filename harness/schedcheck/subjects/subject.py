"""A scheduler under test, however it was named."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from schedcheck.documents import Words
from schedcheck.features import Feature
from schedcheck.subjects.roles import Roles

DEFAULT_NAME = "schedcheck"

# Inside a CI pod these would lead the subject to the cluster that runs the CI.
_NOT_INHERITED = ("KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT", "KUBERNETES_MASTER")


class Deadlines(Words, frozen=True, kw_only=True):
    """In seconds."""

    grace: float = 1.5  # how stale its caches may be with no fault
    progress: float = 12  # how long a pod that fits may wait: kube-scheduler backs off for 10
    recovery: float = 60  # to watch again, or elect again, after a fault
    start: float = 30  # to make its first request

    def __post_init__(self) -> None:
        if not all(0 < d <= 3600 for d in (self.grace, self.progress, self.recovery, self.start)):
            raise ValueError("a deadline must be above 0 and at most 3600 seconds")


@dataclass(frozen=True, kw_only=True)
class Launch:
    command: list[str]
    env: dict[str, str]
    cwd: Path | None


@dataclass(frozen=True, kw_only=True)
class Subject:
    title: str  # as the user named it
    scheduler_name: str
    command: tuple[str, ...]
    features: frozenset[Feature]
    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)  # written into {files}
    cwd: Path | None = None
    lease: str | None = None  # "namespace/name"
    roles: Roles | None = None  # None: those that kube-scheduler has, and its own lease
    deadlines: Deadlines = field(default_factory=Deadlines)

    def lease_for(self, replicas: int) -> str | None:
        """A subject that takes {elect} holds no election when it runs alone."""
        templates = (*self.command, *self.env.values(), *self.files.values())
        if self.lease is None or (replicas == 1 and any("{elect}" in t for t in templates)):
            return None
        return _fill(self.lease, {"name": self.scheduler_name})

    def launch(self, *, replica: str, replicas: int, kubeconfig: Path) -> Launch:
        """Writes the replica's files beside its kubeconfig."""
        values = {
            "kubeconfig": str(kubeconfig),
            "name": self.scheduler_name,
            "replica": replica,
            "elect": "true" if replicas > 1 else "false",
            "files": str(kubeconfig.parent),
        }
        for name, template in self.files.items():
            (kubeconfig.parent / name).write_text(_fill(template, values), encoding="utf-8")
        env = {key: value for key, value in os.environ.items() if key not in _NOT_INHERITED}
        for spelling in ("NO_PROXY", "no_proxy"):
            env[spelling] = ",".join(filter(None, [env.get(spelling), "127.0.0.1"]))
        env |= {"KUBECONFIG": str(kubeconfig), "PYTHONUNBUFFERED": "1"}
        env |= {key: _fill(value, values) for key, value in self.env.items()}
        return Launch(command=[_fill(word, values) for word in self.command], env=env, cwd=self.cwd)


def _fill(template: str, values: Mapping[str, str]) -> str:
    """Any other braces are the subject's own."""
    return re.sub(r"\{(\w+)\}", lambda found: values.get(found[1], found[0]), template)
