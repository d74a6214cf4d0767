"""`schedcheck init`: a subject file, a first scenario and a CI workflow to start from."""

import argparse
import json
import os
import shlex
from importlib import resources
from pathlib import Path

from schedcheck.documents import Where, read_all
from schedcheck.errors import InputError
from schedcheck.subjects import descriptions, drafting
from schedcheck.subjects.choice import names_a_file
from schedcheck.subjects.configuration import is_configuration
from schedcheck.subjects.described import holds_manifests, install_in
from schedcheck.subjects.subject import DEFAULT_NAME
from schedcheck.subjects.workload import kube_scheduler_in

_FILES = {
    "subject.yaml": "subject.yaml",
    "scenario.yaml": "scenarios/full-node.yaml",
    "workflow.yaml": "schedcheck-workflow.yaml",
}


def main(arguments: argparse.Namespace) -> int:
    folder: Path = arguments.folder
    if taken := [str(folder / name) for name in _FILES.values() if (folder / name).exists()]:
        raise InputError(f"nothing was written, so as not to replace {', '.join(taken)}")
    subject = shlex.quote(str(folder / "subject.yaml"))
    values = {
        "@COMMAND@": json.dumps(arguments.scheduler, ensure_ascii=False),
        "@NAME@": json.dumps(arguments.scheduler_name or DEFAULT_NAME, ensure_ascii=False),
        "@SUBJECT@": subject,
    }
    drafted = _drafted(arguments.scheduler, folder, arguments.scheduler_name)
    for template, name in _FILES.items():
        text = (resources.files(__package__) / "templates" / template).read_text(encoding="utf-8")
        for placeholder, value in values.items():
            text = text.replace(placeholder, value)
        if drafted and template == "subject.yaml":
            text = drafted
        try:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
        except OSError as error:
            raise InputError(f"cannot write {folder / name}: {error.strerror}") from None
        print(f"wrote {folder / name}")
    scenarios = shlex.quote(str(folder / "scenarios"))
    print(f"\nCheck the command and features in {subject}, then:")
    print(f"  schedcheck run {scenarios}   # your scenario")
    print(f"  schedcheck run --scheduler {subject}   # the shipped catalogue")
    return 0


def _drafted(scheduler: str, folder: Path, name: str | None) -> str | None:
    """The subject file for a configuration or a manifest; None for a command line."""
    if not names_a_file(scheduler):
        return None
    documents, path = read_all(Path(scheduler)), os.path.relpath(scheduler, folder)
    if not holds_manifests(documents):
        raise InputError(f"{scheduler} is no KubeSchedulerConfiguration and no install manifest")
    if any(is_configuration(document) for document, _ in documents):
        return drafting.for_configuration(path, name)
    if not (install := install_in(documents)).containers:
        raise InputError(f"{scheduler} holds no Deployment, StatefulSet or Pod to draft from")
    description = descriptions.recognised(install, Where(Path(scheduler)))
    if description and not kube_scheduler_in(install, folder, name):
        return drafting.for_description(description, path, name)
    return drafting.draft(install, path, name)
