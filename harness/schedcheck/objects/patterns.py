"""Whether an object, or the body of a request, has certain fields.

A pattern is a part of an object, in which a key may be a dotted path. A list in a pattern names
items that must be there, in any order, and `{}` stands for any value.
"""

import re
from collections.abc import Iterator
from typing import Any

from schedcheck.objects import Obj

_POSITION = re.compile(r"-?[0-9]+")


def unmet(obj: Any, pattern: Obj, *, in_request: bool = False) -> Iterator[str]:
    """The dotted paths at which the object differs from the pattern.

    A null means that the field is not set. In a request, it means that the field is removed.
    """
    for path, wanted in pattern.items():
        values = list(values_at(obj, path))
        if isinstance(wanted, dict) and wanted and len(values) == 1 and _is_mapping(values[0]):
            for inner in unmet(values[0], wanted, in_request=in_request):
                yield f"{path}.{inner}"
        elif wanted is None or wanted == []:
            is_unset = all(value in (None, "", []) for value in values)
            if not is_unset or (in_request and not values):
                yield path
        elif not values:
            if in_request or not _asks_for_nothing(wanted):
                yield path
        elif not any(_matches(value, wanted, in_request) for value in values):
            yield path


def values_at(obj: Any, path: str) -> Iterator[Any]:
    """The values at a dotted path, through every item of a list. A key may hold dots itself."""
    if isinstance(obj, dict):
        for name, value in obj.items():
            if path == name:
                yield value
            elif path.startswith(f"{name}."):
                yield from values_at(value, path.removeprefix(f"{name}."))
    for item in _items(obj):
        yield from values_at(item, path)


def _matches(value: Any, wanted: Any, in_request: bool) -> bool:
    if wanted == {}:
        return value not in (None, "")
    if isinstance(wanted, list):
        items = _items(value)
        return all(any(_matches(item, one, in_request) for item in items) for one in wanted)
    if items := _items(value):
        return any(_matches(item, wanted, in_request) for item in items)
    if isinstance(wanted, dict):
        return isinstance(value, dict) and not any(unmet(value, wanted, in_request=in_request))
    if isinstance(wanted, bool):  # a condition's status is the text "True"
        return str(value).lower() == str(wanted).lower()
    return value is not None and (value == wanted or str(value) == str(wanted))


def _asks_for_nothing(wanted: Any) -> bool:
    """Whether a pattern holds only nulls, which a missing field meets too."""
    return isinstance(wanted, dict) and bool(wanted) and not any(unmet({}, wanted))


def _is_mapping(value: Any) -> bool:
    return isinstance(value, dict) and not _items(value)


def _items(value: Any) -> list[Any]:
    """A list's items. A JSON patch spells a list as a mapping of positions."""
    if isinstance(value, dict) and all(_POSITION.fullmatch(str(name)) for name in value):
        return list(value.values())
    return value if isinstance(value, list) else []
