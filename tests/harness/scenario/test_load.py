import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from schedcheck.documents import shipped
from schedcheck.errors import InputError
from schedcheck.scenario import coherence, faults, needs, steps
from schedcheck.scenario.load import is_scenario, load
from schedcheck.scenario.model import WORDS


def loaded(folder, *step_lines, head=""):
    path = folder / "s.yaml"
    path.write_text("about: x\nsteps:\n" + "".join(f"  - {s}\n" for s in step_lines) + head)
    return load(path)


def test_a_bare_value_stands_for_the_main_key(tmp_path):
    (scenario,) = loaded(tmp_path, "nodes: [a, b]", "hold: bind", "cordon: a")
    assert [step.action for step in scenario.steps] == [
        steps.Nodes(names=["a", "b"]),
        faults.Hold(verb="bind"),
        steps.Cordon(node="a"),
    ]


def test_parameters_fan_out_and_keep_their_types(tmp_path):
    head = "parameters: {n: [1, 2], size: {big: {cpu: 4}}}\n"
    scenarios = loaded(tmp_path, 'pods: {name: "p${n}", count: $n, resources: $size}', head=head)
    assert [scenario.id for scenario in scenarios] == ["s[1-big]", "s[2-big]"]
    assert scenarios[1].steps[0].action == steps.Pods(name="p2", count=2, resources={"cpu": 4})


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("expcet: {pods: a, state: bound}", "unknown step 'expcet'; did you mean 'expect'"),
        ("pods: {name: b, cuont: 2}", "unknown key 'cuont'; did you mean 'count'"),
        ("expect: {pods: a, state: bonud}", "unknown state 'bonud'; did you mean 'bound'"),
        ("expect: {pods: a}", "the key 'state' is missing"),
        ("expect: {pods: b*, state: bound}", r"'b\*' matches no pod"),
        ("pods: {name: b, count: many}", "count: expected a whole number, got text"),
        ("pods: {name: b, count: 100001}", "count: expected a whole number <= 100000"),
        ("pods: {name: b, memory: 1GB}", "memory: .*1GB"),
        ("pods: {name: b, cpu: -1}", "cpu: -1 is negative"),
        ("pods: {name: b, runs-for: soon}", "'soon' is not a duration"),
        ("pods: {name: b, runs-for: 1, stay: starting}", "a pod that stays `starting` never runs"),
        ("pods: {name: b, runs-for: 1, container: {command: [x]}}", "`runs-for` gives the cont"),
        ("delete: {kind: Node, name: a, grace: 3}", "only a Pod has a `grace`"),
        ("delete: {kind: Pod, name: a, grace: 500ms}", "`grace` must be a whole number"),
        ("upgrade: false", "this step takes `true`"),
        ("upgrade: {process: binder}", "upgrade acts on every process"),
        ("partition: {resource: custom-resources}", "only stall-watch, cut-watch and expire-w"),
        ("wait: soon", "'soon' is not a duration"),
        ("settle: false", "this step takes only `true`"),
        ("pause: {at: {vreb: bind}}", "unknown key 'vreb'; did you mean 'verb'"),
        ("pause: b", "with `replicas: 1` there is no replica 'b'"),
        ("heal: all", "no fault comes before"),
        ("grant: nodes", "no `revoke` of nodes"),
        ("apply: absent.yaml", "there is no file"),
        ("apply: {kind: Pod, metadata: {}}", "this Pod has no metadata.name"),
        ("{settle: true, wait: 1}", "a step has one word, but 'wait' stands beside"),
        ("apply: " + "x" * 300, "there is no file"),
        (r'apply: "kind: Pod\nmetadata: {}"', "this is text, not a manifest"),
        ("apply: {kind: Node, metadata: {name: n, labels: [a]}}", "metadata.labels must be a map"),
        ("settle", "a step is one word and its value"),
    ],
)
def test_a_mistake_names_file_line_and_cause(tmp_path, step, message):
    with pytest.raises(InputError, match=f"s.yaml:4: {message}"):
        loaded(tmp_path, "pods: a", step)


def test_a_mistyped_top_level_key_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"s\.yaml:4: unknown key 'replica'; did you mean"):
        loaded(tmp_path, "pods: a", head="replica: 2\n")


def test_a_controllers_pods_may_match_any_glob(tmp_path):
    deployment = "apply: {kind: Deployment, metadata: {name: web}}"
    assert loaded(tmp_path, deployment, "expect: {pods: web-*, state: bound}")


def test_features_are_read_from_the_steps(tmp_path):
    (scenario,) = loaded(
        tmp_path,
        "nodes: {names: a, unschedulable: false}",
        "pods: {name: db, claim: 1Gi, container: {ports: [{hostPort: 80}]}}",
        head="replicas: 2\nneeds: [scoring]\n",
    )
    assert needs.features(scenario) == {"volumes", "host-ports", "leader-election", "scoring"}


def test_manifests_are_not_scenarios_but_broken_files_are(tmp_path):
    (tmp_path / "pod.yaml").write_text("kind: Pod\n")
    (tmp_path / "broken.yaml").write_text("steps: [\n")
    assert not is_scenario(tmp_path / "pod.yaml")
    assert is_scenario(tmp_path / "broken.yaml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "About: x\nSteps: [{settle: true}]",
            "s.yaml:1: unknown key 'About'; did you mean 'about'",
        ),
        ("STEPS: [{settle: true}]", "unknown key 'STEPS'; did you mean 'steps'"),
        ("stpes: [{settle: true}]", "did you mean 'steps'"),
        ("abuot: x", "did you mean 'about'"),
        ("title: x\nactions: [{nodes: a}, {pods: b}]", "unknown key 'title'"),
        ("- nodes: a\n- pods: b", "expected a mapping, got a list"),
    ],
)
def test_a_file_that_was_meant_as_a_scenario_is_not_passed_over(tmp_path, text, message):
    (path := tmp_path / "s.yaml").write_text(text)
    assert is_scenario(path)
    with pytest.raises(InputError, match=message):
        load(path)


@pytest.mark.parametrize(
    "text",
    [
        "command: x\nfeatures: [cordon]",
        "known: [{scenario: s}]",
        "patches: [{patch: a}, {patch: b}]",
        "step: 5\nstages: [a]",
        "- kind: Pod\n- kind: Node",
    ],
)
def test_other_yaml_beside_the_scenarios_is_passed_over(tmp_path, text):
    (path := tmp_path / "s.yaml").write_text(text)
    assert not is_scenario(path)


def test_the_work_on_globs_does_not_grow_with_pods_times_steps(tmp_path, monkeypatch):
    compared = []
    monkeypatch.setattr(steps, "names_pod", lambda *names: compared.append(names))
    monkeypatch.setattr(coherence, "_MOST_COMPARISONS", 1000)
    lines = (f"expect: {{pods: 'web-{n}*', state: bound}}" for n in range(100))
    loaded(tmp_path, "pods: {name: web, count: 100000}", *lines)
    assert 0 < len(compared) <= 1000


@pytest.mark.parametrize(
    ("uses", "parameters"),
    [
        (1, f"{{big: [{'x' * 20_000}], n: {list(range(1000))}}}"),
        (900, f"{{big: [{'x' * 20_000}]}}"),
    ],
    ids=["many variants", "many uses"],
)
def test_parameters_that_multiply_a_file_past_the_limit_are_refused(tmp_path, uses, parameters):
    with pytest.raises(InputError, match="more than 16 MiB of scenarios"):
        loaded(tmp_path, *["pods: $big"] * uses, head=f"parameters: {parameters}")


def test_a_file_may_be_applied_again_but_not_without_end(tmp_path):
    (tmp_path / "m.yaml").write_text("kind: Node\nmetadata: {name: a}\n" + "#" * 2**20)
    assert len(loaded(tmp_path, *["apply: m.yaml"] * 16)[0].steps) == 16
    with pytest.raises(InputError, match="repeats more than the limit of 16 MiB"):
        loaded(tmp_path, *["apply: m.yaml"] * 18)


def test_the_catalogue_loads_and_its_ids_are_unique():
    files = filter(is_scenario, shipped.folder("suites").rglob("*"))
    ids = [scenario.id for file in files for scenario in load(file)]
    assert len(ids) == len(set(ids)) > 0


KEYS = sorted({key for kind in WORDS.values() for key in kind.__struct_encode_fields__})
TEXT = st.sampled_from([*KEYS, "bind", "leader", "all", "1Gi", "80%", "Pod", "$x", ""]) | st.text()
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda parts: (
        st.lists(parts, max_size=3)
        | st.dictionaries(st.sampled_from([*KEYS, "metadata", "items"]), parts, max_size=4)
    ),
    max_leaves=8,
)
STEPS = st.lists(st.builds(lambda w, v: {w: v}, st.sampled_from(list(WORDS)), VALUES), max_size=2)


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(
    content=STEPS.map(lambda s: yaml.safe_dump({"about": "x", "steps": s}).encode()) | st.binary()
)
def test_any_input_loads_or_is_refused_by_name(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "any.yaml"
    path.write_bytes(content)
    try:
        outcome = [needs.features(scenario) for scenario in load(path)]
    except InputError as error:
        outcome = str(error)
    assert "any.yaml" in outcome if isinstance(outcome, str) else len(outcome) == 1


def test_the_words_for_devices_need_the_feature_and_a_written_claim_does_not(tmp_path):
    for step in ("devices: a", "pods: {name: p, devices: all}"):
        (scenario,) = loaded(tmp_path, step)
        assert needs.features(scenario) == {"devices"}
        assert needs.unmet_version(scenario, (1, 33)) == "needs Kubernetes 1.34 or newer"
    (scenario,) = loaded(tmp_path, "pods: {name: p, spec: {resourceClaims: [{name: c}]}}")
    assert needs.features(scenario) == set()


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ("devices: {node: a, node-labels: {b: c}}", "either a `node` or `node-labels`"),
        ("devices: {capacity: {memory: lots}}", "not a quantity"),
        ("pods: {name: p, devices: {shared: c, template: true}}", "cannot be `shared`"),
        ("pods: {name: p, devices: {selecter: x}}", "did you mean 'selector'"),
        ("pods: {name: p, devices: 33}", "32"),
    ],
)
def test_a_mistake_in_the_words_for_devices_is_named(tmp_path, step, cause):
    with pytest.raises(InputError, match=f"s.yaml:3.*{cause}"):
        loaded(tmp_path, step)


def test_the_text_of_a_step_shows_no_secret(tmp_path):
    path = tmp_path / "s.yaml"
    patch = "{kind: Secret, name: db, merge: {stringData: {word: hunter2}}}"
    path.write_text(f"about: x\nsteps:\n  - patch: {patch}\n")
    [step] = load(path)[0].steps
    assert "name: db" in step.text
    assert "hunter2" not in step.text
    assert step.action.merge == {"stringData": {"word": "hunter2"}}
