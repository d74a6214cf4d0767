"""Which of a subject's programs serves each extender and each admission webhook."""

import ipaddress
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from schedcheck.documents import Where, unknown
from schedcheck.objects import Obj
from schedcheck.subjects.configuration import ExtenderEntry
from schedcheck.subjects.install import Install
from schedcheck.subjects.program import Extender, Program


@dataclass(frozen=True)
class Servers:
    """The programs that may serve: all but a kube-scheduler. `serves` is by program."""

    programs: Sequence[Program]
    serves: Mapping[str, Sequence[str]]
    install: Install

    def webhooks(self, program: Program) -> list[Obj]:
        """The webhook configurations, cut down to what a program serves."""
        configurations: dict[tuple[str, str], Obj] = {}
        for manifest, hook, where in self.install.webhooks():
            service = hook["clientConfig"]["service"]
            if self._of_service(service["namespace"], service["name"], where) is program:
                key = (manifest["kind"], manifest["metadata"].get("name"))
                configurations.setdefault(key, manifest | {"webhooks": []})["webhooks"].append(hook)
        return list(configurations.values())

    def extenders(
        self, entries: Sequence[ExtenderEntry], where: Where
    ) -> list[tuple[Extender, str]]:
        """Each extender, with the URL by which its link is reached."""
        extenders: list[tuple[Extender, str]] = []
        for number, entry in enumerate(entries):
            taken = [extender.name for extender, _ in extenders]
            extenders.append(self._extender(entry, taken, where / number / "urlPrefix"))
        return extenders

    def _extender(
        self, entry: ExtenderEntry, taken: Sequence[str], where: Where
    ) -> tuple[Extender, str]:
        named = re.search(r":\{port:([^}]*)\}", entry.url_prefix)
        try:
            url = urlsplit(entry.url_prefix.replace(named[0], "") if named else entry.url_prefix)
            host, port = url.hostname or "", url.port or (443 if url.scheme == "https" else 80)
        except ValueError as error:
            raise where.error(f"urlPrefix is not a URL: {error}") from None
        if url.scheme not in ("http", "https") or not host:
            raise where.error("urlPrefix must begin with http:// or https://, and a host")
        by_name = {program.name: program for program in self.programs}
        if named and named[1] not in by_name:
            raise where.error(unknown("process", named[1], by_name))
        server = by_name[named[1]] if named else self._of_host(host, port, where)
        own_port = server and (named or server.uses("{port}"))
        if not own_port and not (server or _is_loopback(host)):
            raise where.error(
                f"the extender at {host} is not on this machine; make it one of the `processes`"
                " of a subject file, which `schedcheck init --scheduler FILE` drafts"
            )
        base = server.name if server else "extender"
        name = f"{base}-{len(taken) + 1}" if base in taken else base
        verbs = ("filter", "prioritize", "preempt", "bind")
        extender = Extender(
            name=name,
            verbs={path: verb for verb in verbs if (path := getattr(entry, f"{verb}_verb"))},
            tls=url.scheme == "https",
            server=server.name if server else None,
            address=None if own_port else (host if _is_loopback(host) else "127.0.0.1", port),
        )
        return extender, f"{{extender:{name}}}{url.path}"

    def _of_host(self, host: str, port: int, where: Where) -> Program | None:
        for program in self.programs:
            if {host, f"{host}:{port}"} & set(self.serves[program.name]):
                return program
        service, namespace, *_ = [*host.split("."), ""]
        server = None if _is_loopback(host) else self._of_service(namespace, service, where)
        undeclared = [p for p in self.programs if not self.serves[p.name]]
        return server or (undeclared[0] if len(undeclared) == 1 else None)

    def _of_service(self, namespace: str, name: str, where: Where) -> Program | None:
        for program in self.programs:
            if {name, f"{namespace}/{name}"} & set(self.serves[program.name]):
                return program
        accounts = {container.account for container in self.install.behind(namespace, name)}
        servers = [program for program in self.programs if program.account in accounts]
        if len(servers) > 1:
            names = " or ".join(program.name for program in servers)
            raise where.error(f"{names} may serve this; give one of them `serves: [{name}]`")
        return servers[0] if servers else None


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
