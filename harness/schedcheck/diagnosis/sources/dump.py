"""Reads a snapshot from `kubectl get` output, as YAML or JSON."""

import difflib
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from schedcheck.diagnosis.kinds import KINDS
from schedcheck.diagnosis.snapshot import Snapshot
from schedcheck.documents import Where
from schedcheck.documents.dump import Entry, read_dump
from schedcheck.errors import InputError

STANDARD_INPUT = Path("-")
_SPELLINGS = {
    spelling.lower(): right
    for name, kind in KINDS.items()
    for spelling, right in ((name, name), (kind.plural, name), (f"{name}List", f"{name}List"))
} | {"list": "List"}
_PLURALS = {kind.plural: name for name, kind in KINDS.items()}
_SUFFIXES = (".json", ".yaml", ".yml")
_HOW = "save objects with `kubectl get KINDS -A -o json`, or `-o yaml`"


def read(paths: Sequence[Path]) -> Snapshot:
    snapshot = Snapshot()
    for path in dict.fromkeys(_files(paths)):
        if path == STANDARD_INPUT:
            _read_file(sys.stdin.fileno(), Where(Path("standard input")), snapshot)
        else:
            _read_file(path, Where(path), snapshot)
    if paths and not snapshot.known:
        names = ", ".join(map(str, paths))
        raise InputError(f"{names}: no pod, node or other object that bears on scheduling; {_HOW}")
    snapshot.set_version()
    return snapshot


def is_dump(path: Path) -> bool:
    """Whether a file begins with a Kubernetes object."""
    try:
        first = next(read_dump(path, Where(path)), None)
    except InputError:
        return False
    return bool(first and isinstance(first.value, dict) and "metadata" in first.value)


def _files(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        if path == STANDARD_INPUT or not path.is_dir():
            yield path
        else:
            visible = path.rglob("[!.]*")  # macOS leaves a binary ._NAME beside each file
            yield from sorted(p for p in visible if p.suffix.lower() in _SUFFIXES and p.is_file())


def _read_file(source: Path | int, where: Where, snapshot: Snapshot) -> None:
    before = _size(snapshot)
    count = _take_all(read_dump(source, where), snapshot)
    if not count:
        raise where.error(f"is empty; {_HOW}")
    if count == 1 and where.path.stem in _PLURALS and _size(snapshot) == before:
        snapshot.known.add(_PLURALS[where.path.stem])  # kubectl's empty list names no kind


def _size(snapshot: Snapshot) -> int:
    return len(snapshot.places) + snapshot.ignored.total()


def _take_all(found: Iterable[Entry], snapshot: Snapshot) -> int:
    """An item with no kind has its list's, which may be written after the items."""
    held: list[Entry] = []
    count = 0
    for count, each in enumerate(found, 1):  # noqa: B007
        if each.head is None:
            for item in held:
                _take(item, snapshot)
            held.clear()
        elif isinstance(each.value, dict) and not (each.value.get("kind") or "kind" in each.head):
            held.append(each)
            continue
        _take(each, snapshot)
    return count


def _take(found: Entry, snapshot: Snapshot) -> None:
    value, where, head = found.value, found.where, found.head or {}
    if not isinstance(value, dict):
        raise where.error(f"expected an object with `kind` and `metadata`; {_HOW}")
    inherited = head.get("kind") if isinstance(head.get("kind"), str) else ""
    kind = value.get("kind") or str(inherited).removesuffix("List")
    version = value.get("apiVersion") or ("" if value.get("kind") else head.get("apiVersion", ""))
    if not kind and "items" in value:
        if version:  # kubectl writes `kind` after the items
            raise where.error("this list has no `kind`, so it seems cut short; save it again")
        kind = "List"
    if not kind or not isinstance(kind, str) or not isinstance(version, str):
        is_history = value.get("type") == "start"
        hint = "this is a history, which `schedcheck check` judges" if is_history else _HOW
        raise where.error(f"this has no `kind` and `apiVersion` as text; {hint}")
    meant = _SPELLINGS.get(kind.strip().lower(), kind)
    of = KINDS.get(meant.removesuffix("List"))
    ours = of is not None and of.has(version)
    if meant.lower() == kind.lower() and (ours or meant == "List"):
        kind = meant
    elif ours or (kind not in snapshot.ignored and (meant := _misspelt(kind, version))):
        raise where.error(f"unknown kind {kind!r}; did you mean {meant!r}?")
    if kind in ("Status", "Table"):
        raise where.error(f"this is an apiserver's {kind}, not its objects; {_HOW}")
    if kind.endswith("List") and ("items" in value or ours or kind == "List"):
        _take_list(value, where, snapshot)
        if ours:
            snapshot.known.add(kind.removesuffix("List"))
    elif ours:
        snapshot.add(kind, value, where)
    else:
        snapshot.ignored[f"{kind} ({version})" if of else kind] += 1


def _misspelt(kind: str, version: str) -> str:
    """The kind of the same API group that it nearly is, if any."""
    names = [name for name, each in KINDS.items() if each.has(version)]
    shuffled = (name for name in names if sorted(name) == sorted(kind))
    close = [*shuffled, *difflib.get_close_matches(kind[:100], names, cutoff=0.8)]
    return close[0] if close and not kind.endswith("List") else ""


def _take_list(value: dict[str, Any], where: Where, snapshot: Snapshot) -> None:
    """Its items have been taken already, unless it is a list within a list."""
    if "items" not in value or not isinstance(value["items"] or [], list):
        raise where.error("this list has no list of `items`")
    if isinstance(meta := value.get("metadata"), dict) and meta.get("continue"):
        raise where.error(f"this is one page of a longer list; {_HOW}")
    for item in value["items"] or ():
        _take(Entry(item, where, value), snapshot)
