"""A text that a schema's `pattern` is likely to accept. The caller checks it against the schema."""

import re
import string
from typing import Any

from dockline.text.regex_parser import parse

# From the far end of each range, where real identifiers are least likely to be.
_CHARACTERS = string.digits[::-1] + string.ascii_lowercase[::-1] + string.ascii_uppercase[::-1] + "_-./ @:"
_CATEGORIES = {"DIGIT": r"\d", "WORD": r"\w", "SPACE": r"\s"}
_NAMED_GROUP = re.compile(r"\(\?<(?![=!])\w+>")
_LONGEST = 1000


def text_matching(pattern: str, repeats: int) -> str | None:
    """`repeats` is how often an open-ended part is wanted."""
    try:
        return _example(parse(_NAMED_GROUP.sub("(", pattern))[0], repeats)
    except (ValueError, RecursionError):
        return None


def _example(parts: Any, repeats: int) -> str:
    text = ""
    for operation, operand in parts:
        match operation.name:
            case "LITERAL":
                text += chr(operand)
            case "ANY" | "NOT_LITERAL":
                text += "y" if operand == ord("z") else "z"
            case "IN":
                text += next((c for c in _CHARACTERS if _is_in(operand, c)), "")
            case "BRANCH":
                text += _example(operand[1][0], repeats)
            case "SUBPATTERN":
                text += _example(operand[-1], repeats)
            case "MAX_REPEAT" | "MIN_REPEAT":
                least, most, inner = operand
                once = _example(inner, repeats)
                times = max(least, min(most, repeats)) if len(once) == 1 and most > 1 else least
                text += once * min(times, _LONGEST)
        text = text[:_LONGEST]
    return text


def _is_in(members: Any, character: str) -> bool:
    found = negated = False
    for operation, operand in members:
        match operation.name:
            case "NEGATE":
                negated = True
            case "LITERAL":
                found |= ord(character) == operand
            case "RANGE":
                found |= operand[0] <= ord(character) <= operand[1]
            case "CATEGORY":
                is_member = re.match(_CATEGORIES[operand.name.rpartition("_")[2]], character) is not None
                found |= is_member != ("_NOT_" in operand.name)
    return found != negated
