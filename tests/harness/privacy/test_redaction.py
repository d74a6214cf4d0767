import base64
import io
import json

import pytest

from schedcheck.clusters.kind import containers
from schedcheck.options import Options
from schedcheck.privacy.fields import hidden
from schedcheck.privacy.names import looks_secret
from schedcheck.privacy.redaction import (
    PrivateValues,
    Redactor,
    inherited_secrets,
    quotable,
    secrets_of,
    without_echoes,
)
from schedcheck.processes.log import Log
from schedcheck.subjects.described import from_command


@pytest.mark.parametrize(
    "name",
    [
        *("API_TOKEN", "GITHUB_TOKEN", "PGPASSWORD", "dbPassword"),
        *("DB_PASS", "MYSQL_PWD", "AWS_SECRET_ACCESS_KEY", "APIKEY"),
        *("STRIPE_KEY", "SENTRY_DSN", "client-secret", "NPM_CONFIG__AUTH"),
        *("Authorization", "S3_CREDENTIALS"),
        *("MINIO_SECRETKEY", "TS_AUTHKEY", "SSHPASS", "DBPASS", "DBPWD", "BASICAUTH", "OAUTH"),
    ],
)
def test_a_secret_is_told_by_its_name(name):
    assert looks_secret(name)


@pytest.mark.parametrize(
    "name",
    [
        *("PWD", "OLDPWD", "PATH", "GIT_AUTHOR_NAME"),
        *("SSH_AUTH_SOCK", "TOKEN_FILE", "SECRET_NAMESPACE", "KEYBOARD"),
        *("BYPASS", "MONKEY", "LOG_LEVEL", "tls-private-key-file"),
        *("authentication-kubeconfig",),
    ],
)
def test_a_look_alike_is_not(name):
    assert not looks_secret(name)


def test_a_secret_is_blanked_as_logs_spell_it_and_a_setting_is_not():
    env = {
        "DB_PASSWORD": 'p"ä ss/word',
        "TLS_KEY": "first-line\nsecond-line",
        "DATABASE_URL": "postgres://me:in-the-url@db/x",
        "OPTIONS": "--retries=1000 --api-key=in-a-flag",
        "USE_AUTH": "true",
        "TOKEN_RETRIES": "3",
        "DB": "from-a-secret",
    }
    blank = Redactor(secrets=secrets_of(env, also=["DB"])).text
    assert json.loads(blank(json.dumps(env))) == env | {
        **dict.fromkeys(("DB_PASSWORD", "TLS_KEY", "DB"), "[hidden]"),
        "DATABASE_URL": "postgres://me:[hidden]@db/x",
        "OPTIONS": "--retries=1000 --api-key=[hidden]",
    }
    assert blank("second-line p%22%C3%A4%20ss%2Fword") == "[hidden] [hidden]"


def test_an_inherited_path_is_no_secret(monkeypatch, tmp_path):
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path))
    monkeypatch.setenv("CI_JOB_TOKEN", "of-the-job")
    assert "of-the-job" in inherited_secrets()
    assert str(tmp_path) not in inherited_secrets()


@pytest.mark.parametrize(
    ("command", "quoted"),
    [
        ("mine --api-key=abcd1 --v 2", "mine --api-key=[hidden] --v 2"),
        ("mine --password 'two words'", "mine --password '[hidden]'"),
        ("env DB_PASS=abcd1 mine", "env DB_PASS=[hidden] mine"),
        ("mine of-the-job", "mine [hidden]"),
        ("mine --no-auth --kubeconfig {kubeconfig} --tls-key={files}/tls.key", None),
    ],
)
def test_a_command_is_quoted_without_its_secrets(monkeypatch, command, quoted):
    monkeypatch.setenv("CI_JOB_TOKEN", "of-the-job")
    assert quotable(command) == (quoted or command)


def test_the_command_to_run_again_and_the_subjects_title_hold_no_secret():
    command = "sleep --token=abcd1"
    assert "sleep --token=[hidden]" in Options(scheduler=command).command()
    assert from_command(command, None).title == "sleep --token=[hidden]"


def test_kinds_logs_are_saved_without_private_values(tmp_path, monkeypatch):
    kind = tmp_path / "kind"
    kind.write_text(
        '#!/bin/sh\nmkdir "$3/node"; echo "Env:{Value:in-env-1,}" > "$3/node/kubelet.log"'
    )
    kind.chmod(0o700)
    monkeypatch.setattr(containers, "find_kind", lambda _: kind)
    values = PrivateValues()
    values.add({"env": [{"name": "A", "value": "in-env-1"}]})
    nodes = containers.Containers("docker", tmp_path, "image")
    nodes.save_logs(tmp_path / "out", Redactor(written=values))
    assert (tmp_path / "out/node/kubelet.log").read_text() == "Env:{Value:[hidden],}\n"


def test_what_the_checks_read_stays_though_it_has_a_private_fields_name():
    marks = {"env": "prod", "command": "x", "args": "y", "data": "z", "options": "w"}
    annotations = marks | {"volume.kubernetes.io/selected-node": "n", "example.com/gang-key": "g"}
    pod = {
        "metadata": {"name": "web", "labels": marks, "annotations": annotations},
        "spec": {"nodeSelector": marks, "containers": [{"name": "a", "image": "b", "env": []}]},
    }
    assert hidden(pod, marks=["example.com/gang-key"]) == pod


def test_a_template_at_any_depth_loses_its_values_and_keeps_its_shape():
    def workload(value):
        probe = {"httpGet": {"path": value, "httpHeaders": [{"name": "X", "value": value}]}}
        container = {
            "env": [{"name": "A", "value": value}, {"name": "B", "valueFrom": {}}],
            "args": [value, value],
            "lifecycle": {"preStop": {"exec": {"command": [value]}}},
            "livenessProbe": probe,
        }
        volume = {"csi": {"driver": "d", "volumeAttributes": {"account": value}}}
        spec = {"initContainers": [container], "volumes": [volume]}
        meta = {"annotations": {"kapp.k14s.io/original": value, "x/api-token": value}}
        return {"metadata": meta, "spec": {"podSets": [{"template": {"spec": spec}}]}}

    given = workload("private")
    assert hidden(given) == workload("[hidden]")
    assert given == workload("private")


def test_written_values_are_blanked_but_for_names_and_plain_words(tmp_path):
    values = PrivateValues()
    env = {"URL": "http://inner.example/1", "STAGE": "production", "OWN": "web-frontend-1"}
    container = {"env": [{"name": name, "value": value} for name, value in env.items()]}
    values.add({"metadata": {"name": "web-frontend-1"}, "spec": {"containers": [container]}})
    values.add({"data": {"a": base64.b64encode(b"decodedword").decode()}}, is_secret=True)
    line = " ".join([*env.values(), "decodedword"]).encode()
    for start in range(2**16 - 30, 2**16):  # a log is read in parts of that size
        log = tmp_path / str(start)
        Log(log, Redactor(written=values)).drain(io.BytesIO(b" " * start + line))
        assert log.read_text().strip() == "[hidden] production web-frontend-1 [hidden]"


@pytest.mark.parametrize(
    ("message", "kept"),
    [
        (
            r'patch: Invalid value: "{\"data\":{\"a\":\"PRIVATE\"}}": unknown field "x"',
            'patch: Invalid value: [hidden]: unknown field "x"',
        ),
        (r'patch: Invalid value: "map[data:map[a:PRIVATE', "patch: Invalid value: [hidden]"),
        (
            'spec: Invalid value: core.PodSpec{Env:"PRIVATE"}: field is immutable',
            "spec: Invalid value: [hidden]: field is immutable",
        ),
        (
            'spec: Forbidden: may not change\n  core.PodSpec{\n-  Value: "PRIVATE",\n  }',
            "spec: Forbidden: may not change\n[hidden]",
        ),
        (
            "bad base64, error found in #10 byte of ...|PRIVATE|",
            "bad base64, error found in [hidden]",
        ),
        ('metadata.name: Invalid value: "Web": must be lower case', None),
    ],
)
def test_an_error_keeps_its_cause_and_loses_the_object_that_it_quotes(message, kept):
    assert without_echoes(message) == (kept or message)
