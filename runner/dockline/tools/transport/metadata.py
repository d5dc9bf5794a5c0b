"""The metadata that the runner and its child process exchange beside MCP's own fields.

It is JSON text in `_meta`, so that no SDK alters or refuses it. The runner's metadata names the `session`, and may
`ask` about it or hold the exact `call`. The child's holds an `answer`, or the fields of a result.
"""

import json
from collections.abc import Mapping
from typing import Any

import pydantic_core

_KEY = "dockline/note"


def as_meta(meta_fields: Mapping[str, Any]) -> dict[str, str]:
    return {_KEY: json.dumps(meta_fields)}


def read_meta(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Reads the metadata from a request's parameters, or from a result."""
    meta_fields: dict[str, Any] = json.loads(fields["_meta"][_KEY])
    return meta_fields


def survives_transport(value: Any) -> bool:
    """Whether the SDK delivers a value unchanged. It alters lone surrogates, NaN and very deep nesting."""
    as_deep_as_in_a_message = [[[[[[value]]]]]]
    try:
        delivered = pydantic_core.from_json(pydantic_core.to_json(as_deep_as_in_a_message))
        return json.dumps(delivered) == json.dumps(as_deep_as_in_a_message, allow_nan=False)
    except ValueError:
        return False
