"""Finds the objects that a selector may match, and the selectors that may match an object.

Both narrow a search and decide nothing: the caller still applies the selector.
"""

from collections.abc import Hashable, Iterator, Sequence
from typing import TypeAlias

from schedcheck.history.groupings import Grouping
from schedcheck.history.state import ClusterState
from schedcheck.objects import Obj
from schedcheck.objects.meta import labels, name, namespace

Tag: TypeAlias = tuple[str, str]
"""A label; or a name, a namespace or a namespace's label, under a key that no label can have."""
Needs: TypeAlias = list[list[Tag]]
"""What matches has a tag from each list."""

NAMESPACE = "namespace:"
_ANY, _NAME, _END = "*", "name:", "end"


def tags(obj: Obj, cluster: ClusterState) -> list[Tag]:
    own = [*labels(obj).items(), *((label, _ANY) for label in labels(obj))]
    if not namespace(obj):
        return [*own, (_NAME, name(obj))]
    home = cluster.get("Namespace", namespace(obj))
    inherited = tags(home, cluster) if home else ()
    return [*own, (NAMESPACE, namespace(obj)), *((NAMESPACE + k, v) for k, v in inherited)]


def needs(selector: Obj | None, prefix: str = "") -> Needs:
    """The tags that a label selector needs, or one term of a node selector."""
    selector = selector or {}
    wanted = [[(prefix + label, value)] for label, value in selector.get("matchLabels", {}).items()]
    for expression in selector.get("matchExpressions", ()):
        if expression["operator"] in ("In", "Exists"):
            wanted.append(
                [
                    (prefix + expression["key"], value)
                    for value in expression.get("values") or [_ANY]
                ]
            )
    return wanted


def node_needs(selector: Obj | None, *, by_name: bool = False) -> Needs:
    """The tags that a node selector needs. Its terms are alternatives."""
    terms = []
    for term in (selector or {}).get("nodeSelectorTerms") or ():
        fields = term.get("matchFields", ()) if by_name else ()
        named = [[(_NAME, v) for v in f["values"]] for f in fields if f["operator"] == "In"]
        terms.append(named + needs(term))
    if len(terms) == 1:
        return terms[0]
    return [[tag for term in terms for tag in term[0]]] if terms and all(terms) else []


def tagged(kind: str, wanted: Needs) -> tuple[Grouping, Needs]:
    """The `within` of a grouping whose objects all have these tags."""
    return Grouping(kind, tags), wanted


def paths(wanted: Needs) -> Iterator[Hashable]:
    """The groups to put a selector's owner in, so that `selecting` finds it. They form a trie."""
    sure = {each[0] for each in wanted if len(each) == 1}
    choices = min((each for each in wanted if len(each) > 1), key=len, default=None)
    for chosen in [sure | {choice} for choice in choices] if choices else [sure]:
        path = (*sorted(chosen), _END)
        yield from (path[: length + 1] for length in range(len(path)))


def selecting(grouping: Grouping, obj: Obj, cluster: ClusterState) -> Iterator[Hashable]:
    """The groups of a grouping by `paths` whose selectors may match the object."""

    def walk(path: tuple[Tag, ...], rest: Sequence[Tag]) -> Iterator[Hashable]:
        if cluster.has(grouping, (*path, _END)):
            yield (*path, _END)
        for position, tag in enumerate(rest):
            if cluster.has(grouping, (*path, tag)):
                yield from walk((*path, tag), rest[position + 1 :])

    return walk((), sorted(tags(obj, cluster)))


def selectors_of(grouping: Grouping, obj: Obj, cluster: ClusterState) -> list[Obj]:
    """The members of those groups, once each."""
    groups = (cluster.find(grouping, path) for path in selecting(grouping, obj, cluster))
    return list({id(each): each for group in groups for each in group}.values())
