"""The descriptions in shipped/: subject files that are told from what an install manifest holds."""

import functools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from schedcheck.documents import Where, Words, convert, read_one, unknown
from schedcheck.history.records import Gangs
from schedcheck.objects import Obj
from schedcheck.subjects.containers import Finder, flags_of, merged, values_at
from schedcheck.subjects.install import Container, Install

_FOLDER = Path(__file__).parent / "shipped"
_KNOWN = ".known.yaml"


class _Case(Words, frozen=True, kw_only=True):
    """Keys of the subject file that hold only with some configuration of one process."""

    process: str = "scheduler"
    flag: str | None = None
    field: str | None = None  # of a file that one of its flags names
    default: str = ""  # the value if the flag or the field is not given
    has: str  # a word of the value
    then: Obj = {}
    crds: list[str] = []

    def holds_for(self, container: Container) -> bool:
        flags = flags_of(container)
        values = list(values_at(container, self.field)) if self.field else []
        if self.flag in flags:
            values.append(flags[self.flag])
        words = re.findall(r"[\w.-]+", " ".join(map(str, values)) or self.default)
        return self.has.lower() in map(str.lower, words)


class _File(Words, frozen=True, kw_only=True):
    title: str
    release: str  # the one that it was written for
    api_group: str | None = None  # one that the manifest's CRDs or roles must name
    crds: list[str] = []  # those that it cannot run without
    subject: Obj
    when: list[_Case] = []
    other_gangs: list[Gangs] = []  # further marks that it knows, which `diagnose` looks for


@dataclass(frozen=True)
class Description:
    name: str
    _file: _File

    @property
    def title(self) -> str:
        return self._file.title

    @property
    def known(self) -> Path:
        """The file of its known failures."""
        return _FOLDER / f"{self.name}{_KNOWN}"

    @property
    def gangs(self) -> Gangs:
        """The marks that scenarios give its gangs."""
        return convert(self._file.subject["gangs"], Gangs, Where(_FOLDER))

    def gang_marks(self) -> Iterator[Gangs]:
        """Each way to mark a gang that says how many members must be placed together."""
        if self.gangs.group:
            yield self.gangs
        yield from self._file.other_gangs

    def finders(self) -> dict[str, Finder]:
        """How to find the container of each process that has one. An operator's comes first."""
        subject = self._file.subject
        processes = {"operator": subject.get("operator") or {}} | subject["processes"]
        finders = {}
        for name, keys in processes.items():
            if "container" in keys:
                finders[name] = convert(keys["container"], Finder, Where(_FOLDER))
        return finders

    def fits(self, install: Install) -> bool:
        """Whether the manifest names its API group and runs its first program."""
        group, first = self._file.api_group, next(iter(self.finders().values()))
        if group and group not in install.api_groups():
            return False
        return bool(first.matches(install.containers))

    def subject_file(self, install: Install, where: Where) -> Obj:
        """The keys that hold for a manifest. Raises InputError if that lacks one of its CRDs."""
        subject, crds, finders = self._file.subject, list(self._file.crds), self.finders()
        for case in self._file.when:
            container = finders[case.process].find(install.containers, where)
            if container and case.holds_for(container):
                subject = merged(subject, case.then)
                crds += case.crds
        if missing := [name for name in crds if name not in install.definitions()]:
            raise where.error(
                f"{self.title} needs its CustomResourceDefinitions, and {missing[0]} is not among"
                " the manifests; render the chart with `helm template --include-crds`"
            )
        return dict(subject)


@functools.cache
def shipped() -> Mapping[str, Description]:
    descriptions = {}
    for path in sorted(_FOLDER.glob("*.yaml")):
        if not path.name.endswith(_KNOWN):
            document, where = read_one(path)
            descriptions[path.stem] = Description(path.stem, convert(document, _File, where))
    return descriptions


def called(name: object, where: Where) -> Description:
    if not isinstance(name, str) or name not in shipped():
        raise where.error(unknown("description", str(name), shipped()))
    return shipped()[name]


def recognised(install: Install, where: Where) -> Description | None:
    """The description of the scheduler that a manifest installs, if one ships."""
    fitting = [description for description in shipped().values() if description.fits(install)]
    if len(fitting) > 1:
        titles = " and ".join(description.title for description in fitting)
        raise where.error(
            f"installs {titles}; to say which is under test, write a subject file with"
            f" `from: {fitting[0].name}` and `manifests: {where.path.name}`"
        )
    return fitting[0] if fitting else None
