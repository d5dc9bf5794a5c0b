"""OpenTelemetry's spelling of values in JSON: lists of keys and values, in which each value names its type."""

from typing import Any

_SCALARS = ("stringValue", "string_value", "boolValue", "bool_value", "doubleValue", "double_value", "bytesValue")
# Jaeger adds the `type`.
_PAIR_KEYS = {"key", "value", "type"}


def as_members(items: list[Any]) -> dict[str, Any] | None:
    """The object that a list of keys and values spells. None for any other list."""
    members = {}
    for pair in items:
        if type(pair) is not dict or type(pair.get("key")) is not str or not pair.keys() <= _PAIR_KEYS:
            return None
        members[pair["key"]] = plain_value(pair.get("value"))
    return members if len(members) == len(items) else None


def plain_value(typed: Any) -> Any:
    """The value without its type. Anything else is returned as it is."""
    if type(typed) is not dict or len(typed) != 1:
        return None if typed == {} else typed
    [(kind, value)] = typed.items()
    if kind in _SCALARS:
        return value
    if kind in ("intValue", "int_value"):
        is_numeral = isinstance(value, str) and value.removeprefix("-").isdecimal() and len(value) < 21
        return int(value) if is_numeral else value
    if isinstance(value, dict) and value.keys() <= {"values"} and isinstance(items := value.get("values", []), list):
        if kind in ("arrayValue", "array_value"):
            return list(map(plain_value, items))
        if kind in ("kvlistValue", "kvlist_value") and (members := as_members(items)) is not None:
            return members
    return typed
