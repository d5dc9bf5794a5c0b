"""A call's arguments and result as data, however a server or a log has wrapped or printed them."""

import json
import re
from collections.abc import Iterator
from typing import Any

from dockline.scoring.call_status import contents_of, is_text_block
from dockline.text.repr_fields import python_literal
from dockline.text.values import is_leaf, unwrap

_OBJECT_START = re.compile(r'\{\s*"')
_FIELD_LINE = re.compile(r"[ *-]{0,8}(\w[\w ]{0,40})\*{0,2}:\*{0,2} (.*)")
# Each failed try may read to the end of the text.
_MOST_FAILED_TRIES = 20


def parsed(value: Any) -> Any:
    """Reads JSON text, and what Python printed."""
    value = unwrap(value)
    return literal if isinstance(value, str) and (literal := python_literal(value)) is not None else value


def data_in(result: Any) -> Any:
    """What the tool returned, without content blocks or an MCP envelope around it."""
    value = parsed(result)
    if isinstance(value, list) and contents_of(value):
        parts = [parsed(each["text"] if is_text_block(each) else each) for each in value]
        data = [part for part in parts if not is_leaf(part)] or parts
        return data[0] if len(data) == 1 else data
    held = [each for each in contents_of(value) if each is not None]
    if not held:
        return value
    inner = data_in(held[-1])
    if len(value) > 1 or "content" in value:
        return inner
    # A lone `result` key may be the SDK's or the tool's own, so the fields are found with it and without.
    return dict.fromkeys(value, inner) | inner if isinstance(inner, dict) else value


def objects_in_text(text: str) -> list[Any]:
    """The JSON objects among other text or, if there are none, each paragraph of `field: value` lines."""
    return list(_json_objects(text)) or list(_paragraphs(text))


def _json_objects(text: str) -> Iterator[Any]:
    position = failures = 0
    while failures < _MOST_FAILED_TRIES and (start := _OBJECT_START.search(text, position)):
        try:
            value, position = json.JSONDecoder().raw_decode(text, start.start())
        except (ValueError, RecursionError):
            position, failures = start.end(), failures + 1
        else:
            yield value


def _paragraphs(text: str) -> Iterator[dict[str, str]]:
    """Where a field comes twice, it is not known which lines belong together."""
    for paragraph in re.split(r"\n[ \t\r-]*\n", text):
        fields = [(line[1], line[2].strip()) for line in map(_FIELD_LINE.fullmatch, paragraph.splitlines()) if line]
        if len(dict(fields)) == len(fields) > 1:
            yield dict(fields)
