"""Reads a conversation that a program holds in memory, as dicts or as an SDK's own objects."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

from pydantic_core import to_jsonable_python

from dockline.formats.errors import InputError
from dockline.formats.loaders.json_source import JsonSource
from dockline.formats.trace import Trace
from dockline.readers.node import Node
from dockline.readers.options import BY_SHAPE
from dockline.readers.recordings import Recording, found_in

NAME = "messages"


def _plain(value: Any) -> Any:
    """The value as the SDK would write it to a log. Its members are converted in their turn."""
    if hasattr(value, "model_dump"):
        return value.model_dump(warnings=False)
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterator):
        return list(value)
    return to_jsonable_python(value, bytes_mode="base64")


def read_messages(messages: object) -> Trace:
    """Raises InputError unless they are one conversation. In a list, an error's line is the message's number."""
    if isinstance(messages, str | bytes):
        raise InputError(f"{NAME} are dicts or an SDK's objects, not text; for a file, use check_traces")
    try:
        if isinstance(messages, list | tuple | Iterator):
            text = "[" + ",\n".join(json.dumps(message, default=_plain) for message in messages) + "]"
        else:
            text = json.dumps(messages, default=_plain)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{NAME} cannot be read as JSON: {error}") from None
    source = JsonSource(text, NAME)
    found = list(found_in(NAME, [Node(source.parse_whole(), source)], BY_SHAPE))
    recordings = [each for each in found if isinstance(each, Recording)]
    if len(recordings) < len(found):
        raise InputError(f"{NAME} hold spans; write them to a file, and use check_traces")
    if len(recordings) > 1:
        raise InputError(f"{NAME} hold {len(recordings)} separate conversations or responses; give the messages of one")
    recordings[0].trace.id = NAME
    return recordings[0].trace
