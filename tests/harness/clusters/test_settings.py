import pytest

from schedcheck.clusters import binaries, controllers
from schedcheck.clusters.local import LocalCluster, gates_for
from schedcheck.clusters.settings import ClusterSettings, Refused
from schedcheck.errors import InputError
from schedcheck.options import Options
from schedcheck.scenario.load import load
from schedcheck.subjects import builtin


def test_options_are_read_as_kubernetes_writes_them_and_a_scenario_wins():
    run = ClusterSettings.of_options("A=true, B = False,C,", "resource.k8s.io/v1beta2")
    both = run | ClusterSettings(feature_gates={"A": False})
    assert both.feature_gates == {"A": False, "B": False, "C": True}
    assert both.runtime_config == {"resource.k8s.io/v1beta2": True}
    assert Options(feature_gates="A=true").command() == "schedcheck run --feature-gates A=true"


@pytest.mark.parametrize(
    ("gates", "groups", "message"),
    [
        ("A=maybe", None, "A must be true or false"),
        ("A=true,A=false", None, "both true and false"),
        ("A;rm=true", None, "not a feature gate's name"),
        (None, "resource.k8s.io", "not a group and version"),
        (None, "storage.k8s.io/v1=false", "cannot be turned off"),
    ],
)
def test_a_malformed_option_is_one_message(gates, groups, message):
    with pytest.raises(InputError, match=message):
        ClusterSettings.of_options(gates, groups)


def test_a_parameter_can_switch_a_gate_and_a_mistake_names_its_line(tmp_path):
    text = (
        "about: x\nparameters: {gate: [true, false]}\nfeature-gates: {%s: $gate}\nsteps: [pods: a]"
    )
    (path := tmp_path / "a.yaml").write_text(text % "A")
    assert [each.settings.feature_gates for each in load(path)] == [{"A": True}, {"A": False}]
    path.write_text(text % "a-b")
    with pytest.raises(InputError, match=r"a\.yaml:3.*not a feature gate's name"):
        load(path)


@pytest.mark.parametrize(
    ("gate", "message"), [("Nope", "has no feature gate Nope"), ("SidecarContainers", "locked")]
)
def test_an_unknown_or_locked_gate_is_refused_before_anything_starts(gate, message):
    with pytest.raises(Refused, match=message):
        gates_for(binaries.fetch("1.34"), ClusterSettings(feature_gates={gate: False}))


def test_kube_scheduler_gets_only_the_gates_that_it_knows_and_refsched_none():
    release, gates = binaries.fetch("1.34"), {"Newer": True, "DRADeviceTaints": True}
    stock = builtin.kube_scheduler("s", release.path("kube-scheduler"), release.version)
    assert (
        builtin.with_gates(stock, gates).programs[0].command[-1]
        == "--feature-gates=DRADeviceTaints=true"
    )
    assert builtin.with_gates(own := builtin.reference("s", 34), gates) == own


@pytest.mark.slow
def test_a_cluster_changes_its_groups_and_survives_one_that_is_refused():
    group = "resource.k8s.io/v1beta2"
    with LocalCluster(binaries.fetch("1.34")) as cluster:
        assert group not in cluster.admin.api.api_versions()
        cluster.configure(ClusterSettings(runtime_config={group: True}))
        with pytest.raises(Refused, match="unknown api groups"):
            cluster.configure(ClusterSettings(runtime_config={"nope.io/v1": True}))
        assert group in cluster.admin.api.api_versions()


def test_the_node_controller_evicts_where_no_other_does():
    taint = frozenset({"no-execute"})
    assert controllers.on_demand(taint, 28, {}) == ["nodelifecycle"]
    assert controllers.on_demand(taint, 29, {}) == []
    assert controllers.on_demand(taint, 29, {"SeparateTaintEvictionController": False})
