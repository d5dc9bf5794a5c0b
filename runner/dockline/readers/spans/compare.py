"""Compares two spans' records of one call, ignoring differences of form."""

import re
from contextlib import suppress
from datetime import datetime

from dockline.text.obfuscation import unescaped
from dockline.text.tokens import number_of
from dockline.text.values import as_text, is_leaf, nodes, unwrap


def agree(asked: object, ran: object) -> bool:
    """Whether a tool ran with the arguments asked for. Its span may add defaults, or hold a bare value."""
    return not isinstance(asked, dict) or not isinstance(ran, dict) or _is_alike(asked, ran)


def _is_alike(asked: object, ran: object) -> bool:
    asked, ran = unwrap(asked), unwrap(ran)
    if isinstance(asked, dict) and isinstance(ran, dict):
        return all(value is None or _is_alike(value, ran[key]) for key, value in asked.items() if key in ran)
    if isinstance(asked, list) and isinstance(ran, list):
        return len(asked) == len(ran) and all(map(_is_alike, asked, ran))
    return _meaning(asked) == _meaning(ran)


def _meaning(value: object) -> object:
    if (number := number_of(value)) is not None:
        return number
    with suppress(ValueError):
        return datetime.fromisoformat(as_text(value))
    return as_text(value)


def adds_to(returned: object, shown: object) -> bool:
    """Whether the model was shown something that the tool's result does not hold."""
    returned, shown = unwrap(returned), unwrap(shown)
    parts = _words if is_leaf(returned) or is_leaf(shown) else _fields
    return not parts(shown) <= parts(returned)


def _fields(value: object) -> set[object]:
    return {(path[-1:], as_text(leaf)) for path, leaf in nodes(value) if is_leaf(leaf) and leaf is not None}


def _words(value: object) -> set[object]:
    """The words in a value, whether Python or JSON printed it."""
    return set(re.findall(r"\w+", unescaped(as_text(value)).lower())) - {"none", "null"}
