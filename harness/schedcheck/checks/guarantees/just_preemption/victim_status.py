"""Marking a pod as a victim leaves the status that its kubelet owns as it was."""

from collections.abc import Iterator

from schedcheck.history.calls import Call
from schedcheck.history.timeline import Edit
from schedcheck.model.history import History
from schedcheck.objects import Obj

_FIELDS = ("phase", "qosClass")


def overwritten(history: History) -> Iterator[tuple[Call, Edit, str]]:
    """Each mark that changed such a field, the change that it made, and that in words."""
    seen = set()
    for call in history.calls:
        if call.write.disruption and call.succeeded and (edit := _made_by(call, history)):
            before, after = (pod.get("status", {}) for pod in (edit.before or {}, edit.object))
            changes = [
                f"status.{field} from {before[field]} to {after.get(field)}"
                for field in _FIELDS
                if field in before and before[field] != after.get(field)
                if call.request.verb == "update" or f"status.{field}" in call.write.fields
            ]
            if changes and edit not in seen:
                seen.add(edit)
                yield call, edit, " and ".join(changes)


def _made_by(call: Call, history: History) -> Edit | None:
    for edit in history.timeline.of("Pod", call.key):
        if edit.seen >= call.t and edit.before and _marked(edit.object) > _marked(edit.before):
            return edit
    return None


def _marked(pod: Obj) -> bool:
    return any(
        (each["type"], each["status"]) == ("DisruptionTarget", "True")
        for each in pod.get("status", {}).get("conditions", ())
    )
