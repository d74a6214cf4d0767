"""Fans one file out into a scenario for each combination of its parameters."""

import itertools
import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from schedcheck.documents import Where
from schedcheck.documents.limits import MAX_WRITTEN_OUT

MAX_VARIANTS = 1000


def variants(
    template: Any, parameters: dict[str, list[Any] | dict[str, Any]], where: Where
) -> Iterator[tuple[str, Any]]:
    """The template filled in with each combination, and the suffix of that scenario's id."""
    choices = {name: _labelled(values, where, name) for name, values in parameters.items()}
    count = 1
    for labelled in choices.values():
        count *= len(labelled)
        if count > MAX_VARIANTS:
            raise where.error(f"the parameters make more than {MAX_VARIANTS} scenarios")
    if choices and count * _mean_size(template, choices) > MAX_WRITTEN_OUT:
        limit = f"{MAX_WRITTEN_OUT // 2**20} MiB"
        raise where.error(f"the parameters make more than {limit} of scenarios, written out")
    for combination in itertools.product(*(labelled.items() for labelled in choices.values())):
        labels = "-".join(label for label, _ in combination)
        values = dict(zip(choices, (value for _, value in combination), strict=True))
        suffix = f"[{labels}]" if labels else ""
        yield suffix, _fill(template, values) if values else template


def _mean_size(template: Any, choices: dict[str, dict[str, Any]]) -> float:
    """About how many characters a variant has, found without making one."""
    text = json.dumps(template, ensure_ascii=False, separators=(",", ":"))
    uses = Counter(re.findall(r"\$\{?([\w-]+)", text))
    size: float = len(text)
    for name, values in choices.items():
        for label, value in values.items():
            size += (len(name + label) + uses[name] * len(str(value))) / len(values)
    return size


def _fill(template: Any, values: dict[str, Any]) -> Any:
    """Fills in parameters: `$name` alone becomes the value, and `${name}` in text its text."""
    if isinstance(template, list):
        return [_fill(item, values) for item in template]
    if isinstance(template, dict):
        return {_in_text(key, values): _fill(item, values) for key, item in template.items()}
    if not isinstance(template, str) or "$" not in template:
        return template
    whole = re.fullmatch(r"\$\{?([\w-]+)\}?", template)
    return values[whole[1]] if whole and whole[1] in values else _in_text(template, values)


def _in_text(text: str, values: dict[str, Any]) -> str:
    if "$" not in text:
        return text
    return re.sub(r"\$\{([\w-]+)\}", lambda use: str(values.get(use[1], use[0])), text)


def _labelled(values: list[Any] | dict[str, Any], where: Where, name: str) -> dict[str, Any]:
    """A parameter's values by their labels. A mapping names its values by its keys."""
    if not values:
        raise (where / name).error("a parameter needs at least one value")
    if isinstance(values, dict):
        return values
    if any(isinstance(value, list | dict) for value in values):
        raise (where / name).error("name each of these values: write the parameter as a mapping")
    labelled = {str(value): value for value in values}
    if len(labelled) < len(values):
        raise (where / name).error("a value is given twice")
    return labelled
