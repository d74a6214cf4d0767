"""Which pods an `expect` step speaks of."""

from fnmatch import fnmatchcase


def names_pod(glob: str, namespace: str, name: str) -> bool:
    """`db-*` looks in every namespace, `shop/db-*` in one."""
    return fnmatchcase(f"{namespace}/{name}" if "/" in glob else name, glob)
