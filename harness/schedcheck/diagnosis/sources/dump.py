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
_PLURALS = {kind.plural: name for name, kind in KINDS.items()}
_SUFFIXES = (".json", ".yaml", ".yml")
_HOW = "save objects with `kubectl get KINDS -A -o json`, or `-o yaml`"


def _spellings() -> dict[str, str]:
    """The name of each kind and of its list, by that name in lower case and by the plural."""
    spellings = {"list": "List"}
    for name, kind in KINDS.items():
        spellings[name.lower()] = spellings[kind.plural] = name
        spellings[f"{name.lower()}list"] = f"{name}List"
    return spellings


_SPELLINGS = _spellings()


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
            for file in sorted(visible):
                if file.suffix.lower() in _SUFFIXES and file.is_file():
                    yield file


def _read_file(source: Path | int, where: Where, snapshot: Snapshot) -> None:
    before = _size(snapshot)
    count = _take_all(read_dump(source, where), snapshot)
    if not count:
        raise where.error(f"is empty; {_HOW}")
    if count == 1 and where.path.stem in _PLURALS and _size(snapshot) == before:
        snapshot.known.add(_PLURALS[where.path.stem])  # kubectl's empty list names no kind


def _size(snapshot: Snapshot) -> int:
    return len(snapshot.places) + snapshot.ignored.total()


def _take_all(entries: Iterable[Entry], snapshot: Snapshot) -> int:
    """Adds the entries to the snapshot, and returns how many there were.

    An item with no kind has its list's, which may be written after the items, so it is held back.
    """
    held: list[Entry] = []
    count = 0
    for entry in entries:
        count += 1
        if entry.head is None:
            for item in held:
                _take(item, snapshot)
            held.clear()
        elif isinstance(entry.value, dict) and not (
            entry.value.get("kind") or "kind" in entry.head
        ):
            held.append(entry)
            continue
        _take(entry, snapshot)
    return count


def _take(entry: Entry, snapshot: Snapshot) -> None:
    value, where = entry.value, entry.where
    if not isinstance(value, dict):
        raise where.error(f"expected an object with `kind` and `metadata`; {_HOW}")
    kind, version = _kind_and_version(value, entry.head or {}, where)
    meant = _SPELLINGS.get(kind.strip().lower(), kind)
    row = KINDS.get(meant.removesuffix("List"))
    is_read = row is not None and row.has(version)
    if meant.lower() == kind.lower() and (is_read or meant == "List"):
        kind = meant
    elif is_read:
        raise where.error(f"unknown kind {kind!r}; did you mean {meant!r}?")
    elif kind not in snapshot.ignored and (nearest := _nearest_kind(kind, version)):
        raise where.error(f"unknown kind {kind!r}; did you mean {nearest!r}?")
    if kind in ("Status", "Table"):
        raise where.error(f"this is an apiserver's {kind}, not its objects; {_HOW}")
    if kind.endswith("List") and ("items" in value or is_read or kind == "List"):
        _take_list(value, where, snapshot)
        if is_read:
            snapshot.known.add(kind.removesuffix("List"))
    elif is_read:
        snapshot.add(kind, value, where)
    else:
        snapshot.ignored[f"{kind} ({version})" if row else kind] += 1


def _kind_and_version(value: dict[str, Any], head: dict[str, Any], where: Where) -> tuple[str, str]:
    """The object's own kind and apiVersion or, if it has no kind, those of its list."""
    kind, version = value.get("kind"), value.get("apiVersion") or ""
    if not kind:
        version = version or head.get("apiVersion", "")
        if isinstance(head.get("kind"), str):
            kind = head["kind"].removesuffix("List")
    if not kind and "items" in value:
        if version:  # kubectl writes `kind` after the items
            raise where.error("this list has no `kind`, so it seems cut short; save it again")
        kind = "List"
    if not kind or not isinstance(kind, str) or not isinstance(version, str):
        is_history = value.get("type") == "start"
        hint = "this is a history, which `schedcheck check` judges" if is_history else _HOW
        raise where.error(f"this has no `kind` and `apiVersion` as text; {hint}")
    return kind, version


def _nearest_kind(kind: str, version: str) -> str | None:
    """The kind of the same API group of which `kind` is a misspelling, if any."""
    names = [name for name, row in KINDS.items() if row.has(version)]
    shuffled = (name for name in names if sorted(name) == sorted(kind))
    close = [*shuffled, *difflib.get_close_matches(kind[:100], names, cutoff=0.8)]
    return close[0] if close and not kind.endswith("List") else None


def _take_list(value: dict[str, Any], where: Where, snapshot: Snapshot) -> None:
    """Checks that a list is whole. Only a list within a list still holds items to be taken."""
    if "items" not in value or not isinstance(value["items"] or [], list):
        raise where.error("this list has no list of `items`")
    meta = value.get("metadata")
    if isinstance(meta, dict) and meta.get("continue"):
        raise where.error(f"this is one page of a longer list; {_HOW}")
    for item in value["items"] or ():
        _take(Entry(item, where, value), snapshot)
