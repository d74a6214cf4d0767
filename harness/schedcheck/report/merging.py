"""Puts the shards of a run or a search together again."""

import os
import re
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from msgspec.structs import replace

from schedcheck.errors import InputError, writing
from schedcheck.report import results, shards
from schedcheck.report.results import Result, Shard


@dataclass(frozen=True)
class Saved:
    """One shard's `--out`, wherever it has been moved to."""

    folder: Path
    shard: Shard
    results: list[Result]

    @classmethod
    def read(cls, file: Path) -> "Saved":
        stored = results.read_whole(file)
        if not (shard := stored.shard):
            raise InputError(f"{file}: this run was not given --shard, so it is no part of another")
        if not 1 <= shard.number <= shard.of <= shards.MOST:
            raise InputError(f"{file}: there can be no shard {shard.number}/{shard.of}")
        return cls(file.parent, shard, stored.scenarios)


def files_in(path: Path) -> list[Path]:
    """The results of a shard, or of every shard up to two levels below a folder."""
    if not path.is_dir():
        return [path]
    for depth in range(3):
        if files := sorted(path.glob("*/" * depth + results.NAME)):
            return files
    raise InputError(f"{path}: it holds no {results.NAME}; name the --out folder of each shard")


def check_alike(saved: Sequence[Saved]) -> None:
    """Raises InputError unless these are different shards of one whole."""
    first, numbers = saved[0], dict[int, Saved]()
    releases: dict[str, tuple[str, Saved]] = {}  # by backend
    homes: dict[str, Saved] = {}  # by scenario
    for part in saved:
        ours, theirs = _common(first), _common(part)
        for what in ours | theirs:
            _require_same(what, (ours.get(what), first), (theirs.get(what), part))
        for result in part.results:
            if not result.kubernetes:
                continue
            own = result.kubernetes, part
            _require_same("Kubernetes release", releases.setdefault(result.backend, own), own)
        if (other := numbers.setdefault(part.shard.number, part)) is not part:
            which = f"{part.shard.number}/{part.shard.of}"
            raise InputError(f"shard {which} is given twice: in {other.folder} and {part.folder}")
        for name in _scenarios(part):
            if name in homes:
                raise InputError(f"{name} ran twice: in {homes[name].folder} and {part.folder}")
            homes[name] = part


def gaps(saved: Sequence[Saved]) -> Iterator[Result]:
    """An inconclusive result for all that should be there and is not."""
    of, by_number = saved[0].shard.of, {part.shard.number: part for part in saved}
    for number in range(1, of + 1):
        whole = [f"shard-{number}-of-{of}"]
        if not (part := by_number.get(number)):
            names, reason = whole, "is missing"
        elif part.shard.scenarios is None:
            names, reason = [] if part.shard.finished else whole, "ended before its search did"
        else:
            ran = {result.id for result in part.results}
            names = [name for name in part.shard.scenarios if name not in ran]
            reason = "ended before all its scenarios had run"
        for name in names:
            blank = Result(id=name, backend="", verdict="skipped", theme="lost")
            yield blank.cut_short(f"shard {number}/{of} {reason}")


def gathered(saved: Sequence[Saved], out: Path) -> list[Result]:
    """Copies the shards' files into `out`, and returns their results, which now point there."""
    merged: list[Result] = []
    findings: Counter[str] = Counter()  # by check
    for part in sorted(saved, key=lambda part: part.shard.number):
        for file in part.folder.glob("tried/*.yaml"):
            _copy(file, out / "tried" / file.name)
        for result in part.results:
            if result.is_first_pod and any(earlier.is_first_pod for earlier in merged):
                continue
            if _is_finding(part, result):
                check = re.sub(r"-\d+$", "", _name(result.id))
                findings[check] += 1
                file = out / "found" / f"{check}-{findings[check]}.yaml"
                _copy(part.folder / "found" / _name(result.file), file)
                result = replace(result, id=file.stem, file=str(file))
            merged.append(_with_files(result, part.folder, out))
    return sorted(merged, key=lambda result: (result.theme, result.file, result.id))


def _common(saved: Saved) -> dict[str, str]:
    return {"number of shards": str(saved.shard.of), **saved.shard.common}


def _scenarios(saved: Saved) -> list[str]:
    """The ids that no other shard can have."""
    return [r.id for r in saved.results if not (r.is_first_pod or _is_finding(saved, r))]


def _is_finding(saved: Saved, result: Result) -> bool:
    return saved.shard.scenarios is None and result.theme == "found"


def _require_same(
    what: str, one: tuple[str | None, Saved], other: tuple[str | None, Saved]
) -> None:
    if one[0] != other[0]:
        values = (f"{value or 'none'} in {part.folder}" for value, part in (one, other))
        raise InputError(f"these are not shards of one run; {what}: {', but '.join(values)}")


def _with_files(result: Result, folder: Path, out: Path) -> Result:
    """Copies a result's files from beside the shard's results: its paths are another machine's."""

    def brought(path: str) -> str | None:
        name = _name(path)
        return str(out / name) if _copy(folder / name, out / name) else None

    if result.history:
        logs = f"{PurePath(result.history).stem}.cluster"
        for file in (folder / logs).rglob("*"):
            _copy(file, out / file.relative_to(folder))
    history = result.history and brought(result.history)
    return replace(result, history=history, logs=list(filter(None, map(brought, result.logs))))


def _name(path: str) -> str:
    return PurePath(path).name


def _copy(source: Path, target: Path) -> bool:
    if not os.path.isfile(source) or source.is_symlink():  # noqa: PTH113 (a name of any length)
        return False
    with writing(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
    return True
