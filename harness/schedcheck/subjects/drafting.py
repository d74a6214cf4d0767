"""Drafts the subject file for an install manifest."""

import json
import re
import shlex
from collections.abc import Iterator

from schedcheck.subjects.containers import arguments_of, local_variables, local_word
from schedcheck.subjects.descriptions import Description
from schedcheck.subjects.flags import flags_in
from schedcheck.subjects.install import Container, Install
from schedcheck.subjects.workload import (
    configuration_of,
    portable_arguments,
    runs_kube_scheduler,
)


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


def for_description(description: Description, manifest: str, name: str | None) -> str:
    """The subject file for the manifest of a scheduler whose description ships."""
    lines = [
        f"# {description.title}. Any key that you add here changes the shipped description.",
        f"from: {description.name}",
        f"manifests: {_quoted(manifest)}",
        *([f"scheduler-name: {_quoted(name)}"] if name else []),
        "# To run builds of your own that are not on PATH, in the place of the manifest's images:",
        "# processes:",
    ]
    for process, finder in description.finders().items():
        if process != "operator":
            lines.append(f"#   {process}: {{command: bin/{finder.program}}}")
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
    words = [local_word(word, container, ports) for word in given]
    program = container.program
    if stock:
        own_build = configuration_of(container, None).foreign_plugins()
        program = "./kube-scheduler" if own_build else "kube-scheduler"
    text = " ".join(w if re.fullmatch(r"[\w{}=:,./@-]+", w) else shlex.quote(w) for w in words)
    yield f"command: {_quoted(f'{program} {text}'.strip())}"
    yield f"account: {_quoted('/'.join(container.account))}"
    if env := local_variables(container):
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


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
