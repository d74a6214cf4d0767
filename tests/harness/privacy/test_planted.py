"""Markers are planted wherever a secret may lie, and nothing that a run writes may hold one."""

import base64
import json
import re
import sys

import pytest

from schedcheck.history.file import read
from schedcheck.history.records import Change, Outcome, Process
from tests.harness.cli.commands import results, schedcheck

SUBJECT = """
import json, os, sys, time
from kubernetes import client, config
print(dict(os.environ), sys.argv, open(sys.argv[1]).read())
config.load_kube_config()
api = client.CoreV1Api()
def listed(call):
    data = call(_preload_content=False).data.decode()
    print(data)
    return json.loads(data)["items"]
while True:
    listed(api.list_secret_for_all_namespaces)
    for volume in listed(api.list_persistent_volume):
        if "ro" not in volume["spec"]["mountOptions"]:
            api.patch_persistent_volume("disk", {"spec": {"mountOptions": ["ro"]}})
    for pod in listed(api.list_pod_for_all_namespaces):
        name = pod["metadata"]["name"]
        if pod["spec"].get("nodeName"):
            continue
        body = {"metadata": {"name": name}, "target": {"name": "node-1"}}
        api.create_namespaced_binding("default", body, _preload_content=False)
        if name == "dumped":
            try:
                env = {"name": "main", "env": [{"name": "PLAIN", "value": "other"}]}
                api.patch_namespaced_pod(name, "default", {"spec": {"containers": [env]}})
            finally:
                sys.exit("cannot log in with " + os.environ["DB_PASSWORD"])
    time.sleep(0.5)
"""
SUBJECT_FILE = f"""
command: [{sys.executable}, mine.py, "{{files}}/config.yaml", --api-key=MARK-flag]
env: {{DB_PASSWORD: MARK-env, DB: MARK-from-ref, URL: "https://me:MARK-url@db"}}
files: {{config.yaml: "password: MARK-file"}}
policy: {{function: "policy.py:allows"}}
deadlines: {{grace: 0.2}}
manifests:
  - {{kind: Secret, metadata: {{name: own}}, stringData: {{db: MARK-manifest}}}}
  - kind: Pod
    metadata: {{name: scheduler}}
    spec:
      containers: [{{env: [{{name: DB, valueFrom: {{secretKeyRef: {{name: own, key: db}}}}}}]}}]
rbac: rbac.yaml
"""
ROLE = "{kind: ClusterRole, metadata: {name: all}, rules: [{apiGroups: [''], resources: ['*'], verbs: ['*']}]}"  # noqa: E501
POLICY = """
def allows(pod, node, placed):
    assert all(each["value"][:4] == "MARK" for each in pod["spec"]["containers"][0].get("env", ()))
    return True
"""
DUMP = """
apiVersion: v1
kind: Pod
metadata:
  name: dumped
  uid: "1"
  annotations:
    example.com/team: red
    kubectl.kubernetes.io/last-applied-configuration: '{"spec": "MARK-last-applied"}'
spec:
  initContainers: [{name: first, image: busybox, args: [MARK-init]}]
  containers:
    - name: main
      image: busybox
      command: [MARK-command]
      args: [--token=MARK-args]
      env: [{name: PLAIN, value: MARK-plain}, {name: PASSWORD, value: MARK-password}]
      readinessProbe: {httpGet: {port: 80, httpHeaders: [{name: X, value: MARK-header}]}}
"""
SCENARIOS = {
    "replayed": """
  - nodes: node-1
  - apply:
      - {kind: Secret, metadata: {name: db}, stringData: {a: MARK-applied}}
      - {kind: ConfigMap, metadata: {name: db}, data: {a: MARK-config}}
      - kind: PersistentVolume
        metadata: {name: disk}
        spec:
          accessModes: [ReadWriteOnce]
          capacity: {storage: 1Gi}
          mountOptions: [password=MARK-mount]
          csi: {driver: a.example.com, volumeHandle: a, volumeAttributes: {a: MARK-attribute}}
  - patch: {kind: Secret, name: db, merge: {stringData: {b: MARK-patched}}}
  - patch: {kind: ConfigMap, name: db, merge: {data: {b: MARK-patched-config}}}
  - apply: ../dump.yaml
  - expect: {pods: dumped, state: bound}
  - pods: after-its-exit
  - expect: {pods: after-its-exit, state: bound}
""",
    "mistyped": """
  - apply: {kind: Secret, metadata: {name: db}, stringData: {a: MARK}}
  - patch: {kind: Secret, name: db, merge: {strngData: {b: MARK-mistyped}}}
""",
    "immutable": """
  - apply: ../dump.yaml
  - patch:
      kind: Pod
      name: dumped
      merge: {spec: {containers: [{name: main, image: busybox, env: [{name: A, value: MARK}]}]}}
""",
}
# In base64, MARK begins with these letters.
MARKER = re.compile(rb".{0,60}(?:MARK|%s).{0,20}" % base64.b64encode(b"MARK-")[:5])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private")
    (folder / "scenarios").mkdir()
    files = {"mine.py": SUBJECT, "subject.yaml": SUBJECT_FILE, "dump.yaml": DUMP}
    files |= {"rbac.yaml": ROLE, "policy.py": POLICY}
    for name, steps in SCENARIOS.items():
        files[f"scenarios/{name}.yaml"] = f"about: A test.\nsteps:{steps}"
    for name, text in files.items():
        (folder / name).write_text(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CI_JOB_TOKEN", "MARK-inherited")
        patch.delenv("PYTEST_CURRENT_TEST")
        options = ("--scheduler=subject.yaml", "--backend=local", "--junitxml=out/junit.xml", "-n1")
        done = schedcheck(folder, "run", "scenarios", *options)
    (folder / "out" / "terminal").write_text(done.output)
    return folder


def test_no_file_holds_a_marker(folder):
    files = [path for path in (folder / "out").rglob("*") if path.is_file()]
    names = {path.name for path in files}
    assert {"junit.xml", "report.html", "replayed.a.log", "kube-apiserver.log"} <= names
    assert {path.name: m for path in files if (m := MARKER.findall(path.read_bytes()))} == {}


def test_a_refused_step_still_says_why(folder):
    assert 'unknown field "strngData"' in results(folder)["mistyped"]["reasons"][0]
    assert "pod updates may not change" in results(folder)["immutable"]["reasons"][0]


def test_a_change_to_a_hidden_value_is_still_judged(folder):
    messages = [each["message"] for each in results(folder)["replayed"]["violations"]]
    assert any("changed its spec.mountOptions" in message for message in messages)


def test_the_history_keeps_all_but_the_values(folder):
    records = read(folder / "out" / "replayed.jsonl")
    pods = [r.object for r in records if isinstance(r, Change) and r.kind == "Pod"]
    pods = [pod for pod in pods if pod["metadata"]["name"] == "dumped"]
    assert len(pods) > 1
    assert len({json.dumps(pod["spec"]["containers"]) for pod in pods}) == 1
    assert pods[0]["metadata"]["annotations"]["example.com/team"] == "red"
    assert [each["name"] for each in pods[0]["spec"]["containers"][0]["env"]] == [
        "PLAIN",
        "PASSWORD",
    ]
    assert any(isinstance(r, Outcome) and "may not change" in r.message for r in records)
    assert any(isinstance(r, Process) and "log in with [hidden]" in r.log for r in records)
