"""An operator that makes KAI's three Deployments from the Config that it finds."""

import json
import os
import ssl
import urllib.request
from pathlib import Path

from tests.harness.subjects.shipped.charts import workload

CONFIG = json.loads(Path(os.environ["KUBECONFIG"]).read_text())
CLUSTER = CONFIG["clusters"][0]["cluster"]


def call(path, body=None):
    token = CONFIG["users"][0]["user"]["token"]
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    data = body and json.dumps(body).encode()
    request = urllib.request.Request(CLUSTER["server"] + path, data, headers)
    tls = ssl.create_default_context(cafile=CLUSTER["certificate-authority"])
    with urllib.request.urlopen(request, context=tls, timeout=60) as reply:
        return json.load(reply)


files = {"c.yaml": "actions: " + call("/apis/kai.scheduler/v1/configs/one")["actions"]}
flags = ["--scheduler-conf=/etc/mine/c.yaml", "--scheduler-name", "made"]
for name, args in (("binder", []), ("podgrouper", []), ("scheduler", flags)):
    deployment, settings, *_ = workload(name, f"x/{name}:1", files=files, args=args)
    call("/apis/apps/v1/namespaces/platform/deployments", deployment)
    call("/api/v1/namespaces/platform/configmaps", settings)
