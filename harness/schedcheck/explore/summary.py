"""What a search came to, as text."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from schedcheck.explore.aim import Aim
from schedcheck.explore.search import Search
from schedcheck.options import Options
from schedcheck.report import page, terminal
from schedcheck.report.results import Result


def summary(search: Search, options: Options) -> Iterator[str]:
    if search.aim:
        yield from _coverage(search.aim)
    for result in search.doubtful:
        again = _again(options, result, options.out / "tried" / f"{result.id}.yaml")
        yield f"\n{terminal.describe(result, again=again)}"
    for found in search.findings.all:
        result, file = found.reported, terminal.short(found.path)
        timeline = f"{terminal.short(options.out / page.NAME)}#{page.anchor(result)}"
        yield f"\n{file}: {found.standing}"
        yield terminal.describe(
            result, timeline=timeline, again=_again(options, result, found.path)
        )
    counts = {
        "scenarios": len(search.results),
        "failed": sum(result.verdict == "fail" for result in search.results),
        "inconclusive": len(search.doubtful),
        "distinct findings": len(search.findings.all),
    }
    yield "\n" + ", ".join(f"{what}: {count}" for what, count in counts.items())


def _again(options: Options, result: Result, file: Path) -> str:
    """Not into the same folder, where it would replace the search's results."""
    return (
        options.pinned(result.kubernetes)
        ._replace(out=options.out / "again")
        .command(terminal.short(file))
    )


def _coverage(aim: Aim) -> Iterator[str]:
    requests = {pair.target for pair in aim.pairs}
    yield (
        f"\nTried {len(aim.fired)} of {len(aim.pairs)} pairs of a fault and "
        f"one of the subject's {len(requests)} kinds of request:"
    )
    for move, possible in Counter(pair.move for pair in aim.pairs).items():
        tried = sorted(str(pair.target) for pair in aim.fired if pair.move is move)
        yield f"  {move.name:<29}{len(tried):>3} of {possible:<3} {', '.join(tried)}".rstrip()
