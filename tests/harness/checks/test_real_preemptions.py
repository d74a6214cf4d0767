"""just-preemption on what kube-scheduler really does with random crowded nodes.

The release is 1.32: later ones evict in the background, and at times twice for one pod.
"""

import random
import subprocess
import sys

import pytest
import yaml

from schedcheck.checks.guarantees import just_preemption
from schedcheck.history.file import read
from schedcheck.model.history import History

PRIORITIES = (1, 2, 3, 4)
PREEMPTORS = (3, 5, 6)


def crowded_pool(dice, pool):
    """Three full nodes under one budget, and pods that can go nowhere else."""
    nodes = [f"{pool}-n{n}" for n in range(3)]
    before = [{"nodes": {"names": nodes, "cpu": 4, "labels": {"pool": pool}}}]
    guarded = 0
    for node in nodes:
        for index, cpu in enumerate(dice.choice([(4,), (2, 2), (3, 1), (2, 1, 1), (1, 1, 1, 1)])):
            guard = dice.random() < 0.4
            guarded += guard
            victim = {"name": f"{node}-{index}", "node": node, "cpu": cpu}
            victim["labels"] = {"guard": pool if guard else "none"}
            victim["priority"] = dice.choice(PRIORITIES)
            before.append(
                {"pods": victim | ({"stay": "terminating"} if dice.random() < 0.15 else {})}
            )
    spec = {"selector": {"matchLabels": {"guard": pool}}}
    spec["minAvailable"] = max(0, guarded - dice.choice((0, 0, 1, 2)))
    budget = {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "spec": spec}
    before.append({"apply": budget | {"metadata": {"name": pool}}})
    after = [
        {
            "pods": {
                "name": f"{pool}-p{index}",
                "cpu": dice.randint(1, 4),
                "priority": dice.choice(PREEMPTORS),
                "spec": {"nodeSelector": {"pool": pool}},
            }
        }
        for index in range(dice.choice((1, 1, 2, 3)))
    ]
    return before, after


def scenario(seed, pools):
    dice, before, after = random.Random(seed), [], []
    for number in range(pools):
        setup, arrivals = crowded_pool(dice, f"pool{number}")
        before += setup
        after += arrivals
    settle = [{"settle": True}]
    return {"about": "Random preemptions.", "steps": [*before, *settle, *after, *settle]}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_no_preemption_by_kube_scheduler_is_flagged(seed, tmp_path):
    file, out = tmp_path / "crowded.yaml", tmp_path / "out"
    file.write_text(yaml.safe_dump(scenario(seed, pools=25)))
    options = ["--scheduler=kube-scheduler", "--backend=local", "--k8s=1.32", f"--out={out}"]
    run = subprocess.run(
        [sys.executable, "-m", "schedcheck", "run", file, *options], capture_output=True, text=True
    )
    assert run.returncode in (0, 1), run.stdout + run.stderr
    (saved,) = out.rglob("*.jsonl")
    history = History(read(saved))
    evictions = sum(commit.act == "evict" for commit in history.commits)
    print(f"{evictions} evictions")
    assert evictions >= 25
    assert [found.message for found in just_preemption.check(history)] == []
