"""Reads and changes the flags of a Go program's command line."""

from collections.abc import Iterator, Mapping, Sequence


def flags_in(words: Sequence[str]) -> Iterator[tuple[str, str, Sequence[str]]]:
    """Each flag's name, value and words. Only --leader-elect never takes the next word."""
    rest = list(words)
    while rest:
        taken = [rest.pop(0)]
        name, equals, value = taken[0].lstrip("-").partition("=")
        if not equals and name != "leader-elect" and rest and not rest[0].startswith("-"):
            taken.append(value := rest.pop(0))
        yield name if taken[0].startswith("-") else "", value, taken


def flag_value(words: Sequence[str], name: str) -> str | None:
    """The value that a flag is first given, if any."""
    return next((value for flag, value, _ in flags_in(words) if flag == name), None)


def with_flags(arguments: Sequence[str], flags: Mapping[str, object]) -> list[str]:
    """The arguments, with these flags in the place of any that have their names."""
    changed: list[str] = []
    for flag, _, words in flags_in(arguments):
        if flag not in flags:
            changed += words
    for flag, value in flags.items():
        changed.append(f"--{flag}={str(value).lower() if isinstance(value, bool) else value}")
    return changed
