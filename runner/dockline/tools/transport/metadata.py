"""What the runner and its child tell each other beyond MCP.

A note is JSON text in `_meta`, so that no SDK respells or refuses what it holds. The runner's note names the
`session`, and may `ask` about it or hold the exact `call`. The child's holds an `answer`, or a result's facts.
"""

import json
from collections.abc import Mapping
from typing import Any

import pydantic_core

_KEY = "dockline/note"


def as_meta(note: Mapping[str, Any]) -> dict[str, str]:
    return {_KEY: json.dumps(note)}


def note_in(fields: Mapping[str, Any]) -> dict[str, Any]:
    """`fields` are a request's parameters, or a result."""
    note: dict[str, Any] = json.loads(fields["_meta"][_KEY])
    return note


def travels(value: Any) -> bool:
    """Whether the SDK delivers it as it is. It does not with lone surrogates, NaN or very deep nesting."""
    as_deep_as_in_a_message = [[[[[[value]]]]]]
    try:
        delivered = pydantic_core.from_json(pydantic_core.to_json(as_deep_as_in_a_message))
        return json.dumps(delivered) == json.dumps(as_deep_as_in_a_message, allow_nan=False)
    except ValueError:
        return False
