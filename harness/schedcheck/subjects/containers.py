"""Finds a program's container in an install manifest, and adapts what it is given to run here."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any

from schedcheck.documents import Where, Words, read_embedded
from schedcheck.objects import Obj
from schedcheck.subjects.flags import flag_value, flags_in
from schedcheck.subjects.install import Container

_SECRET_FILES = ("tls.crt", "tls.key", "ca.crt")


class Finder(Words, frozen=True, kw_only=True):
    """What tells a container from the others. Later keys choose among an earlier one's."""

    program: str  # by its command, or else by its image; also the name of a build of it
    name: str | None = None  # the container's own
    flag: str | None = None  # one that it is given
    file: str | None = None  # some text in a file that it mounts
    built_from: str | None = None  # a Go module, where the program's name is a common one

    def matches(self, containers: Sequence[Container]) -> list[Container]:
        matches: list[Container] = []
        for fitting in (
            [c for c in containers if c.program == self.program],
            [c for c in containers if c.name == self.name],
            [c for c in containers if self.flag in flags_of(c)],
            [c for c in containers if self.file and _mounts_text(c, self.file)],
        ):
            matches = [c for c in matches if c in fitting] or matches or fitting
        return matches

    def find(self, containers: Sequence[Container], where: Where) -> Container | None:
        matches = self.matches(containers)
        if len(matches) > 1:
            names = " and ".join(container.workload for container in matches)
            raise where.error(f"{names} each run {self.program}; leave one in the manifest")
        return matches[0] if matches else None


def arguments_of(container: Container) -> list[str]:
    """A container's arguments. An image with no entrypoint has the program's name among them."""
    words = [word for word in (*container.command[1:], *container.args) if word != "2>&1"]
    return words[1:] if not container.command and words[:1] == [container.program] else words


def flags_of(container: Container) -> dict[str, str]:
    """The last value of each flag. One that has none is a switch, and so is "true"."""
    flags = {}
    for flag, value, words in flags_in(arguments_of(container)):
        if flag:
            flags[flag] = value if value or "=" in words[0] else "true"
    return flags


def local_arguments(container: Container) -> list[str]:
    """The arguments, with each $(VARIABLE) filled in and placeholders for what was mounted."""
    variables = local_variables(container)
    arguments = []
    for word in arguments_of(container):
        filled = re.sub(r"\$\((\w+)\)", lambda name: variables.get(name[1], name[0]), word)
        arguments.append(local_word(filled, container))
    return arguments


def local_variables(container: Container) -> dict[str, str]:
    """The variables whose values the manifest settles, with placeholders for what was mounted."""
    known = {"metadata.namespace": container.account[0], "metadata.name": "{name}-{replica}"}
    variables = {}
    for variable in container.env:
        field = variable.value_from.field_ref if variable.value_from else None
        value = known.get(field.field_path) if field else variable.value
        if value is not None:
            variables[variable.name] = local_word(str(value), container)
    return variables


def local_word(word: str, container: Container, ports: Collection[str] = ()) -> str:
    """An argument, with placeholders for what was mounted, and {port} for any of `ports`."""
    flag, equals, value = word.rpartition("=")
    path = PurePosixPath(value)
    folders = {*container.secrets, *(str(PurePosixPath(file).parent) for file in container.files)}
    if value in container.files or (str(path.parent) in folders and path.name in _SECRET_FILES):
        value = f"{{files}}/{path.name}"
    elif str(path) in folders - {"/"}:
        value = "{files}"
    elif str(path) in container.scratch:
        value = "{scratch}"
    elif value.rpartition(":")[2] in ports:
        value = "127.0.0.1:{port}" if ":" in value else "{port}"
    return flag + equals + value


def changed_configuration(container: Container, changes: Obj, where: Where) -> dict[str, str]:
    """The file that the container's `--config` names, by its name, with the changes merged in."""
    path = flag_value(arguments_of(container), "config")
    if path not in container.files:
        raise where.error(f"no ConfigMap gives {container.workload} a file for --config")
    documents = read_embedded(*container.files[path])
    text = json.dumps(merged(documents[0][0] if documents else {}, changes), indent=2)
    return {PurePosixPath(path).name: re.sub(r'"(\{port\}|\{elect\})"', r"\1", text)}


def merged(base: Any, changes: Any) -> Any:
    """Applies a JSON merge patch: mappings merge, null removes a key, and all else replaces."""
    if not isinstance(changes, dict):
        return changes
    result = dict(base) if isinstance(base, dict) else {}
    for key, value in changes.items():
        if value is None:
            result.pop(key, None)
        else:
            result[key] = merged(result.get(key), value)
    return result


def values_at(container: Container, field: str) -> Iterator[object]:
    """The values of a field in the YAML files that the container's flags name.

    A field is a path such as `tiers.plugins.name`, which passes through lists. `*` is any key.
    """
    named = flags_of(container).values()
    for path, (text, where) in container.files.items():
        if path in named:
            for document, _ in read_embedded(text, where):
                yield from _walk(document, field.split("."))


def _walk(value: object, keys: Sequence[str]) -> Iterator[object]:
    if isinstance(value, list):
        for item in value:
            yield from _walk(item, keys)
    elif not keys:
        yield value
    elif isinstance(value, dict):
        for key, part in value.items():
            if keys[0] in (key, "*"):
                yield from _walk(part, keys[1:])


def _mounts_text(container: Container, wanted: str) -> bool:
    return any(wanted in text for text, _ in container.files.values())
