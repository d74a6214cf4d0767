"""Simulates the kubelets and a volume provisioner, for nodes that are not real.

A placed pod runs once its claims are bound to volumes that its node can reach, unless it is
annotated to stay starting. A deleted pod ends at once, unless its grace period is longer than
the default: then it takes all of it.
A pod on a node that does not exist is left alone, as no kubelet would see it.
"""

import asyncio
import contextlib
import datetime

from schedcheck.clusters import STAY
from schedcheck.clusters.api import JSON, ApiError, AsyncApi
from schedcheck.clusters.endpoint import Endpoint
from schedcheck.clusters.feed import Feed
from schedcheck.clusters.provisioner import volume_for
from schedcheck.objects import Obj
from schedcheck.rules import unreachable

_DEFAULT_GRACE = 30


class Agent:
    """Plays the kubelets and the provisioner, on an event loop, until its task is cancelled."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._changed = asyncio.Event()
        self._synced: dict[str, str] = {}  # the version at which each object was acted on

    async def start(self) -> None:
        self._task = asyncio.create_task(self._run())

    async def _run(self) -> None:
        api = self._api = AsyncApi(self._endpoint)
        async with contextlib.aclosing(api), asyncio.TaskGroup() as group:
            self._nodes = Feed(api, "/api/v1/nodes")
            self._pods = Feed(api, "/api/v1/pods", "spec.nodeName!=")
            self._claims = Feed(api, "/api/v1/persistentvolumeclaims")
            self._classes = Feed(api, "/apis/storage.k8s.io/v1/storageclasses")
            self._volumes = Feed(api, "/api/v1/persistentvolumes")
            for feed in (self._nodes, self._pods, self._claims, self._classes, self._volumes):
                await feed.begin()
                group.create_task(self._follow(feed))
            while True:
                self._changed.clear()
                await self._sync_all()
                with contextlib.suppress(TimeoutError):  # grace periods end, and writes fail
                    await asyncio.wait_for(self._changed.wait(), 1)
                await asyncio.sleep(0.02)

    async def _follow(self, feed: Feed) -> None:
        async for seen in feed.changes():
            if seen.event == "deleted":
                self._synced.pop(seen.object["metadata"]["uid"], None)
            self._changed.set()

    async def _sync_all(self) -> None:
        nodes, classes = _by_name(self._nodes), _by_name(self._classes)
        claims, volumes = _by_name(self._claims), _by_name(self._volumes)
        bound = {}
        for key, claim in claims.items():
            name = claim["spec"].get("volumeName", "")
            if claim.get("status", {}).get("phase") == "Bound" and name in volumes:
                bound[key] = volumes[name]
        for claim in claims.values():
            if volume := volume_for(claim, classes, nodes):
                await self._send(claim, "POST", "/api/v1/persistentvolumes", volume)
        for pod in list(self._pods.objects.values()):
            if node := nodes.get(pod["spec"]["nodeName"]):
                await self._sync_pod(pod, node, bound)

    async def _sync_pod(self, pod: Obj, node: Obj, bound: dict[str, Obj]) -> None:
        meta = pod["metadata"]
        path = f"/api/v1/namespaces/{meta['namespace']}/pods/{meta['name']}"
        if "deletionTimestamp" in meta:
            if _has_stopped(meta):
                options = {"gracePeriodSeconds": 0, "preconditions": {"uid": meta["uid"]}}
                await self._send(pod, "DELETE", path, options)
        elif _can_start(pod, node, bound):
            await self._send(pod, "PATCH", f"{path}/status", _running(pod))

    async def _send(self, cause: Obj, method: str, path: str, body: Obj) -> None:
        """Sends a write, unless one has already been made for this version of `cause`."""
        uid, rv = cause["metadata"]["uid"], cause["metadata"]["resourceVersion"]
        if self._synced.get(uid) == rv:
            return
        media = "application/strategic-merge-patch+json" if method == "PATCH" else JSON
        try:
            await self._api.send(method, path, body, media)
        except ApiError as error:
            if error.status not in (404, 409):
                return  # it is tried again at the next sync
        self._synced[uid] = rv


def _by_name(feed: Feed) -> dict[str, Obj]:
    """The feed's objects by name, or by `namespace/name` if they have a namespace."""
    metas = ((obj["metadata"], obj) for obj in feed.objects.values())
    return {f"{meta.get('namespace', '')}/{meta['name']}".lstrip("/"): obj for meta, obj in metas}


def _has_stopped(meta: Obj) -> bool:
    due = datetime.datetime.fromisoformat(meta["deletionTimestamp"])
    short_grace: bool = meta.get("deletionGracePeriodSeconds", 0) <= _DEFAULT_GRACE
    return short_grace or due <= datetime.datetime.now(datetime.UTC)


def _can_start(pod: Obj, node: Obj, bound: dict[str, Obj]) -> bool:
    """Whether a kubelet would start the pod. `bound` maps each bound claim to its volume."""
    meta = pod["metadata"]
    if pod["status"].get("phase") != "Pending" or STAY in meta.get("annotations", {}):
        return False
    for volume in pod["spec"].get("volumes", ()):
        name = volume.get("persistentVolumeClaim", {}).get("claimName")
        if "ephemeral" in volume:
            name = f"{meta['name']}-{volume['name']}"
        backing = bound.get(f"{meta['namespace']}/{name}")
        if name and (backing is None or unreachable(backing, node)):
            return False
    return True


def _running(pod: Obj) -> Obj:
    now = datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    conditions = [
        {"type": name, "status": "True", "lastTransitionTime": now}
        for name in ("PodScheduled", "Initialized", "ContainersReady", "Ready")
    ]
    started = pod["status"].get("startTime", now)
    return {
        "metadata": {"resourceVersion": pod["metadata"]["resourceVersion"]},
        "status": {"phase": "Running", "startTime": started, "conditions": conditions},
    }
