"""An install manifest: what to apply of it, and what it says of the programs that it would run."""

import copy
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

import msgspec

from schedcheck.documents import Where, convert, manifests_in, read_embedded
from schedcheck.objects import Obj
from schedcheck.subjects.roles import Account, RoleBook, home_of

WEBHOOK_KINDS = ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")
_LONG_RUNNING = ("Deployment", "StatefulSet", "ReplicaSet", "ReplicationController", "Pod")
_NOT_APPLIED = {
    *(*_LONG_RUNNING, "DaemonSet", "Job", "CronJob"),
    # These lead to the workloads, or guard them.
    *("Service", "Endpoints", "EndpointSlice", "Ingress", "APIService"),
    *("HorizontalPodAutoscaler", "PodDisruptionBudget"),
    # The harness binds a copy of the roles, from which `revoke` can take a permission.
    *("RoleBinding", "ClusterRoleBinding"),
    *WEBHOOK_KINDS,
}


class _Part(msgspec.Struct, rename="camel"):
    """The fields that are read here. Any others are passed over."""


class _Mount(_Part):
    name: str
    mount_path: str
    sub_path: str = ""


class _Field(_Part):
    field_path: str = ""


class _Origin(_Part):
    field_ref: _Field | None = None
    secret_key_ref: Obj | None = None


class Variable(_Part):
    name: str
    value: str | int | None = None
    value_from: _Origin | None = None


class _Port(_Part):
    name: str = ""
    container_port: int | None = None


class _Container(_Part):
    name: str = ""
    image: str = ""
    command: list[str] | None = None
    args: list[str] | None = None
    env: list[Variable] | None = None
    ports: list[_Port] | None = None
    volume_mounts: list[_Mount] | None = None


class _Item(_Part):
    key: str
    path: str


class _Source(_Part):
    name: str = ""
    items: list[_Item] | None = None


class _Volume(_Part):
    name: str
    config_map: _Source | None = None
    secret: Obj | None = None
    empty_dir: Obj | None = None


class _PodSpec(_Part):
    containers: list[_Container]
    volumes: list[_Volume] | None = None
    service_account_name: str | None = None
    service_account: str | None = None


class _Meta(_Part):
    labels: Obj | None = None


class _ServicePort(_Part):
    port: int
    target_port: int | str | None = None


class _ServiceSpec(_Part):
    selector: Obj | None = None
    ports: list[_ServicePort] | None = None


class _Pod(_Part):
    spec: _PodSpec
    metadata: _Meta | None = None


class _ConfigMap(_Part):
    data: dict[str, str] | None = None


@dataclass(frozen=True, kw_only=True)
class Container:
    """A container of a workload that keeps running."""

    workload: str
    name: str
    image: str
    command: list[str]  # empty for the image's own
    args: list[str]
    env: list[Variable]
    ports: dict[str, int | None]  # by name
    account: Account
    labels: Obj  # its pod's
    files: dict[str, tuple[str, Where]]  # from ConfigMaps, by their path in the container
    secrets: list[str]  # the folders where Secrets are mounted
    scratch: list[str]  # the folders that start empty
    where: Where

    @property
    def program(self) -> str:
        """The name of what it runs: by its command, or else by its image."""
        image = self.image.partition("@")[0].rpartition("/")[2].partition(":")[0]
        return PurePosixPath(self.command[0]).name if self.command else image

    @property
    def mounted(self) -> dict[str, str]:
        """The text of its ConfigMap files, by file name."""
        return {PurePosixPath(path).name: text for path, (text, _) in self.files.items()}


class Install:
    def __init__(self, manifests: Iterable[tuple[Obj, Where]]) -> None:
        self._manifests = [(m, where) for m, where in manifests if not _is_helm_test(m)]
        self._home = home_of(self._manifests)
        self.roles = RoleBook(self._manifests)
        self.containers: list[Container] = []
        for manifest, where in self._of(*_LONG_RUNNING):
            self.containers += self._containers(manifest, where)

    def applied(self) -> list[tuple[Obj, Where]]:
        """What is applied to the cluster, each with a namespace in case its kind has them."""
        return [
            (
                manifest | {"metadata": {**manifest["metadata"], "namespace": self._in(manifest)}},
                where,
            )
            for manifest, where in self._manifests
            if manifest["kind"] not in _NOT_APPLIED
        ]

    def with_more(self, manifests: Iterable[tuple[Obj, Where]]) -> "Install":
        return Install([*self._manifests, *manifests])

    def definitions(self) -> set[str]:
        """The names of its CRDs."""
        return {m["metadata"].get("name", "") for m, _ in self._of("CustomResourceDefinition")}

    def api_groups(self) -> set[str]:
        """The groups that it defines kinds in, or that its roles name."""
        groups = {name.partition(".")[2] for name in self.definitions()}
        for role, _ in self._of("Role", "ClusterRole"):
            for rule in role.get("rules") or ():
                groups.update(rule.get("apiGroups") or ())
        return groups

    def objects_under(self, key: str) -> Iterator[tuple[Obj, Where]]:
        """The manifests that any of its ConfigMaps holds as text under a key."""
        for manifest, where in self._of("ConfigMap"):
            text = (convert(manifest, _ConfigMap, where).data or {}).get(key, "")
            for document, at in read_embedded(text, where / "data" / key):
                yield from manifests_in(document, at)

    def accounts(self) -> set[Account]:
        declared = {(self._in(m), m["metadata"]["name"]) for m, _ in self._of("ServiceAccount")}
        return declared | self.roles.accounts | {container.account for container in self.containers}

    def secret_variables(self) -> frozenset[str]:
        """The names of the variables that a workload takes from a Secret."""
        names = set()
        for container in self.containers:
            for variable in container.env:
                if variable.value_from and variable.value_from.secret_key_ref:
                    names.add(variable.name)
        return frozenset(names)

    def mounted_by(self, account: Account | None) -> dict[str, str]:
        """The ConfigMap files of the workloads that run under an account, by file name."""
        files = {}
        for container in self.containers:
            if container.account == account:
                files.update(container.mounted)
        return files

    def behind(self, namespace: str, service: str) -> list[Container]:
        """The containers of the pods that a Service selects; any namespace will do for ""."""
        selected = []
        for home, spec in self._services(namespace, service):
            for container in self.containers:
                if container.account[0] == home and _selects(spec.selector, container.labels):
                    selected.append(container)
        return selected

    def target_ports(self, namespace: str, service: str) -> list[int | str]:
        """The numbers or names of the ports that a Service leads to."""
        ports = []
        for _, spec in self._services(namespace, service):
            ports += [port.target_port or port.port for port in spec.ports or ()]
        return ports

    def webhooks(self) -> Iterator[tuple[Obj, Obj, Where]]:
        """Each admission webhook that calls a Service: its configuration, itself, and its place."""
        for manifest, where in self._of(*WEBHOOK_KINDS):
            hooks = convert(manifest.get("webhooks") or [], list[Obj], where / "webhooks")
            for number, hook in enumerate(copy.deepcopy(hooks)):
                at = where / "webhooks" / number
                client = convert(hook.get("clientConfig"), Obj, at / "clientConfig")
                if service := convert(client.get("service") or {}, Obj, at / "clientConfig"):
                    service = (
                        {"name": ""} | service | {"namespace": self._in({"metadata": service})}
                    )
                    yield manifest, hook | {"clientConfig": {"service": service}}, at

    def _of(self, *kinds: str) -> Iterator[tuple[Obj, Where]]:
        return ((m, where) for m, where in self._manifests if m["kind"] in kinds)

    def _in(self, manifest: Obj) -> str:
        return str(manifest["metadata"].get("namespace") or self._home)

    def _services(self, namespace: str, name: str) -> Iterator[tuple[str, _ServiceSpec]]:
        for manifest, where in self._of("Service"):
            if manifest["metadata"].get("name") == name and namespace in ("", self._in(manifest)):
                spec = convert(manifest.get("spec") or {}, _ServiceSpec, where / "spec")
                yield self._in(manifest), spec

    def _containers(self, manifest: Obj, where: Where) -> Iterator[Container]:
        namespace = self._in(manifest)
        template: object = manifest
        if manifest["kind"] != "Pod":
            template, where = (manifest.get("spec") or {}).get("template"), where / "spec"
            where /= "template"
        pod = convert(template, _Pod, where)
        volumes = {volume.name: volume for volume in pod.spec.volumes or ()}
        account = pod.spec.service_account_name or pod.spec.service_account or "default"
        for number, container in enumerate(pod.spec.containers):
            mounts = [
                (m, volumes[m.name]) for m in container.volume_mounts or () if m.name in volumes
            ]
            files: dict[str, tuple[str, Where]] = {}
            for mount, volume in mounts:
                files.update(self._files(namespace, mount, volume))
            yield Container(
                workload=manifest["metadata"].get("name", ""),
                name=container.name,
                image=container.image,
                command=container.command or [],
                args=container.args or [],
                env=container.env or [],
                ports={port.name: port.container_port for port in container.ports or ()},
                account=(namespace, account),
                labels=(pod.metadata or _Meta()).labels or {},
                files=files,
                secrets=[mount.mount_path for mount, volume in mounts if volume.secret],
                scratch=[m.mount_path for m, volume in mounts if volume.empty_dir is not None],
                where=where / "spec" / "containers" / number,
            )

    def _files(
        self, namespace: str, mount: _Mount, volume: _Volume
    ) -> Iterator[tuple[str, tuple[str, Where]]]:
        source = volume.config_map
        for manifest, where in self._of("ConfigMap"):
            if source and (self._in(manifest), manifest["metadata"].get("name")) == (
                namespace,
                source.name,
            ):
                data = convert(manifest, _ConfigMap, where).data or {}
                for item in source.items or [_Item(key, key) for key in data]:
                    if item.key in data and mount.sub_path in ("", item.path):
                        path = PurePosixPath(mount.mount_path, "" if mount.sub_path else item.path)
                        yield str(path), (data[item.key], where / "data" / item.key)


def _selects(selector: Obj | None, labels: Obj) -> bool:
    if not selector:
        return False
    return all(labels.get(key) == value for key, value in selector.items())


def _is_helm_test(manifest: Obj) -> bool:
    hook = (manifest["metadata"].get("annotations") or {}).get("helm.sh/hook")
    return str(hook).startswith("test")
