import json

import pytest

from schedcheck.cli import main

NODE = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "node-1"}}


@pytest.mark.parametrize(
    ("flags", "cause"),
    [([], "kubectl get pods"), (["--json"], "kubectl get pods"), (["--empty=pods"], "has none")],
)
def test_a_dump_with_no_pod_is_no_clean_bill(tmp_path, capsys, flags, cause):
    (tmp_path / "nodes.json").write_text(json.dumps(NODE))
    assert main(["diagnose", str(tmp_path / "nodes.json"), *flags]) == 2
    printed = capsys.readouterr()
    assert (printed.out, "no pod was read" in printed.err, cause in printed.err) == ("", True, True)
