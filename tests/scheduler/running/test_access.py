import asyncio
from itertools import product

from refsched.api import credentials
from refsched.api.access import Need, is_allowed, lacking, unlisted
from refsched.api.client import Client
from tests.scheduler.running.rig import manifests


def test_what_its_rules_show_is_what_the_authorizer_allows(rig):
    role = next(each for each in manifests("rbac.yaml") if each["kind"] == "ClusterRole")
    role["rules"] = [
        {"apiGroups": [""], "resources": ["pods"], "verbs": ["*"]},
        {"apiGroups": ["*"], "resources": ["nodes", "*/binding"], "verbs": ["get"]},
        {"apiGroups": ["apps"], "resources": ["*"], "verbs": ["update"], "resourceNames": ["one"]},
    ]
    rig.admin.apply(role)
    rig.until(lambda: rig.may({"verb": "escalate", "resource": "pods"}))
    needs = [
        Need(*each)
        for each in product(
            ["get", "update"],
            ["pods", "pods/binding", "nodes", "leases"],
            ["", "apps", "coordination.k8s.io"],
            ["", "kube-system"],
            ["", "one", "refsched"],
        )
    ]

    async def ask():
        found = credentials.load(str(rig.kubeconfig))
        client = Client(found, reload=lambda: found)
        try:
            refused = [need for need in needs if not await is_allowed(client, need)]
            return refused, await unlisted(client, needs), await lacking(client, needs)
        finally:
            await client.close()

    refused, doubted, lacked = asyncio.run(ask())
    assert lacked == refused
    assert Need("update", "leases", "coordination.k8s.io", "", "refsched") in refused
    assert Need("update", "leases", "coordination.k8s.io", "kube-system", "refsched") not in doubted
    assert {need.resource for need in set(doubted) - set(refused)} == {"pods/binding"}
