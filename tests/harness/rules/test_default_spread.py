import json

import pytest

from schedcheck.history.policy import Policy
from schedcheck.history.subject import SubjectRules
from schedcheck.rules import open_nodes
from schedcheck.rules.feasibility import feasible_nodes
from tests.harness.cli.commands import results, schedcheck
from tests.harness.rules.objects import node, pod, state, thing, with_meta

WEB = {"app": "web"}
BY_ZONE = {"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "DoNotSchedule"}
SOFT = BY_ZONE | {"whenUnsatisfiable": "ScheduleAnyway"}
NODES = node("a", labels={"zone": "a"}), node("b", labels={"zone": "b"}), node("bare")
ANYWHERE = ["a", "b", "bare"]


def selecting(kind, selector, namespace="default"):
    return thing(kind, "web", namespace=namespace, spec={"selector": selector})


def owned_by(kind, version="apps/v1", **spec):
    owner = {"apiVersion": version, "kind": kind, "name": "web", "controller": True}
    return with_meta(pod(labels=WEB, **spec), ownerReferences=[owner])


REPLICA_SET = selecting("ReplicaSet", {"matchLabels": WEB})


@pytest.mark.parametrize(
    ("waiting", "selector", "owed"),
    [
        (owned_by("ReplicaSet"), REPLICA_SET, ["b"]),
        (owned_by("StatefulSet"), selecting("StatefulSet", {"matchLabels": WEB}), ["b"]),
        (owned_by("ReplicationController", "v1"), selecting("ReplicationController", WEB), ["b"]),
        (pod(labels=WEB), selecting("Service", WEB), ["b"]),
        (pod(labels=WEB), selecting("Service", WEB, "elsewhere"), ANYWHERE),
        (pod(labels=WEB), selecting("Service", {"app": "db"}), ANYWHERE),
        (pod(labels=WEB), selecting("Service", None), ANYWHERE),
        (pod(labels=WEB), REPLICA_SET, ANYWHERE),
        (owned_by("Job", "batch/v1"), REPLICA_SET, ANYWHERE),
        (
            owned_by("StatefulSet", "x.io/v1"),
            selecting("StatefulSet", {"matchLabels": WEB}),
            ANYWHERE,
        ),
        (owned_by("ReplicaSet", topologySpreadConstraints=[SOFT]), REPLICA_SET, ANYWHERE),
    ],
)
def test_default_constraints_narrow_what_is_owed_and_refuse_nothing(waiting, selector, owed):
    cluster = state(*NODES, selector, pod("placed", on="a", labels=WEB))
    cluster.subject = SubjectRules("mine", Policy(default_spread=(BY_ZONE,)))
    assert sorted(open_nodes(waiting, cluster)) == owed
    assert feasible_nodes(waiting, cluster) == ANYWHERE


SCENARIO = """
about: No node has a rack, so the default constraint keeps only the selected pods waiting.
steps:
  - nodes: node-1
  - apply:
      - {apiVersion: v1, kind: Service, metadata: {name: db},
         spec: {clusterIP: None, selector: {app: db}}}
      - apiVersion: apps/v1
        kind: ReplicaSet
        metadata: {name: web}
        spec:
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec: {containers: [{name: main, image: pause}]}
  - start: true
  - pods: {name: db, labels: {app: db}}
  - pods: plain
  - expect: {pods: plain, state: bound}
  - expect: {pods: db, state: pending}
  - expect: {pods: web-*, state: pending}
"""


def test_kube_scheduler_passes_with_a_default_constraint_that_no_node_meets(tmp_path):
    args = {"defaultingType": "List", "defaultConstraints": [BY_ZONE | {"topologyKey": "rack"}]}
    config = {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration"}
    config["profiles"] = [{"pluginConfig": [{"name": "PodTopologySpread", "args": args}]}]
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    (tmp_path / "racks.yaml").write_text(SCENARIO)
    flags = ["--scheduler=config.yaml", "--backend=local", "--k8s=1.34", "-n1"]
    done = schedcheck(tmp_path, "run", "racks.yaml", *flags)
    assert results(tmp_path)["racks"]["verdict"] == "pass", done.output
