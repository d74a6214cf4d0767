"""Fans one file out into a scenario for each combination of its parameters."""

import itertools
import math
import re
from collections.abc import Iterator
from typing import Any

from schedcheck.documents import Where

MAX_VARIANTS = 1000


def variants(
    parameters: dict[str, list[Any] | dict[str, Any]], where: Where
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each combination, with the suffix of its id. A mapping names its values by its keys."""
    choices = {name: _labelled(values, where / name) for name, values in parameters.items()}
    if math.prod(map(len, choices.values())) > MAX_VARIANTS:
        raise where.error(f"the parameters make more than {MAX_VARIANTS} scenarios")
    for combination in itertools.product(*(each.items() for each in choices.values())):
        labels = "-".join(label for label, _ in combination)
        values = dict(zip(choices, (value for _, value in combination), strict=True))
        yield f"[{labels}]" if labels else "", values


def fill(template: Any, values: dict[str, Any]) -> Any:
    """`$name` alone becomes the value itself; inside other text, `${name}` becomes its text."""
    if isinstance(template, list):
        return [fill(item, values) for item in template]
    if isinstance(template, dict):
        return {_in_text(key, values): fill(item, values) for key, item in template.items()}
    if not isinstance(template, str):
        return template
    whole = re.fullmatch(r"\$\{?([\w-]+)\}?", template)
    return values[whole[1]] if whole and whole[1] in values else _in_text(template, values)


def _in_text(text: str, values: dict[str, Any]) -> str:
    return re.sub(r"\$\{([\w-]+)\}", lambda found: str(values.get(found[1], found[0])), text)


def _labelled(values: list[Any] | dict[str, Any], where: Where) -> dict[str, Any]:
    if not values:
        raise where.error("a parameter needs at least one value")
    if isinstance(values, dict):
        return values
    if any(isinstance(value, list | dict) for value in values):
        raise where.error("name each of these values: write the parameter as a mapping")
    labelled = {str(value): value for value in values}
    if len(labelled) < len(values):
        raise where.error("a value is given twice")
    return labelled
