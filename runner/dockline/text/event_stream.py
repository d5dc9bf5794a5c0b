"""Server-sent events."""

import json
import re
from typing import Any


def events(text: str) -> list[Any]:
    """The data of each event in a stream: a JSON value if it is one, and otherwise its text."""
    blocks = re.sub(r"\r\n?", "\n", text).split("\n\n")
    lines = (re.findall(r"^data: ?(.*)", block, re.MULTILINE) for block in blocks)
    return [_parsed("\n".join(data)) for data in lines if data]


def _parsed(data: str) -> Any:
    try:
        return json.loads(data, parse_constant=str)
    except (ValueError, RecursionError):
        return data
