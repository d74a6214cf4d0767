"""Learns which workloads an operator makes, by running it once on a cluster of its own."""

import contextlib
from collections.abc import Callable, Sequence

from schedcheck.clusters.admin import Admin
from schedcheck.clusters.binaries import Binaries
from schedcheck.clusters.local import LocalCluster
from schedcheck.documents import Where
from schedcheck.objects import Obj
from schedcheck.processes import private_folder, reserved_port
from schedcheck.processes.log import HEAD_BYTES
from schedcheck.processes.ports import closed_port
from schedcheck.processes.waiting import eventually
from schedcheck.subjects.applying import apply_all
from schedcheck.subjects.install import Install
from schedcheck.subjects.launch import Launch
from schedcheck.subjects.program import Program
from schedcheck.subjects.subject import DEFAULT_NAME

_SECONDS = 120


def operated(
    install: Install,
    operator: Program,
    *,
    given: Sequence[str],
    lacking: Callable[[Install], list[str]],
    release: Binaries,
    where: Where,
) -> Install:
    """The install, with the Deployments that its operator makes and the ConfigMaps that they mount.

    `given` are the keys of ConfigMaps that hold further manifests for it. `lacking` names the
    programs that an install does not run yet.
    """
    embedded = [manifest for key in given for manifest in install.objects_under(key)]
    with contextlib.ExitStack() as stack:
        cluster = stack.enter_context(LocalCluster(release, bare=True))
        folder = stack.enter_context(private_folder())
        apply_all(cluster.admin, install.with_more(embedded).applied())
        for port in operator.closed_ports:
            stack.enter_context(closed_port(port))
        launch = Launch(
            operator,
            folder / "operator",
            name=DEFAULT_NAME,
            replica="a",
            replicas=1,
            port=stack.enter_context(reserved_port()),
            url=cluster.endpoint.url,
            ca_file=cluster.endpoint.ca_file,
            token=cluster.endpoint.token,
        )
        child = launch.start(log=folder / "operator.log", log_limit=HEAD_BYTES)
        stack.callback(child.kill)
        whole = install

        def is_over() -> bool:
            nonlocal whole
            has_exited = child.poll() is not None
            whole = install.with_more((made, where) for made in _made(cluster.admin))
            return has_exited or not lacking(whole)

        eventually(is_over, within=_SECONDS, every=0.5)
        if missing := lacking(whole):
            when = f"in {_SECONDS}s" if child.poll() is None else "before it exited"
            child.kill()
            raise where.error(
                f"the operator made no Deployment that runs {' or '.join(missing)} {when}."
                f" Its output ends:\n{child.tail(15)}"
            )
        return whole


def _made(admin: Admin) -> list[Obj]:
    """Each Deployment whose ConfigMaps all exist, and those ConfigMaps."""
    deployments, made = admin.list("Deployment"), {}
    for deployment in deployments:
        namespace = deployment["metadata"]["namespace"]
        objects = [deployment]
        for volume in deployment["spec"]["template"]["spec"].get("volumes", ()):
            if source := volume.get("configMap"):
                objects.append(admin.get("ConfigMap", source["name"], namespace) or {})
        for obj in objects if all(objects) else ():
            meta = {"name": obj["metadata"]["name"], "namespace": namespace}
            made[obj["kind"], namespace, meta["name"]] = obj | {"metadata": meta}
    return list(made.values())
