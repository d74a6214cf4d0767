"""Fencing objects that admission keeps a touch from changing."""

import asyncio
import bisect

import pytest

from refsched.api.client import Client
from refsched.api.credentials import load
from refsched.fencing.touch import outdate
from refsched.objects import KINDS
from schedcheck.clusters.api import ApiError
from tests.scheduler.running.rig import ALONE, NEVER_EXPIRING
from tests.scheduler.running.test_placing import claim, local_volume
from tests.scheduler.running.test_verbatim import DRIVER, allocation, apply, configured
from tests.scheduler.running.webhook import freeze, guard, strip, undo

SLOW = pytest.mark.slow
PROTECTED = {"metadata": {"finalizers": ["resource.kubernetes.io/delete-protection"]}}


def resource_claim(rig, name):
    request = {"name": "r", "exactly": {"deviceClassName": "gpu"}}
    return apply(rig, "ResourceClaim", name, spec={"devices": {"requests": [request]}})


def one_gpu(rig):
    apply(rig, "DeviceClass", "gpu", spec={})
    pool = {"name": "n1", "generation": 1, "resourceSliceCount": 1}
    spec = {"driver": DRIVER, "nodeName": "n1", "pool": pool, "devices": [{"name": "d"}]}
    apply(rig, "ResourceSlice", "n1", spec=spec)


@pytest.mark.parametrize("admission", [strip, undo, guard])
def test_every_kind_gets_a_new_version_from_every_touch(rig, webhook, admission):
    rig.node("n1")
    apply(rig, "DeviceClass", "gpu", spec={})
    rig.pod("waiting"), rig.pod("victim", nodeName="n1")
    local_volume(rig, "volume", "n1"), claim(rig, "claim")
    resource_claim(rig, "plain"), configured(rig, "configured")
    kinds = {"waiting": "Pod", "victim": "Pod", "volume": "PersistentVolume"}
    kinds |= {"claim": "PersistentVolumeClaim"}
    kinds |= {"plain": "ResourceClaim", "configured": "ResourceClaim"}
    webhook.on_update = dict.fromkeys(kinds, admission)

    async def unchanged():
        credentials, names = load(str(rig.kubeconfig)), set()
        client = Client(credentials, lambda: credentials)
        try:
            for name, kind in [*kinds.items()] * 3:
                before = KINDS[kind].convert(rig.admin.get(kind, name))
                after = await asyncio.wait_for(outdate(client, before), 20)
                if after.version == before.version:
                    names.add(name)
        finally:
            await client.close()
        return names

    assert asyncio.run(unchanged()) == set()


def add_with_bind_held(rig, webhook, name, admission):
    webhook.on_update[name] = admission
    webhook.hold_bind(name)
    rig.pod(name, cpu="2")


def fail_over(rig, leader, *flags):
    """Starts a successor, with a higher pod waiting for the room, and one that needs none."""
    leader.stop()
    rig.urgent_pod()
    rig.pod("small", cpu="0")
    rig.start(*flags)


@pytest.mark.parametrize("admission", [strip, pytest.param(undo, marks=SLOW)])
def test_a_late_bind_does_not_land_though_a_webhook_drops_the_touch(rig, webhook, admission):
    def but_for_its_reason(request):
        """Rejects the condition that says why the pod waits, which would fence it by chance."""
        conditions = request["object"]["status"].get("conditions", [])
        return None if conditions and "Insufficient" in str(conditions) else admission(request)

    rig.node("n1")
    add_with_bind_held(rig, webhook, "early", but_for_its_reason)
    leader = rig.start(*NEVER_EXPIRING)  # even a dropped touch changes managedFields the first time
    webhook.held("early")
    fail_over(rig, leader, *NEVER_EXPIRING)
    assert rig.bound("urgent") == "n1"
    assert not webhook.deliver("early")


def test_pods_that_cannot_be_changed_are_bound_where_their_late_binds_would_land(rig, webhook):
    pods = [f"early-{number}" for number in range(4)]
    for number in range(4):
        rig.node(f"n{number}")
    leader = rig.start(*NEVER_EXPIRING)
    assert leader.says("scheduling the pods")
    for name in pods:
        add_with_bind_held(rig, webhook, name, freeze)
    nodes = {name: webhook.held(name) for name in pods}
    fail_over(rig, leader, *NEVER_EXPIRING)
    assert rig.bound("small")
    assert not any(map(webhook.deliver, pods))
    assert {name: rig.node_of(name) for name in pods} == nodes
    assert rig.node_of("urgent") is None


def test_with_no_list_such_a_pod_goes_first_and_one_that_fits_nowhere_stops_no_other(rig, webhook):
    rig.node("n1")
    webhook.code = 409  # a webhook may reject with any status
    webhook.on_update["huge"] = freeze
    rig.pod("huge", cpu="100")
    leader = rig.start(ALONE)
    assert leader.says("scheduling the pods")
    add_with_bind_held(rig, webhook, "early", freeze)
    webhook.held("early")
    fail_over(rig, leader, ALONE)
    assert rig.bound("small")
    assert not webhook.deliver("early")
    assert (rig.node_of("early"), rig.node_of("urgent")) == ("n1", None)


@SLOW
def test_an_unanswered_bind_of_such_a_pod_keeps_its_room(rig, webhook):
    rig.node("n1")
    assert rig.start(ALONE).says("scheduling the pods")
    add_with_bind_held(rig, webhook, "early", freeze)
    webhook.held("early")
    rig.urgent_pod()
    rig.until(lambda: rig.node_of("early") or rig.node_of("urgent"))
    assert not webhook.deliver("early")
    assert rig.node_of("urgent") is None


def test_a_claim_that_cannot_be_changed_holds_up_only_pods_with_devices(rig, webhook):
    rig.node("n1"), one_gpu(rig)
    resource_claim(rig, "frozen"), resource_claim(rig, "next")
    rig.admin.patch("ResourceClaim", "frozen", PROTECTED)
    local_volume(rig, "disk", "n1"), claim(rig, "data")
    webhook.on_update = dict.fromkeys(["frozen", "disk", "data"], freeze)
    rig.pod("train", resourceClaims=[{"name": "c", "resourceClaimName": "next"}])
    rig.pod("web")
    rig.start(ALONE)

    assert rig.bound("web") == "n1"
    reason = rig.until(lambda: rig.condition("train", "PodScheduled"))
    assert "resourceclaim default/frozen" in reason.get("message", "")
    del webhook.on_update["frozen"]
    assert rig.bound("train") == "n1"


def test_with_no_list_an_allocated_claim_is_touched_though_its_mark_was_dropped(rig):
    apply(rig, "DeviceClass", "gpu", spec={})
    users = [{"resource": "jobs", "apiGroup": "batch", "name": "a", "uid": "a"}]
    configured(rig, "c", status={"allocation": allocation(), "reservedFor": users})
    assert rig.start(ALONE).says("scheduling the pods")
    assert "refsched/fence" in rig.admin.get("ResourceClaim", "c")["metadata"].get(
        "annotations", {}
    )


@SLOW
def test_a_pod_too_large_for_etcd_to_store_a_touch_stops_no_other(rig):
    def pad(size):
        rig.admin.patch("Pod", "large", {"metadata": {"annotations": {"padding": "x" * size}}})

    def is_too_large(size):
        try:
            pad(size)
        except ApiError:
            return True
        return False

    rig.pod("large", containers=[{"name": "c", "image": "i", "args": ["x" * 1_500_000]}])
    sizes = range(0, 100_000, 16)  # etcd takes 1.5 MiB
    pad(sizes[bisect.bisect(sizes, False, key=is_too_large) - 1])
    rig.node("n1")
    rig.pod("web")
    try:
        replica = rig.start(ALONE)
        assert rig.bound("web") == "n1"
        assert "cannot fence default/large" in replica.tail(100)
    finally:
        pad(0)  # or it could not be deleted
