"""The state at the end of a run, as `kubectl get -o json` would have saved it."""

import json

from schedcheck.diagnosis.kinds import KINDS
from schedcheck.history.file import read
from schedcheck.history.records import Change, Process
from schedcheck.objects.kinds import RESOURCES
from schedcheck.objects.meta import key


def final_objects(history):
    """A subject gives up its lease when it is stopped, so the lease is as it was before that."""
    found, stopped = {}, False
    for record in read(history):
        stopped |= isinstance(record, Process) and record.event == "stopped"
        if isinstance(record, Change) and not (stopped and record.kind == "Lease"):
            found[record.kind, key(record.object)] = record.object | {"kind": record.kind}
            if record.event == "deleted":
                del found[record.kind, key(record.object)]
    return list(found.values())


def save(objects, path):
    """The empty typed lists say that every recorded kind is complete."""
    lists = [{"kind": f"{kind}List", "items": []} for kind in KINDS if kind in RESOURCES]
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects + lists}))
    return path
