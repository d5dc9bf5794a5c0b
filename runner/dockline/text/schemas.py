"""Validates tool arguments against a JSON Schema, and finds the fields that it does not declare."""

import json
import math
from collections.abc import Iterator
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

import jsonschema_rs

from dockline.text.values import JsonPath, quote, shorten

_ONE_SUBSCHEMA = (
    *("additionalProperties", "unevaluatedProperties", "propertyNames", "items", "additionalItems"),
    *("unevaluatedItems", "contains", "not", "if", "then", "else"),
)
_LISTED_SUBSCHEMAS = ("allOf", "anyOf", "oneOf", "prefixItems", "items")
_NAMED_SUBSCHEMAS = ("properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions")
APPLICATORS = frozenset((*_ONE_SUBSCHEMA, *_LISTED_SUBSCHEMAS, *_NAMED_SUBSCHEMAS))
REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
_ANNOTATIONS = {"$schema", "$comment", "title", "description", "default", "examples", "deprecated"}
_CHECKS = {
    *("type", "enum", "const", "required", "format", "pattern", "minLength", "maxLength", "minItems", "maxItems"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minProperties", "maxProperties"),
}
_SCALAR_TYPES = ("string", "number", "integer", "boolean", "null")
_ROOT_URI = "json-schema:///"
# The default refuses a pattern as plain as \p{L}{1,255}.
_compile = partial(jsonschema_rs.validator_for, pattern_options=jsonschema_rs.FancyRegexOptions(size_limit=64 << 20))


class SchemaViolation(NamedTuple):
    path: JsonPath
    message: str
    keyword: str


class SchemaError(ValueError):
    """The schema itself is wrong."""


def subschemas(schema: Any, path: JsonPath = ()) -> Iterator[tuple[JsonPath, dict[str, Any]]]:
    if not isinstance(schema, dict):
        return
    yield path, schema
    for keyword, value in schema.items():
        if keyword in _LISTED_SUBSCHEMAS and isinstance(value, list):
            for position, member in enumerate(value):
                yield from subschemas(member, (*path, keyword, position))
        elif keyword in _NAMED_SUBSCHEMAS and isinstance(value, dict):
            for name, member in value.items():
                yield from subschemas(member, (*path, keyword, name))
        elif keyword in _ONE_SUBSCHEMA:
            yield from subschemas(value, (*path, keyword))


def referenced(root: dict[str, Any], reference: Any) -> Any:
    """Where a plain local `$ref` leads, or None."""
    start, *parts = str(reference).split("/")
    target: Any = root if start == "#" else None
    for part in parts:
        members = {str(n): item for n, item in enumerate(target)} if isinstance(target, list) else target
        target = members.get(part.replace("~1", "/").replace("~0", "~")) if isinstance(members, dict) else None
    return target


def _pointer(path: JsonPath) -> str:
    return "#" + "".join("/" + str(part).replace("~", "~0").replace("/", "~1") for part in path)


def _every_object(value: Any, path: JsonPath = ()) -> Iterator[tuple[JsonPath, dict[str, Any]]]:
    if isinstance(value, dict):
        yield path, value
    if isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _every_object(member, (*path, key))


def _representable(value: Any) -> Any:
    """Replaces lone surrogates, which the validator refuses, and infinities, which would pass any bound."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, dict):
        return {_representable(key): _representable(member) for key, member in value.items()}
    if isinstance(value, list):
        return list(map(_representable, value))
    if isinstance(value, float) and math.isinf(value):
        return math.copysign(1e308, value)
    return value


@lru_cache(maxsize=256)
def _pattern(regex: str) -> Any:
    return _compile({"pattern": regex})


def _closed(schema: Any) -> Any:
    """A stricter schema that also refuses undeclared fields. A part with complex keywords accepts nothing."""
    if not isinstance(schema, dict):
        return schema if isinstance(schema, bool) else {"not": {}}
    if schema.keys() <= _ANNOTATIONS:
        return schema
    strict: dict[str, Any] = {}
    for keyword, value in schema.items():
        if keyword == "properties":
            strict[keyword] = {name: _closed(member) for name, member in value.items()}
        elif keyword in ("items", "additionalProperties"):
            strict[keyword] = _closed(value)
        elif keyword in _CHECKS | _ANNOTATIONS or (keyword == "anyOf" and all(map(_is_scalar, value))):
            strict[keyword] = value
        else:
            return {"not": {}}
    if "properties" in schema:
        strict.setdefault("additionalProperties", False)
    # The validator lets an overflowed number pass every bound, but it matches no type, so always give a type.
    strict.setdefault("type", [*_SCALAR_TYPES, "object", "array"])
    return strict


def _is_scalar(schema: Any) -> bool:
    """Whether the schema is a plain scalar type, as in the `anyOf` of an optional field."""
    is_plain = isinstance(schema, dict) and schema.keys() <= _CHECKS | _ANNOTATIONS
    return is_plain and schema.get("type") in _SCALAR_TYPES


class ArgumentSchema:
    """A compiled schema. No `$ref` is ever fetched."""

    def __init__(self, schema: dict[str, Any] | bool, *, assert_formats: bool = False) -> None:
        self._schema = schema
        self._assert_formats = assert_formats
        self._objects = dict(_every_object(schema))
        self._targets: dict[tuple[JsonPath, str], list[JsonPath]] = {}
        try:
            self._validator = _compile(schema, validate_formats=assert_formats, offline=True)
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            place = _pointer(tuple(getattr(error, "instance_path", ())))
            cause = getattr(error, "message", error)
            raise SchemaError(f"not a valid JSON Schema at {place}: {cause}") from None

    @cached_property
    def _closed_validator(self) -> Any:
        return _compile(_closed(self._schema), validate_formats=self._assert_formats, offline=True)

    def surely_accepts(self, arguments: Any) -> bool:
        """A fast check. If it is true, `problems` would find none."""
        try:
            return type(arguments) is dict and self._closed_validator.is_valid(arguments)
        except ValueError:
            return False

    def violations(self, value: Any) -> list[SchemaViolation]:
        """Where `value` fails the schema as written."""
        value = _representable(value)
        if self._validator.is_valid(value):
            return []
        errors = self._validator.iter_errors(value)
        return [SchemaViolation(tuple(e.instance_path), shorten(e.message, 300), e.kind.name) for e in errors]

    def problems(self, arguments: Any) -> list[SchemaViolation]:
        """The schema's violations or, if there are none, the fields that it does not declare."""
        if not isinstance(arguments, dict):
            return [SchemaViolation((), f"{quote(arguments)} is not a JSON object", "type")]
        return self.violations(arguments) or [
            SchemaViolation(path, f"the schema does not declare {quote(path[-1])}", "undeclared")
            for path in self._undeclared(_representable(arguments), [()], ())
        ]

    @cached_property
    def _paths_by_content(self) -> dict[str, JsonPath]:
        return {json.dumps(schema, sort_keys=True): path for path, schema in reversed(self._objects.items())}

    def _target(self, path: JsonPath, reference: str) -> list[JsonPath]:
        """The path that a reference leads to. The list is empty for `true`, `false` and a meta-schema."""
        if (path, reference) not in self._targets:
            try:
                contents = self._resolver(path).lookup(reference).contents
            except jsonschema_rs.ReferencingError:
                # The schema compiled, so its draft ignores this reference.
                contents = True
            target = self._paths_by_content.get(json.dumps(contents, sort_keys=True))
            self._targets[path, reference] = [] if target is None else [target]
        return self._targets[path, reference]

    def _resolver(self, path: JsonPath) -> Any:
        resolver = jsonschema_rs.Registry([(_ROOT_URI, self._schema)]).resolver(_ROOT_URI)
        for depth in range(len(path) + 1):
            if isinstance(base := self._objects.get(path[:depth], {}).get("$id"), str):
                resolver = resolver.lookup(base).resolver
        return resolver

    @cached_property
    def _branch_validators(self) -> Any:
        return jsonschema_rs.validator_map_for(self._schema, validate_formats=self._assert_formats, offline=True)

    def _accepts(self, path: JsonPath, schema: Any, value: Any) -> bool:
        return schema if isinstance(schema, bool) else bool(self._branch_validators[_pointer(path)].is_valid(value))

    def _gather(self, path: JsonPath, value: Any, applicable: dict[JsonPath, bool]) -> bool:
        """Adds the subschemas that apply to `value`. Returns whether they list `properties`, and so forbid others."""
        schema = self._objects.get(path)
        if schema is None or path in applicable:
            return applicable.get(path, False)
        closes = applicable[path] = "properties" in schema
        always = [target for key in REFERENCES if key in schema for target in self._target(path, schema[key])]
        always += [(*path, "allOf", position) for position in range(len(schema.get("allOf", ())))]
        if "if" in schema:
            holds = self._accepts((*path, "if"), schema["if"], value)
            always.append((*path, "then" if holds else "else"))
        if isinstance(value, dict):
            for keyword in ("dependentSchemas", "dependencies"):
                always += [(*path, keyword, name) for name in schema.get(keyword, ()) if name in value]
        for branch in always:
            closes |= self._gather(branch, value, applicable)
        for keyword in ("anyOf", "oneOf"):
            alternatives = [
                self._gather((*path, keyword, position), value, applicable)
                for position, alternative in enumerate(schema.get(keyword, ()))
                if self._accepts((*path, keyword, position), alternative, value)
            ]
            closes |= bool(alternatives) and all(alternatives)
        applicable[path] = closes
        return closes

    def _undeclared(self, value: Any, schemas: list[JsonPath], at: JsonPath) -> Iterator[JsonPath]:
        if not schemas or not isinstance(value, dict | list):
            return
        applicable: dict[JsonPath, bool] = {}
        is_closed = any([self._gather(path, value, applicable) for path in schemas])  # noqa: C419 - all must run
        if isinstance(value, list):
            for position, item in enumerate(value):
                governing = [child for path in applicable for child in self._item_schemas(path, position, item)]
                yield from self._undeclared(item, governing, (*at, position))
            return
        for key, member in value.items():
            governing = [child for path in applicable for child in self._member_schemas(path, key)]
            if not governing:
                governing = [(*r, "unevaluatedProperties") for r in applicable if self._allows(r, "unevaluated")]
            if is_closed and not governing and not any(self._requires(path, key) for path in applicable):
                yield (*at, key)
            yield from self._undeclared(member, governing, (*at, key))

    def _allows(self, path: JsonPath, kind: str) -> bool:
        return self._objects[path].get(f"{kind}Properties", False) is not False

    def _requires(self, path: JsonPath, key: str) -> bool:
        schema = self._objects[path]
        condition = self._objects.get((*path, "if"), {})
        return key in schema.get("required", ()) or key in condition.get("properties", ())

    def _member_schemas(self, path: JsonPath, key: str) -> list[JsonPath]:
        schema = self._objects[path]
        named: list[JsonPath] = [(*path, "properties", key)] if key in schema.get("properties", ()) else []
        patterns = schema.get("patternProperties", ())
        named += [(*path, "patternProperties", regex) for regex in patterns if _pattern(regex).is_valid(key)]
        return named or ([(*path, "additionalProperties")] if self._allows(path, "additional") else [])

    def _item_schemas(self, path: JsonPath, position: int, item: Any) -> Iterator[JsonPath]:
        schema = self._objects[path]
        draft_07_tuple = isinstance(schema.get("items"), list)
        prefix, rest = ("items", "additionalItems") if draft_07_tuple else ("prefixItems", "items")
        if position < len(schema.get(prefix, ())):
            yield (*path, prefix, position)
        elif rest in schema or "unevaluatedItems" in schema:
            yield (*path, rest if rest in schema else "unevaluatedItems")
        if "contains" in schema and self._accepts((*path, "contains"), schema["contains"], item):
            yield (*path, "contains")
