"""The programs of a subject file, from the keys that describe each."""

import json
import os
import re
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, structs

from schedcheck.clusters.binaries import Binaries
from schedcheck.documents import Where, Words, read_all, read_embedded, read_text, unknown
from schedcheck.errors import InputError
from schedcheck.objects import Obj
from schedcheck.subjects import builtin, commands, containers
from schedcheck.subjects.configuration import (
    TAKEN_FLAGS,
    Configuration,
    is_configuration,
)
from schedcheck.subjects.containers import Finder
from schedcheck.subjects.flags import flag_value, flags_in, with_flags
from schedcheck.subjects.install import Container, Install
from schedcheck.subjects.launch import why_no_files_at, why_not_as_in_a_pod
from schedcheck.subjects.program import Program
from schedcheck.subjects.roles import Account, RoleBook, read_roles
from schedcheck.subjects.serving import Servers
from schedcheck.subjects.subject import DEFAULT_NAME

_COPY = "schedcheck-config.json"
_Qualified = Annotated[str, Meta(pattern="^[^/]+/[^/]+$")]


class ProgramKeys(Words, frozen=True, kw_only=True):
    command: str | list[str] | None = None
    image: Annotated[str, Meta(pattern=commands.IMAGE_NAME)] | None = None
    in_cluster: bool = False
    env: dict[str, str] = {}
    files: dict[Annotated[str, Meta(pattern=r"^\w[\w.-]*$")], str] = {}
    lease: _Qualified | None = None
    rbac: str | None = None
    account: _Qualified | None = None
    serves: list[str] = []
    files_at: list[Annotated[str, Meta(pattern=r"^(/\w[\w.-]*)+$")]] = []
    closed_ports: list[Annotated[int, Meta(ge=1024, le=65535)]] = []


class ProcessKeys(ProgramKeys, frozen=True, kw_only=True):
    companion: bool = False
    container: Finder | None = None  # the manifests' container that gives its arguments and more
    flags: dict[Annotated[str, Meta(pattern=r"^\w[\w.-]*$")], str | int | float | bool] = {}
    config: Obj = {}  # merged into the file that its container's `--config` names
    optional: bool = False  # left out if the manifests lack its container, or it has no program


@dataclass(frozen=True)
class Stock:
    """How to run the stock kube-scheduler. `release` takes a version, or "" for the cluster's."""

    release: Callable[[str], Binaries] | None = None  # None: no cluster has been chosen yet
    settings: builtin.Settings = builtin.FOR_SCENARIOS


@dataclass(frozen=True)
class Draft:
    """A program that has yet to be told of the others."""

    program: Program
    where: Where
    serves: tuple[str, ...] = ()
    configuration: Configuration | None = None
    release: Binaries | None = None  # if it is the stock kube-scheduler


class Processes:
    def __init__(
        self, install: Install, folder: Path, name: str | None, stock: Stock, *, to_run: bool = True
    ) -> None:
        self._to_run = to_run  # if not, this machine need not have the programs
        self._install, self._folder, self._name, self._stock = install, folder, name, stock

    def draft(self, name: str, keys: ProgramKeys, where: Where) -> Draft:
        container = self.container(name, keys, where)
        if not (keys.command or keys.image or container):
            what = f"the process {name}" if name else "a subject"
            raise where.error(f"{what} needs a `command` or an `image`")
        if self._to_run and keys.in_cluster and not keys.image and (why := why_not_as_in_a_pod()):
            cause = f"this machine cannot offer that to a command: {why}"
            raise (where / "in-cluster").error(cause)
        if (
            self._to_run
            and keys.command
            and not keys.image
            and (why := why_no_files_at(keys.files_at))
        ):
            raise (where / "files-at").error(f"{name or 'the subject'} {why}")
        at, env = where / "command", os.environ | keys.env
        words = commands.argv(keys.command or [], at.error)
        on_path = None if name else env.get("PATH", "")
        stock = not (keys.image or container) and _is_stock(words, on_path)
        if self._to_run and keys.command and not (stock or keys.image):
            words = commands.runnable(words, self._folder, env, at.error)
        image = None
        if self._to_run and keys.image:
            image = commands.pulled(keys.image, where / "image")
        if isinstance(keys, ProcessKeys):
            if container:
                image = image and image._replace(own_entrypoint=not (words or container.command))
                words = words or tuple(container.command[:1]) or (container.program,)
                words = (*words, *containers.local_arguments(container))
                keys = _as_in(container, keys, where)
            elif keys.config:
                raise (where / "config").error("`config` changes a file of the `container`")
            elif keys.image and keys.flags and not words:
                image = image and image._replace(own_entrypoint=True)
                words = (keys.image,)
            words = (*words[:1], *with_flags(words[1:], keys.flags))
        book = read_roles(self._folder / keys.rbac) if keys.rbac else self._install.roles
        account = self._account(name, keys, book, where / "account")
        granted = keys.rbac or (account and not book.is_empty)
        program = Program(
            name=name,
            command=words,
            image=image,
            in_cluster=keys.in_cluster,
            env=keys.env,
            secret_variables=self._install.secret_variables(),
            files=keys.files,
            mounted=container.mounted if container else self._install.mounted_by(account),
            files_at=keys.files_at,
            closed_ports=keys.closed_ports,
            cwd=self._folder,
            lease=keys.lease,
            account=account,
            roles=book.of(account or book.scheduler_account(name)) if granted else None,
            companion=isinstance(keys, ProcessKeys) and keys.companion,
        )
        configuration = self._configuration(program, at, stock=stock) if name or stock else None
        draft = Draft(program, where, tuple(keys.serves), configuration)
        return self.as_stock(draft) if stock else draft

    def container(self, name: str, keys: ProgramKeys, where: Where) -> Container | None:
        """The container that a process names. Raises InputError if the manifests lack it."""
        if not isinstance(keys, ProcessKeys) or not keys.container:
            return None
        if container := keys.container.find(self._install.containers, where / "container"):
            return container
        cause = (
            f"no container in the manifests runs {keys.container.program}, for the process {name}"
        )
        raise (where / "container").error(cause)

    def as_stock(self, draft: Draft) -> Draft:
        """Makes a draft run the release of kube-scheduler that its first word names."""
        word, *arguments = draft.program.command
        program = replace(draft.program, takes_gates=True)
        if self._stock.release is None:
            return replace(draft, program=program)
        release = self._stock.release(word.partition("@")[2])
        own = builtin.kube_scheduler_flags(release.minor, self._stock.settings)
        command = (str(release.path("kube-scheduler")), *own, *arguments)
        return replace(draft, program=replace(program, command=command), release=release)

    def connected(self, drafts: list[Draft]) -> tuple[Program, ...]:
        """The programs, each with its webhooks, its extenders and its copy of a configuration."""
        names = [draft.program.name for draft in drafts]
        serves = {draft.program.name: draft.serves for draft in drafts}
        others = [draft.program for draft in drafts if draft.serves or not draft.configuration]
        servers = Servers(others, serves, self._install)
        programs: list[Program] = []
        for draft in drafts:
            program = replace(draft.program, webhooks=servers.webhooks(draft.program))
            if draft.configuration:
                program = self._configured(program, draft, draft.configuration, servers)
            for template in (*program.command, *program.env.values(), *program.files.values()):
                for other in set(re.findall(r"\{port:([\w-]+)\}", template)).difference(names):
                    raise draft.where.error(unknown("process", other, names))
            if program.lease and any(earlier.lease == program.lease for earlier in programs):
                raise (draft.where / "lease").error("another process has this lease")
            programs.append(program)
        return tuple(programs)

    def _configured(
        self, program: Program, draft: Draft, configuration: Configuration, servers: Servers
    ) -> Program:
        minor = draft.release.minor if draft.release else None
        if minor:
            configuration.check_read_by(minor)
        extenders = servers.extenders(configuration.extenders, configuration.where / "extenders")
        lease = program.lease or configuration.lease
        text = configuration.text(lease, [url for _, url in extenders], minor, self._stock.settings)
        flags = flags_in(program.command[1:])
        kept = [word for flag, _, words in flags if flag not in TAKEN_FLAGS for word in words]
        if not program.takes_gates and not any(word.startswith("--secure-port") for word in kept):
            kept.append("--secure-port=0")  # else it listens on every interface, at a fixed port
        return replace(
            program,
            command=(program.command[0], *kept, f"--config={{files}}/{_COPY}"),
            files={**program.files, _COPY: text},
            lease=lease,
            extenders=[extender for extender, _ in extenders],
        )

    def _account(
        self, name: str, keys: ProgramKeys, book: RoleBook, where: Where
    ) -> Account | None:
        if keys.account is None:
            return None if name or keys.rbac else book.scheduler_account()
        known = {"/".join(account) for account in self._install.accounts() | book.accounts}
        if known and keys.account not in known:
            raise where.error(unknown("account", keys.account, known))
        namespace, _, account = keys.account.partition("/")
        return namespace, account

    def _configuration(
        self, program: Program, where: Where, *, stock: bool
    ) -> Configuration | None:
        """Reads the file that `--config` names, if it is a KubeSchedulerConfiguration."""
        flags = program.command[1:]
        path = flag_value(flags, "config")
        if path is None:
            return Configuration(None, where, self._name, flags) if stock else None
        file = path.removeprefix("{files}/")
        texts: Mapping[str, str] = {**program.mounted, **program.files}
        on_disk = file == path and (self._folder / path).is_file()
        try:
            text = read_text(self._folder / path) if on_disk else texts.get(file, "")
        except InputError:
            if stock:
                raise
            return None  # another program's --config need not be text
        if not stock and "KubeSchedulerConfiguration" not in text:
            return None
        if not on_disk and not text:
            raise where.error(f"there is no file {path}")
        filled = texts.get(file, "").replace("{name}", self._name or DEFAULT_NAME)
        documents = (
            read_all(self._folder / path)
            if on_disk
            else read_embedded(filled.replace("{elect}", "true"), where)
        )
        for document, at in documents:
            if is_configuration(document):
                return Configuration(document, at, self._name, flags)
        if stock:
            raise where.error(f"{path} is not a KubeSchedulerConfiguration")
        return None


def _as_in(container: Container, keys: ProcessKeys, where: Where) -> ProcessKeys:
    """The keys, with the container's account, variables and configuration beneath them."""

    def filled(value: Any) -> Any:
        namespace = json.dumps(container.account[0])[1:-1]
        return json.loads(json.dumps(value).replace("{namespace}", namespace))

    files = keys.files
    if changes := filled(keys.config):
        files = containers.changed_configuration(container, changes, where / "config") | files
    return structs.replace(
        keys,
        account=keys.account or "/".join(container.account),
        env=containers.local_variables(container) | keys.env,
        files=files,
        flags=filled(keys.flags),
        lease=filled(keys.lease),
    )


def _is_stock(words: tuple[str, ...], on_path: str | None) -> bool:
    """Whether a command names the stock kube-scheduler, and no program in the folders `on_path`."""
    named = bool(words) and words[0].partition("@")[0] == "kube-scheduler"
    return named and not (on_path and shutil.which(words[0], path=on_path))
