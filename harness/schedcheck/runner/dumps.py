"""What a run has to do when its scenario applies a dump."""

from schedcheck.objects import Obj
from schedcheck.processes.waiting import eventually
from schedcheck.runner.context import RunContext
from schedcheck.scenario import steps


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
