"""The syntax tree of a compiled CEL expression, read from its `cel.expr.CheckedExpr` message."""

from collections import defaultdict
from typing import NamedTuple, TypeAlias

from refsched.objects import wire


class Constant(NamedTuple):
    # None for a type whose value has no bearing on cost.
    value: str | int | None


class Variable(NamedTuple):
    name: str


class Call(NamedTuple):
    """A function or an operator. A method's target comes first, and `a.b` is `a["b"]`."""

    function: str
    arguments: list["Expression"]


class Collection(NamedTuple):
    """A list's elements, or a map's keys and values."""

    parts: list["Expression"]


class Loop(NamedTuple):
    """What every macro expands to. `cel.bind` is a loop over nothing."""

    variables: list[str]
    over: "Expression"
    accumulator: str
    start: "Expression"
    condition: "Expression"
    step: "Expression"
    result: "Expression"


Expression: TypeAlias = Constant | Variable | Call | Collection | Loop

INDEX = "_[_]"


def parse(serialized: bytes) -> Expression:
    """Reads what the library's `serialize` returns: the message inside an `Any`."""
    checked = _fields(serialized)[2][0]
    return _expression(_fields(checked)[4][0])


def _fields(message: bytes) -> defaultdict[int, list[bytes]]:
    by_number = defaultdict(list)
    for tag, value in wire.decode(message):
        by_number[tag >> 3].append(value)
    return by_number


def _expression(message: bytes) -> Expression:
    tag, body = wire.decode(message)[-1]  # after the node's id comes its one kind
    fields = _fields(body)
    match tag >> 3:
        case 3:
            return _constant(fields)
        case 4:
            return Variable(fields[1][0].decode())
        case 5:
            return Call(INDEX, [_expression(fields[1][0]), Constant(fields[2][0].decode())])
        case 6:
            return Call(fields[2][0].decode(), list(map(_expression, fields[1] + fields[3])))
        case 7:
            return Collection(list(map(_expression, fields[1])))
        case 8:
            parts: list[Expression] = []
            for entry in map(_fields, fields[2]):
                parts += map(_expression, entry[3] + entry[4])
            return Collection(parts)
    variables = [name.decode() for name in fields[1] + fields[8]]
    over, start, condition, step, result = (_expression(fields[n][0]) for n in (2, 4, 5, 6, 7))
    return Loop(variables, over, fields[3][0].decode(), start, condition, step, result)


def _constant(fields: defaultdict[int, list[bytes]]) -> Constant:
    if text := fields[6] + fields[7]:  # a string, or bytes
        return Constant(text[0].decode("latin-1"))
    if number := fields[3]:
        return Constant(wire.read_number(number[0], 0)[0])
    return Constant(None)
