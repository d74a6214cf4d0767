import json

import psutil

from schedcheck.clusters.api import MERGE_PATCH
from tests.scheduler.running.rig import ALONE, NEVER_EXPIRING, manifests


def withhold(rig, resource):
    role = next(each for each in manifests("rbac.yaml") if each["kind"] == "ClusterRole")
    for rule in role["rules"]:
        rule["resources"] = [each for each in rule["resources"] if each != resource]
    rig.admin.apply(role)


def test_sigterm_hands_the_lease_over_without_waiting_for_it_to_expire(rig):
    rig.node("n1")
    first = rig.start(*NEVER_EXPIRING)
    holder = rig.until(rig.holder)
    second = rig.start(*NEVER_EXPIRING, "--listen=0")
    rig.until(lambda: second.get("/readyz") == (200, "ok\n"))
    assert "refsched_leader 0.0" in second.get("/metrics")[1]
    assert not [c for c in psutil.Process(first.pid).net_connections() if c.status == "LISTEN"]

    first.terminate()
    assert first.wait(30) == 0
    rig.pod("web")
    assert rig.bound("web") == "n1"
    assert rig.holder() not in (holder, None)
    rig.until(lambda: 'attempts_total{result="scheduled"} 1.0' in second.get("/metrics")[1])
    assert "refsched_leader 1.0" in second.get("/metrics")[1]


def test_a_leader_whose_lease_is_taken_stands_by_and_then_leads_again_as_new(rig):
    def give_lease_to(holder):
        patch = {"spec": {"holderIdentity": holder}}
        return rig.admin.patch("Lease", "refsched", patch, namespace="kube-system")

    rig.node("n1")
    replica = rig.start(*NEVER_EXPIRING)
    assert replica.says("scheduling the pods")
    holder = rig.holder()
    before = give_lease_to("someone-else")["spec"]["leaseTransitions"]
    rig.pod("web")
    assert replica.says("lost the lease")
    assert rig.node_of("web") is None

    give_lease_to(holder)
    assert rig.bound("web") == "n1"
    assert "refsched/fence" in rig.admin.get("Pod", "web")["metadata"]["annotations"]
    lease = rig.admin.get("Lease", "refsched", "kube-system")
    assert lease["spec"]["leaseTransitions"] == before + 1


def test_a_successor_touches_what_the_lease_lists_and_all_else_only_if_the_lease_is_gone(rig):
    rig.node("n1")
    first = rig.start(*NEVER_EXPIRING)
    rig.until(lambda: rig.holder() and not rig.listed()["unknown"])
    first.terminate()
    assert first.wait(30) == 0
    versions = {name: rig.pod(name)["metadata"]["resourceVersion"] for name in ("a", "b", "c")}
    targets = {"pods": [f"default/a@{versions['a']}", "default/b@1", "default/gone@1"]}
    annotations = {"refsched/in-flight": json.dumps(rig.listed() | {"targets": targets})}
    patch = {"metadata": {"annotations": annotations}}
    as_refsched = (
        rig.admin.ref("Lease", "refsched", "kube-system").path() + "?fieldManager=refsched"
    )
    rig.admin.api.call("PATCH", as_refsched, patch, MERGE_PATCH)

    second = rig.start(*NEVER_EXPIRING)
    assert [rig.bound(name) for name in versions] == ["n1"] * 3
    assert rig.touched() == {"a"}
    rig.until(lambda: not rig.listed()["targets"])

    second.pause()
    rig.pod("d")
    rig.admin.delete("Lease", "refsched", "kube-system")
    second.resume()
    assert rig.bound("d") == "n1"
    assert rig.touched() == {"a", "d"}


def test_a_missing_permission_is_named_with_its_rule_until_it_is_granted(rig):
    withhold(rig, "storageclasses")
    rig.node("n1")
    rig.pod("web")
    replica = rig.start(ALONE, "--listen=0")

    assert replica.says(
        '{"apiGroups": ["storage.k8s.io"], "resources": ["storageclasses"], '
        '"verbs": ["list", "watch"]}'
    )
    status, text = replica.get("/readyz")
    assert status == 503
    assert "missing permission to list and watch storageclasses" in text
    assert replica.get("/healthz")[0] == 200

    withhold(rig, "nothing")
    assert rig.bound("web") == "n1"
    rig.until(lambda: replica.get("/readyz")[0] == 200)

    withhold(rig, "pods/binding")
    rig.until(lambda: not rig.may({"verb": "create", "resource": "pods", "subresource": "binding"}))
    rig.pod("late")
    assert replica.says("missing permission to create pods/binding; add")
    assert replica.get("/readyz")[0] == 503
    withhold(rig, "nothing")
    assert rig.bound("late") == "n1"
    rig.until(lambda: replica.get("/readyz")[0] == 200)
