"""Other pods are bound, and the lease is kept, while costly ones wait."""

from tests.scheduler.decide.test_limits import LIMIT

SHORT_LEASE = (
    "--leader-elect-lease-duration=6s",
    "--leader-elect-renew-deadline=5s",
    "--leader-elect-retry-period=500ms",
)
RESOURCE = {"apiVersion": "resource.k8s.io/v1"}


def test_costly_selectors_hold_up_neither_a_later_pod_nor_the_lease(rig):
    for number in range(25):
        rig.node(name := f"n{number}")
        devices = [
            {"name": f"d{n}", "capacity": {"memory": {"value": f"{8 * number + n + 1}Gi"}}}
            for n in range(8)
        ]
        pool = {"name": name, "generation": 1, "resourceSliceCount": 1}
        spec = {"driver": "g.io", "nodeName": name, "pool": pool, "devices": devices}
        rig.admin.apply(
            {**RESOURCE, "kind": "ResourceSlice", "metadata": {"name": name}, "spec": spec}
        )
    rig.admin.apply({**RESOURCE, "kind": "DeviceClass", "metadata": {"name": "gpu"}, "spec": {}})
    costly = []
    for number in range(10):
        selector = f'device.capacity["g.io"].memory.isGreaterThan(quantity("{number}"))'
        for variable in "abcd":
            selector = f"[1,2,3,4,5,6,7].all({variable},{selector})"
        ask = {"deviceClassName": "gpu", "selectors": [{"cel": {"expression": selector}}]}
        spec = {"devices": {"requests": [{"name": "r", "exactly": ask}]}}
        name = f"costly-{number}"
        rig.admin.apply(
            {**RESOURCE, "kind": "ResourceClaim", "metadata": {"name": name}, "spec": spec}
        )
        costly.append(rig.pod(name, resourceClaims=[{"name": "c", "resourceClaimName": name}]))
    rig.pod("plain")

    replica = rig.start(*SHORT_LEASE)

    assert rig.bound("plain")
    [event] = rig.until(lambda: rig.events(costly[-1], "FailedScheduling"))
    assert f"{LIMIT}evaluating its device selectors" in event["message"]
    condition = rig.until(lambda: rig.condition("costly-9", "PodScheduled"))
    assert (condition["reason"], condition["message"]) == ("Unschedulable", event["message"])
    assert "lost the lease" not in replica.tail(1000)


def test_a_plain_pod_goes_before_most_of_many_pods_that_each_use_up_their_work(rig):
    def told():
        return [name for name in names if rig.condition(name, "PodScheduled")]

    rig.node("n1")
    for number in range(100):
        rig.pod(f"old-{number}", "1m", nodeName="n1")
    names = [f"costly-{number}" for number in range(5)]
    for name in names:
        absent = [{"key": f"{name}-{n}", "operator": "DoesNotExist"} for n in range(3000)]
        terms = [
            {"topologyKey": "k", "labelSelector": {"matchExpressions": [e] * 2}} for e in absent
        ]
        required = {"requiredDuringSchedulingIgnoredDuringExecution": terms}
        rig.pod(name, affinity={"podAntiAffinity": required})
    rig.pod("plain")

    replica = rig.start(*SHORT_LEASE)

    assert rig.bound("plain")
    rig.until(lambda: told() == names)
    assert LIMIT in rig.condition(names[-1], "PodScheduled")["message"]
    [plain] = [
        pod for pod in rig.admin.list("Pod", "default") if pod["metadata"]["name"] == "plain"
    ]
    last = max(int(rig.admin.get("Pod", name)["metadata"]["resourceVersion"]) for name in names)
    assert int(plain["metadata"]["resourceVersion"]) < last
    assert "lost the lease" not in replica.tail(1000)
