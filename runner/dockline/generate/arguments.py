"""Builds the smallest arguments that a tool's schema accepts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from dockline.generate import names
from dockline.generate.values import bound, is_unused, type_of, value_for
from dockline.text.schemas import ArgumentSchema, referenced

_MAX_DEPTH = 12
_MAX_VALUES = 500


@dataclass(frozen=True)
class Arguments:
    """Made-up arguments. `targets` are the fields that say what the call acts on; `references` name a record."""

    values: dict[str, Any]
    targets: list[str]
    references: list[str]
    misses_real_data: bool
    is_valid: bool


def arguments_for(schema: dict[str, Any], mark: str, known: Mapping[str, Any], *, writes: bool) -> Arguments:
    """Builds the required arguments. `known` holds values that must agree with the caller, such as its tenant."""
    builder = _Builder(schema, mark, known, writes)
    values = builder.build("", {"type": "object"} | schema, 0)
    values = values if isinstance(values, dict) else {}
    misses = bool(builder.targets) and all(map(is_unused, builder.targets.values()))
    is_valid = not ArgumentSchema(schema).problems(values)
    return Arguments(values, list(builder.targets), list(dict.fromkeys(builder.references)), misses, is_valid)


def flattened(schema: Any, root: dict[str, Any], depth: int = 0) -> dict[str, Any]:
    """The schema with its `$ref`, its `allOf` and its first alternative merged in."""
    if not isinstance(schema, dict) or depth > _MAX_DEPTH // 2:
        return {}
    parts = [referenced(root, schema["$ref"])] if "$ref" in schema else []
    parts += schema.get("allOf", [])[:8]
    for keyword in ("anyOf", "oneOf"):
        parts += [branch for branch in schema.get(keyword, []) if branch != {"type": "null"}][:1]
    merged: dict[str, Any] = {}
    for part in (*(flattened(part, root, depth + 1) for part in parts), schema):
        joined = {
            "properties": merged.get("properties", {}) | part.get("properties", {}),
            "required": list(dict.fromkeys([*merged.get("required", []), *part.get("required", [])])),
        }
        merged |= part | {keyword: value for keyword, value in joined.items() if value}
    return merged


def names_a_record(field: str, schema: dict[str, Any]) -> bool:
    is_a_code = "pattern" in schema and "format" not in schema and not names.is_locator(field)
    return names.is_identifier(field) or (is_a_code and not names.is_plain_value(field))


class _Builder:
    def __init__(self, root: dict[str, Any], mark: str, known: Mapping[str, Any], writes: bool) -> None:
        self._root, self._mark, self._known, self._writes = root, mark, known, writes
        self._values_left = _MAX_VALUES
        self.targets: dict[str, Any] = {}
        self.references: list[str] = []

    def build(self, field: str, written: Any, depth: int) -> Any:
        self._values_left -= 1
        schema = flattened(written, self._root)
        is_within_limits = depth < _MAX_DEPTH and self._values_left > 0
        if field in self._known and type_of(schema) != "array":
            return self._known[field]
        if type_of(schema) == "object":
            properties = schema.get("properties", {})
            required = schema.get("required", []) if is_within_limits else []
            return {name: self.build(name, properties.get(name), depth + 1) for name in required}
        if type_of(schema) == "array":
            return self._items(field, schema, depth) if is_within_limits else []
        is_reference = names_a_record(field, schema)
        is_target = is_reference or names.is_locator(field)
        value = value_for(field, schema, self._mark, is_target=is_target and self._writes)
        is_offered = value == schema.get("default") or "enum" in schema or "const" in schema
        if is_target and (self._writes or not is_offered):
            self.targets[field] = value
            self.references += [field] * is_reference
        return value

    def _items(self, field: str, schema: dict[str, Any], depth: int) -> list[Any]:
        """A list of at least one item, because some tools take an empty list to mean everything."""
        items = schema.get("prefixItems", schema.get("items"))
        count = min(max(1, bound(schema, "minItems", 1)), bound(schema, "maxItems", 20), 20)
        schemas = items if isinstance(items, list) else [items] * int(count)
        return [self.build(field, item, depth + 1) for item in schemas]
