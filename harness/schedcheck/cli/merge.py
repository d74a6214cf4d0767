"""`schedcheck merge`: the shards of a run or a search, as one results file and one report."""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

from schedcheck.errors import InputError, one_line
from schedcheck.processes.output_lock import claim
from schedcheck.report import merging, page, results, terminal
from schedcheck.report.known import Known
from schedcheck.report.results import Result


def main(arguments: argparse.Namespace) -> int:
    out: Path = arguments.out.absolute()
    claim(out)
    _remove_earlier_results(out, arguments.shards)
    known = Known.read(*arguments.known)
    files = []
    for path in arguments.shards:
        files += merging.files_in(path)
    saved = list(map(merging.Saved.read, files))
    merging.check_alike(saved)
    merged = [*map(known.compare, merging.gathered(saved, out)), *merging.gaps(saved)]
    results.write(merged, out / results.NAME)
    page.write(merged, out / page.NAME)
    strict = arguments.strict or "--strict" in saved[0].shard.common
    print(f"merged {len(saved)} of {terminal.counted(saved[0].shard.of, 'shard')}")
    print(*_summary(merged, out, strict=strict), sep="\n")
    return results.exit_status(merged, strict=strict)


def _remove_earlier_results(out: Path, inputs: Sequence[Path]) -> None:
    """Deletes results that would pass for this merge's, should it be refused. Never a shard's."""
    file = out / results.NAME
    if file.exists() and {out.resolve(), file.resolve()} & set(map(Path.resolve, inputs)):
        raise InputError(f"--out: {terminal.short(out)} is to be merged; give another folder")
    try:
        is_a_shard = bool(results.read_whole(file).shard)
    except InputError:
        is_a_shard = False
    if is_a_shard:
        raise InputError(f"--out: {terminal.short(out)} holds a shard; give another folder")
    for name in (results.NAME, page.NAME):
        (out / name).unlink(missing_ok=True)


def _summary(merged: Sequence[Result], out: Path, *, strict: bool) -> Iterator[str]:
    report, by_id = terminal.short(out / page.NAME), {result.id: result for result in merged}
    for name in terminal.worth_showing(merged):
        timeline = f"{report}#{page.anchor(by_id[name])}" if by_id[name].history else ""
        yield f"\n{one_line(name)}\n{terminal.describe(by_id[name], timeline=timeline)}\n"
    lines = [*(terminal.overview(merged) if merged else ()), f"report: {report}"]
    if gap := results.not_judged(merged, strict=strict):
        lines.append(gap)
    yield from map(one_line, [*lines, *terminal.summary_of_causes(merged)])
