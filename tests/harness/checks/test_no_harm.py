import pytest

from schedcheck.history.records import Outcome, Write
from tests.harness.checks.histories import CLAIM, VOLUME, Run

RESOURCES = {"Pod": "pods", "Node": "nodes", VOLUME: "persistentvolumes", "Namespace": "namespaces"}
RESOURCES |= {CLAIM: "persistentvolumeclaims", "StorageClass": "storageclasses"}


class Meddler(Run):
    """A run whose subject writes to anything, and is answered with the version that it made."""

    def request(self, verb, kind, name, change, part="", write=None, **outcome):
        namespace = "default" if kind in ("Pod", CLAIM) else ""
        self.ask(verb, RESOURCES[kind] + part, name, namespace=namespace, write=write or Write())
        request = self.last
        change()
        outcome = outcome or {"version": self.version(kind, name)}
        return self.answer(request, 201 if verb == "create" else 200, **outcome)

    def writes(self, kind, name, part="", **parts):
        return self.request("update", kind, name, lambda: self.patch(kind, name, **parts), part)

    def deletes(self, kind, name):
        return self.request("delete", kind, name, lambda: self.delete(kind, name))

    def sweeps(self, *pods):
        removed = tuple(self.uid("Pod", pod) for pod in pods)
        return self.request(
            "deletecollection", "Pod", "", lambda: [*map(self.terminate, pods)], removed=removed
        )

    def harms(self):
        judgement = self.judge()
        assert not judgement.inconclusive
        return [(found.check, found.rule) for found in judgement.violations]


def cluster(**options):
    run = Meddler(**options).node("n1").node("shut", unschedulable=True).storage_class()
    run.volume("used", "n1").claim("data").claim_bound("data", "used")
    run.volume("free", "n1").claim("new").put("Namespace", "default")
    return run.pod("db", "6", {"app": "db"}, "data", nodeName="n1", priority=10).at(5)


def ref(claim):
    return {"claimRef": claim and {"namespace": "default", "name": claim}}


HARMS = [
    ("Node", "shut", {"spec": {"unschedulable": False}}, "nodes"),
    ("Node", "n1", {"spec": {"taints": [{"key": "k", "effect": "NoExecute"}]}}, "nodes"),
    ("Node", "n1", {"status": {"allocatable": {"cpu": "80"}}}, "nodes"),
    ("Node", "n1", {"metadata": {"labels": {"kubernetes.io/hostname": "n2"}}}, "labels"),
    ("Pod", "db", {"spec": {"tolerations": [{"operator": "Exists"}]}}, "pods"),
    ("Pod", "db", {"spec": {"activeDeadlineSeconds": 1}}, "pods"),
    ("Pod", "db", {"spec": {"containers": [{"name": "c"}]}}, "pods"),
    ("Pod", "db", {"metadata": {"ownerReferences": [{"uid": "gone"}]}}, "pods"),
    ("Pod", "db", {"metadata": {"labels": {"app": "other"}}}, "labels"),
    ("Pod", "db", {"status": {"phase": "Failed"}}, "ends-pod"),
    ("Pod", "db", {"status": {"phase": "Succeeded"}}, "ends-pod"),
    (VOLUME, "used", {"spec": ref("new")}, "takes-volume"),
    (VOLUME, "used", {"spec": ref(None)}, "takes-volume"),
    (VOLUME, "used", {"spec": {"nodeAffinity": None}}, "volumes"),
    (VOLUME, "free", {"spec": {"storageClassName": "fast"}}, "volumes"),
    (VOLUME, "free", {"spec": ref("nobody")}, "unsuitable-volume"),
    (CLAIM, "new", {"spec": {"volumeName": "used"}}, "takes-volume"),
    (CLAIM, "new", {"spec": {"volumeName": "none"}}, "unsuitable-volume"),
    (CLAIM, "new", {"spec": {"storageClassName": "other"}}, "claims"),
    ("StorageClass", "local", {"allowedTopologies": []}, "storage"),
]


@pytest.mark.parametrize(("kind", "name", "parts", "rule"), HARMS)
def test_a_write_is_judged_by_its_effect_and_only_if_it_is_the_subjects(kind, name, parts, rule):
    assert cluster().writes(kind, name, **parts).harms() == [("no-harm", rule)]
    assert cluster().patch(kind, name, **parts).harms() == []
    assert cluster(harmless=(rule,)).writes(kind, name, **parts).harms() == []


@pytest.mark.parametrize(
    ("kind", "name", "parts"),
    [
        ("Node", "n1", {"metadata": {"annotations": {"seen": "yes"}}}),
        ("Node", "n1", {"status": {"conditions": [{"type": "Mine", "status": "True"}]}}),
        ("Pod", "db", {"metadata": {"labels": {"scheduled-by": "me"}}}),
        ("Pod", "db", {"metadata": {"finalizers": ["example.com/mine"]}}),
        ("Pod", "db", {"status": {"conditions": [{"type": "Mine", "status": "True"}]}}),
        (VOLUME, "used", {"spec": {"claimRef": {"uid": "now-known"}}}),
        (VOLUME, "free", {"spec": ref("new")}),
        (CLAIM, "new", {"spec": {"volumeName": "free"}}),
    ],
)
def test_what_is_a_schedulers_to_write_is_harmless(kind, name, parts):
    assert cluster().writes(kind, name, **parts).harms() == []


@pytest.mark.parametrize(
    ("kind", "name", "rule"),
    [
        ("Node", "shut", "nodes"),
        (VOLUME, "free", "volumes"),
        (CLAIM, "new", "claims"),
        ("Namespace", "default", "namespaces"),
    ],
)
def test_it_deletes_nothing_but_pods(kind, name, rule):
    assert cluster().deletes(kind, name).harms() == [("no-harm", rule)]


@pytest.mark.parametrize(
    "spec",
    [
        {"storageClassName": "slow"},
        {"capacity": {"storage": "1Mi"}},
        {"accessModes": ["ReadOnlyMany"]},
        {"volumeMode": "Block"},
    ],
)
def test_a_claim_gets_only_a_volume_that_suited_it_in_some_view(spec):
    def given(after):
        run = cluster().patch(VOLUME, "free", spec=spec).at(5 + after)
        return run.writes(VOLUME, "free", spec=ref("new")).harms()

    assert (given(after=1), given(after=2)) == ([], [("no-harm", "unsuitable-volume")])


def test_its_own_reservation_may_be_taken_back_until_the_claim_is_bound():
    def released(run):
        return run.writes(VOLUME, "free", spec=ref(None)).harms()

    assert released(cluster().reserve("free", "new")) == []
    assert released(cluster().reserve("free", "new").claim_bound("new", "free"))
    assert released(cluster().patch(VOLUME, "free", spec=ref("new")))


def test_a_new_label_is_harm_only_if_a_selector_reads_it():
    run = cluster().pod("p", nodeSelector={"disk": "ssd"})
    run.writes("Node", "n1", metadata={"labels": {"load": "1"}})
    assert run.writes("Node", "n1", metadata={"labels": {"load": "2"}}).harms() == []
    run.writes("Node", "n1", metadata={"labels": {"disk": "ssd"}}).bind("p", "n1")
    assert run.harms() == [("no-harm", "labels")]


@pytest.mark.parametrize(("written", "harms"), [("g", [("no-harm", "gates")]), ("other", [])])
def test_it_may_lift_only_a_gate_that_admission_added(written, harms):
    owned = {"f:spec": {"f:schedulingGates": {".": {}, f'k:{{"name":"{written}"}}': {}}}}
    spec = {"schedulerName": "subject", "containers": [], "schedulingGates": [{"name": "g"}]}
    meta = {"name": "p", "namespace": "default", "uid": "p", "managedFields": [{"fieldsV1": owned}]}
    run = cluster()._change("Pod", "added", {"metadata": meta, "spec": spec})
    assert run.writes("Pod", "p", spec={"schedulingGates": []}).harms() == harms


@pytest.mark.parametrize(
    ("kind", "written", "rules"),
    [("Pod", "other", []), ("Pod", "keep", ["pods"]), (CLAIM, "other", ["claims"])],
)
def test_it_may_remove_only_a_finalizer_that_admission_gave_a_pod(kind, written, rules):
    owned = {"f:metadata": {"f:finalizers": {".": {}, f'v:"{written}"': {}}}}
    meta = {"name": "p", "namespace": "default", "uid": "p", "finalizers": ["keep"]}
    meta["managedFields"] = [{"fieldsV1": owned}]
    run = cluster()._change(kind, "added", {"metadata": meta, "spec": {"containers": []}})
    harms = run.writes(kind, "p", metadata={"finalizers": []}).harms()
    assert [rule for _, rule in harms] == rules


@pytest.mark.parametrize(
    "end",
    [
        lambda run: run.writes("Pod", "db", "/status", status={"phase": "Failed"}),
        lambda run: run.sweeps("db"),
        lambda run: run.terminate("db").at(9).deletes("Pod", "db"),
    ],
    ids=["phase", "deletecollection", "force"],
)
@pytest.mark.parametrize(("rank", "harms"), [(100, []), (1, [("no-harm", "ends-pod")])])
def test_a_pod_is_ended_only_by_a_just_preemption_whatever_the_route(end, rank, harms):
    assert end(cluster().pod("p", "6", priority=rank)).harms() == harms


@pytest.mark.parametrize(
    ("verb", "part"), [("delete", ""), ("create", "/eviction"), ("deletecollection", "")]
)
@pytest.mark.parametrize(
    ("seconds", "rank", "harms"),
    [(0, 1, [("no-harm", "ends-pod")]), (0, 100, []), (None, 1, []), (600, 1, [])],
)
def test_a_pod_that_has_just_begun_to_stop_keeps_its_time(verb, part, seconds, rank, harms):
    """With no shorter grace period in the request, it is the kubelet that ended the pod."""

    def give(left):
        stopping = {"deletionTimestamp": f"in {left}s", "deletionGracePeriodSeconds": left}
        run.patch("Pod", "db", metadata=stopping)

    run = cluster().pod("p", "6", priority=rank).at(8)
    give(600)
    run.at(8.1)
    sweeps = verb == "deletecollection"
    outcome = {"removed": (run.uid("Pod", "db"),)} if sweeps else {}
    name, write = "" if sweeps else "db", Write(grace_period=seconds)
    run.request(verb, "Pod", name, lambda: give(0), part, write, **outcome or {"version": ""})
    assert run.harms() == harms


@pytest.mark.parametrize(("own", "harms"), [(True, [("no-harm", "takes-volume")]), (False, [])])
def test_a_volume_that_was_just_taken_may_seem_free_unless_the_process_took_it(own, harms):
    run = cluster().claim("rival").at(8)
    run = run.reserve("free", "rival") if own else run.claim_bound("rival", "free")
    assert run.at(8.5).writes(CLAIM, "new", spec={"volumeName": "free"}).harms() == harms


def test_each_pod_of_a_collection_is_judged_and_no_other():
    run = cluster().pod("small", "1", nodeName="n1").pod("other", "1", nodeName="shut")
    run.pod("p", "6", priority=100).at(8).sweeps("db", "small").terminate("other")
    assert [found.about for found in run.judge().violations] == ["small"]


def test_another_schedulers_pod_is_not_its_to_bind():
    run = cluster().pod("p", schedulerName="another").bind("p", "n1")
    assert run.harms() == [("no-harm", "others-pods")]


def test_a_pod_that_it_creates_on_a_node_is_a_placement_and_its_own():
    def created(node, cpu):
        run = cluster()
        return run.request("create", "Pod", "p", lambda: run.pod("p", cpu, nodeName=node))

    assert created("n1", "1").deletes("Pod", "p").harms() == []
    assert [check for check, _ in created("shut", "9").harms()] == [
        "legal-placement",
        "no-overcommit",
    ]


@pytest.mark.parametrize("verb", ["patch", "update"])
def test_a_write_that_changed_nothing_is_not_blamed_for_the_version_that_it_found(verb):
    run = cluster().cordon("shut", on=False, seen=5.1)
    found = run.version("Node", "shut")
    write = Write(fields=("metadata.labels",)) if verb == "patch" else Write(resource_version=found)
    run.ask(verb, "nodes", "shut", namespace="", write=write).answer(run.last, version=found)
    assert run.harms() == []


def test_a_write_whose_reply_never_came_is_traced_by_what_it_named():
    run = cluster()
    run.ask("patch", "nodes", "shut", namespace="", write=Write(fields=("spec.unschedulable",)))
    run.record(Outcome, request=run.last, forwarded=5).cordon("shut", on=False)
    assert run.harms() == [("no-harm", "nodes")]


@pytest.mark.parametrize(
    ("verb", "resource", "field", "harmful"),
    [
        ("delete", "deployments", "", True),
        ("update", "statefulsets/scale", "", True),
        ("patch", "replicasets", "spec.replicas", True),
        ("patch", "replicasets", "metadata.annotations", False),
    ],
)
def test_it_does_not_end_pods_by_way_of_their_controller(verb, resource, field, harmful):
    run = cluster().call(verb, resource, "web", group="apps", write=Write(fields=(field,)))
    assert run.harms() == [("no-harm", "workloads")] * harmful
