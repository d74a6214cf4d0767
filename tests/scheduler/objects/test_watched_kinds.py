"""The table of kinds, against real apiservers and their stock roles."""

import pytest

from refsched.api.optional import OPTIONAL_APIS
from refsched.objects import KINDS, watched_kinds
from schedcheck.clusters import binaries
from schedcheck.clusters.local import LocalCluster


def granted(admin):
    roles = [admin.get("ClusterRole", f"system:{name}-scheduler") for name in ("kube", "volume")]
    return {
        (group, resource)
        for role in roles
        for rule in role["rules"]
        if {"list", "watch"} <= set(rule["verbs"])
        for group in rule["apiGroups"]
        for resource in rule["resources"]
    }


def check(cluster):
    kinds, allowed = watched_kinds(cluster.binaries.minor), granted(cluster.admin)
    expected = {name for name, kind in KINDS.items() if (kind.group, kind.plural) in allowed}
    optional = {kind.name for api in OPTIONAL_APIS for kind in api.kinds}
    assert {kind.name for kind in kinds} == expected - optional
    for kind in kinds:
        assert cluster.admin.api.call("GET", kind.path)["kind"] == f"{kind.name}List"


def test_we_watch_just_what_the_stock_roles_allow(bare_cluster):
    check(bare_cluster)


@pytest.mark.slow
@pytest.mark.parametrize("version", ["1.18", "1.20", "1.21", "1.23", "1.24", "1.31", "1.32"])
def test_so_we_do_on_each_side_of_every_change(version):
    with LocalCluster(binaries.fetch(version), bare=True) as cluster:
        check(cluster)
