"""Which changes can alter where a pod may go. Most of a history's cannot."""

from schedcheck.history.timeline import Edit
from schedcheck.objects import Obj
from schedcheck.objects.kinds import Kind
from schedcheck.objects.meta import uid
from schedcheck.objects.pods import node_of, nominated_node
from schedcheck.rules import claims_of


def matters(edit: Edit) -> bool:
    return differs(edit.kind_info, edit.before, edit.after)


def differs(kind: Kind, before: Obj | None, after: Obj | None) -> bool:
    """Whether two versions of an object can give a rule different answers."""
    if kind.facts is None:
        return False
    if before is None or after is None or uid(before) != uid(after):
        return kind.name != "Pod" or _bears_on_others(before) or _bears_on_others(after)
    return kind.facts(before) != kind.facts(after)


def _bears_on_others(pod: Obj | None) -> bool:
    return pod is not None and bool(node_of(pod) or nominated_node(pod) or claims_of(pod))
