import json

import pytest

from schedcheck.subjects.described import from_file
from tests.flawed.subject import subject_file
from tests.harness.runner.playing import Played


def roles(verbs):
    groups = ["", "storage.k8s.io", "policy", "resource.k8s.io"]
    everything = {"apiGroups": groups, "resources": ["*"], "verbs": ["*"]}
    own = {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": verbs}
    rules = [everything, own | {"resourceNames": ["schedcheck"]}]
    kind = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole"}
    return json.dumps(kind | {"metadata": {"name": "toy"}, "rules": rules})


@pytest.mark.parametrize(
    ("granted", "missing"),
    [
        (["watch"], "get, create and update"),
        pytest.param(["update"], "get and create", marks=pytest.mark.slow),
        pytest.param(["get"], "create and update", marks=pytest.mark.slow),
    ],
)
def test_all_the_verbs_that_a_lease_lacks_are_named_at_once(cluster, tmp_path, granted, missing):
    (tmp_path / "rbac.yaml").write_text(roles(granted))
    described = json.loads(subject_file("--elect=true", start=3, progress=2, recovery=3))
    (tmp_path / "toy.yaml").write_text(json.dumps(described | {"rbac": "rbac.yaml"}))
    subject = from_file(tmp_path / "toy.yaml", None)
    played = Played(cluster, tmp_path, "- nodes: node-1\n- pods: web", subject=subject)
    assert [violation.message for violation in played.judgement.violations] == [
        f"{missing} on leases (coordination.k8s.io) in kube-system are missing"
    ]
