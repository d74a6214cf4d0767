"""A scheduler with habits: one name, one namespace, in-cluster credentials only, an annotation
on its pods, and a custom resource that names the node."""

import json
import os
import ssl
import time
import urllib.request
from pathlib import Path

ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
SERVER = f"https://{os.environ['KUBERNETES_SERVICE_HOST']}:{os.environ['KUBERNETES_SERVICE_PORT']}"
TLS = ssl.create_default_context(cafile=ACCOUNT / "ca.crt")
HEADERS = {
    "Authorization": f"Bearer {(ACCOUNT / 'token').read_text()}",
    "Content-Type": "application/json",
}
PODS = "/api/v1/namespaces/default/pods"


def call(path, body=None):
    request = urllib.request.Request(SERVER + path, body and json.dumps(body).encode(), HEADERS)
    with urllib.request.urlopen(request, context=TLS) as reply:
        return json.load(reply)


while True:
    for pod in call(f"{PODS}?fieldSelector=spec.nodeName=,spec.schedulerName=picky")["items"]:
        meta = pod["metadata"]
        policy = call(f"/apis/example.com/v1/policies/{meta['annotations']['example.com/policy']}")
        binding = {"metadata": {"name": meta["name"]}, "target": {"name": policy["node"]}}
        call(f"{PODS}/{meta['name']}/binding", binding)
    time.sleep(0.2)
