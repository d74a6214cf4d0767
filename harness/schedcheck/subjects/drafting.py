"""Drafts the subject file for an install manifest."""

import json
import re
import shlex
from collections.abc import Iterator
from pathlib import PurePosixPath

from schedcheck.subjects.configuration import flags_in
from schedcheck.subjects.install import Container, Install
from schedcheck.subjects.workload import (
    arguments_of,
    configuration_of,
    portable_arguments,
    runs_kube_scheduler,
)

_SECRET_FILES = ("tls.crt", "tls.key", "ca.crt")


def draft(install: Install, manifest: str, name: str | None) -> str:
    """The text of a subject file. `manifest` is the path from its folder to the manifest."""
    containers = install.containers
    lines = [
        "# Drafted from the manifest's workloads. Each program must be on PATH, or have a path.",
        "# It gets KUBECONFIG: add {kubeconfig} if it takes a flag, or else `in-cluster: true`.",
        "# It runs on this machine: turn off what it listens on, or give it 127.0.0.1:{port}.",
        f"manifests: {_quoted(manifest)}",
    ]
    if named := name or next(_scheduler_names(containers), None):
        lines.append(f"scheduler-name: {_quoted(named)}")
    elif not any(map(runs_kube_scheduler, containers)):
        lines.append("# scheduler-name: NAME   # the schedulerName that it answers to")
    lines.append("processes:")
    places = [c for c in containers if _places(install, c)] or containers[:1]
    for key, container in sorted(_named(containers), key=lambda pair: pair[1] not in places):
        lines += [f"  {key}:", *(f"    {line}" for line in _process(install, container, places))]
    return "\n".join(lines) + "\n"


def for_configuration(path: str, name: str | None) -> str:
    """The subject file for a KubeSchedulerConfiguration."""
    lines = [
        "# The cluster's kube-scheduler. The configuration gives its name, lease and features.",
        *([f"scheduler-name: {_quoted(name)}"] if name else []),
        "processes:",
        "  scheduler:",
        f"    command: {_quoted(shlex.join(['kube-scheduler', f'--config={path}']))}",
        "  # extender:",
        "  #   command: ./extender --listen 127.0.0.1:{port}",
    ]
    return "\n".join(lines) + "\n"


def _process(install: Install, container: Container, places: list[Container]) -> Iterator[str]:
    services, ports = set(), set()  # of the webhooks that it serves
    for _, hook, _ in install.webhooks():
        service = hook["clientConfig"]["service"]
        if container in install.behind(service["namespace"], service["name"]):
            services.add(service["name"])
            for port in install.target_ports(service["namespace"], service["name"]):
                ports.add(str(container.ports.get(str(port), port)))
    stock = runs_kube_scheduler(container)
    given = portable_arguments(container) if stock else arguments_of(container)
    words = [_local(word, container, ports) for word in given if word != "2>&1"]
    program = container.program
    if stock:
        own_build = configuration_of(container, None).foreign_plugins()
        program = "./kube-scheduler" if own_build else "kube-scheduler"
    text = " ".join(w if re.fullmatch(r"[\w{}=:,./@-]+", w) else shlex.quote(w) for w in words)
    yield f"command: {_quoted(f'{program} {text}'.strip())}"
    yield f"account: {_quoted('/'.join(container.account))}"
    if env := dict(_variables(container)):
        yield f"env: {json.dumps(env, ensure_ascii=False)}"
    if (
        services
        and not stock
        and sum(c.account == container.account for c in install.containers) > 1
    ):
        yield f"serves: {json.dumps(sorted(services))}"
    if container not in places:
        yield "companion: true"
    elif not stock:
        yield "# lease: NAMESPACE/NAME   # if its replicas elect a leader"


def _places(install: Install, container: Container) -> bool:
    """Whether it decides or binds, as far as its name and its roles tell."""
    called = re.search("(scheduler|binder)$", container.workload + " " + container.program)
    return bool(called) or install.roles.may_bind(container.account)


def _named(containers: list[Container]) -> Iterator[tuple[str, Container]]:
    """A name for each: the end of its workload's, or its own where a workload has several."""
    taken: set[str] = set()
    for container in containers:
        alone = sum(other.workload == container.workload for other in containers) == 1
        full = re.sub("[^a-z0-9]+", "-", (container.workload if alone else container.name).lower())
        choices = (full.rpartition("-")[2], full, f"process-{len(taken) + 1}")
        key = next(c for c in choices if c not in taken and re.fullmatch("[a-z][a-z0-9-]+", c))
        taken.add(key)
        yield key, container


def _scheduler_names(containers: list[Container]) -> Iterator[str]:
    for container in containers:
        for flag, value, _ in flags_in(arguments_of(container)):
            if flag == "scheduler-name" and value:
                yield value


def _local(word: str, container: Container, ports: set[str]) -> str:
    """An argument, with {files} for what was mounted and {port} for where webhooks arrive."""
    flag, equals, value = word.rpartition("=")
    path = PurePosixPath(value)
    folders = {*container.secrets, *(str(PurePosixPath(file).parent) for file in container.files)}
    if value in container.files or (str(path.parent) in folders and path.name in _SECRET_FILES):
        value = f"{{files}}/{path.name}"
    elif str(path) in folders:
        value = "{files}"
    elif value.rpartition(":")[2] in ports:
        value = "127.0.0.1:{port}" if ":" in value else "{port}"
    return flag + equals + value


def _variables(container: Container) -> Iterator[tuple[str, str]]:
    known = {"metadata.namespace": container.account[0], "metadata.name": "{name}-{replica}"}
    for variable in container.env:
        field = variable.value_from.field_ref if variable.value_from else None
        if (value := known.get(field.field_path) if field else variable.value) is not None:
            yield variable.name, str(value)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
