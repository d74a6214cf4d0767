"""One program of a subject: how it starts, what it may do, and what it serves and calls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from schedcheck.history.replicas import replica_name
from schedcheck.objects import Obj
from schedcheck.subjects.roles import Account, Roles


class Image(NamedTuple):
    name: str
    engine: str
    own_entrypoint: bool = False  # the command's first word only names the program


@dataclass(frozen=True, kw_only=True)
class Extender:
    """A scheduler extender that a program calls. Its configuration says `{extender:NAME}`."""

    name: str
    verbs: Mapping[str, str]  # "filter", "prioritize", "preempt" or "bind", by the path's end
    tls: bool = False
    server: str | None = None  # the program that serves it, if it is the subject's
    address: tuple[str, int] | None = None  # on loopback; None: the server's {port}


@dataclass(frozen=True, kw_only=True)
class Program:
    name: str = ""  # its key under `processes`; "" if the subject has none
    command: tuple[str, ...]
    image: Image | None = None
    in_cluster: bool = False
    env: Mapping[str, str] = field(default_factory=dict)
    secret_variables: frozenset[str] = frozenset()  # secret, whatever their names look like
    files: Mapping[str, str] = field(default_factory=dict)  # filled in, and written into {files}
    mounted: Mapping[str, str] = field(default_factory=dict)  # written there as they are
    files_at: Sequence[str] = ()  # further paths at which it finds {files}
    closed_ports: Sequence[int] = ()  # kept from it, since it would open them to the network
    cwd: Path | None = None
    lease: str | None = None  # "namespace/name"
    account: Account | None = None  # None: the harness makes one
    roles: Roles | None = None  # None: those that kube-scheduler has, and its own lease
    companion: bool = False
    takes_gates: bool = False  # it is the stock kube-scheduler, and gets the cluster's gates
    extenders: Sequence[Extender] = ()
    webhooks: Sequence[Obj] = ()  # configurations, with only the webhooks that it serves

    @property
    def account_name(self) -> str | None:
        """The "namespace/name" of the account whose roles it has, if the user named one."""
        account = self.account or next((grant.account for grant in self.roles or ()), None)
        return "/".join(account) if account else None

    def uses(self, placeholder: str) -> bool:
        templates = (*self.command, *self.env.values(), *self.files.values())
        return any(placeholder in template for template in templates)

    def replicas(self, letters: Sequence[str]) -> list[str]:
        """The names of its replicas in a scenario that has these letters."""
        return [self.name] if self.companion else [replica_name(self.name, x) for x in letters]

    def elects(self, replicas: int) -> bool:
        """Whether its replicas elect a leader. A lone one that takes {elect} is told not to."""
        alone = replicas == 1 or self.companion
        return self.lease is not None and not (alone and self.uses("{elect}"))
