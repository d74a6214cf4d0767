"""What a run has to do and to say when its scenario applies a dump."""

from schedcheck.objects import Obj
from schedcheck.processes.waiting import eventually
from schedcheck.runner.context import RunContext
from schedcheck.scenario import steps
from schedcheck.scenario.dumps import is_waiting
from schedcheck.scenario.model import Scenario
from schedcheck.scenario.templates import pod_in


def await_volume_controller(context: RunContext, dump: steps.Apply) -> None:
    """Waits until the volumes are taken up and bound again. A dump may hold some that never are."""
    state = context.recorder.replay.cluster
    volumes = {
        m["metadata"].get("name") for m, _ in dump.manifests if m["kind"] == "PersistentVolume"
    }

    def is_pending(obj: Obj | None) -> bool:
        return bool((obj or {}).get("status", {}).get("phase", "Pending") == "Pending")

    def done() -> bool:
        claims = state.all("PersistentVolumeClaim")
        return not any(is_pending(state.get("PersistentVolume", each)) for each in volumes) and (
            not any(is_pending(c) for c in claims if c["spec"].get("volumeName") in volumes)
        )

    context.loop.run(context.observer.catch_up())
    eventually(lambda: context.recorder.look(done), within=10 + len(volumes) / 10)


def nothing_to_place(context: RunContext, scenario: Scenario) -> str | None:
    """Why a scenario with a dump proves nothing, if no step gives the subject a pod."""
    applied = list(scenario.actions(steps.Apply))
    if scenario.later or not any(each.dump for each in applied):
        return None
    if any(not each.node for each in scenario.actions(steps.Pods)):
        return None
    if any(scenario.actions(steps.Expect)) and not context.recorder.activity.expectation_failed:
        return None  # it says what it is after
    own = context.subject.scheduler_name
    names = {
        str(pod["spec"].get("schedulerName") or own)
        for each in applied
        for manifest, _ in each.manifests
        if (pod := pod_in(manifest)) and (pod is not manifest or is_waiting(manifest))
    }
    if own in names:
        return None
    if names:
        return (
            f"the dump's waiting pods name {', '.join(sorted(names))}, so {own} had nothing to "
            f"place; run it with --scheduler-name {min(names)}"
        )
    return "the dump has no waiting pod to place; `schedcheck diagnose` judges a state as it stands"
