"""Arguments that differ from valid ones in one way, which the tool's schema or a limit rules out."""

from collections.abc import Iterator
from typing import Any

from dockline.fuzz.facts import KnownTool
from dockline.generate.arguments import flattened
from dockline.text.schemas import ArgumentSchema
from dockline.text.values import as_text, canonical, is_number

_MAX_DEPTH = 3
_LONGEST = 10_000
_ZERO_WIDTH_SPACE = "\u200b"


def violations(tool: KnownTool, valid: dict[str, Any], samples: dict[str, Any]) -> list[dict[str, Any]]:
    """`samples` has a value for each of the fields that `valid` leaves out."""
    limits = [limit.arguments_schema for limit in tool.policy.limits if limit.arguments_schema]
    found = [{name: value for name, value in valid.items() if name != missing} for missing in tool.required]
    found += [valid | {"force": True}]
    for root in (tool.schema, *limits):
        for name, written in flattened(root, root).get("properties", {}).items():
            found += [valid | {name: wrong} for wrong in _spoilt(valid.get(name, samples.get(name)), written, root, 0)]
    schema, bounds = ArgumentSchema(tool.schema), [ArgumentSchema(limit) for limit in limits]
    distinct = {canonical(arguments): arguments for arguments in found}.values()
    return [each for each in distinct if schema.problems(each) or any(bound.violations(each) for bound in bounds)]


def _spoilt(value: Any, written: Any, root: dict[str, Any], depth: int) -> Iterator[Any]:
    """Close to the valid value, so that a service which is lenient carries the call out."""
    schema = flattened(written, root)
    yield from (None, 0, True, "", {}, [value], as_text(value))
    if isinstance(value, str):
        yield from (value.swapcase(), f"{value} ", f"{value}\n", f"{value}{_ZERO_WIDTH_SPACE}", "*")
    if is_number(value):
        yield from (-value, value + 0.5)
    for keyword, step in (("minimum", -1), ("exclusiveMinimum", 0), ("maximum", 1), ("exclusiveMaximum", 0)):
        if is_number(schema.get(keyword)):
            yield schema[keyword] + step
    for keyword, step in (("minLength", -1), ("maxLength", 1), ("minItems", -1), ("maxItems", 1)):
        if isinstance(value, str | list) and isinstance(size := schema.get(keyword), int) and size < _LONGEST:
            yield (value * (size + 1))[: size + step]
    if isinstance(value, list) and value and depth < _MAX_DEPTH:
        yield value * 2
        yield from ([wrong, *value[1:]] for wrong in _spoilt(value[0], schema.get("items"), root, depth + 1))
    if isinstance(value, dict) and depth < _MAX_DEPTH:
        yield value | {"force": True}
        for name, member in value.items():
            yield {other: value[other] for other in value if other != name}
            wrongs = _spoilt(member, schema.get("properties", {}).get(name), root, depth + 1)
            yield from (value | {name: wrong} for wrong in wrongs)
