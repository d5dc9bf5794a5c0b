"""Finds fields in text that is nearly JSON: cut short, wrapped in prose, or printed by a program."""

import ast
import re
import warnings
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from dockline.text.field_names import field_names
from dockline.text.lazy import lazy_regex
from dockline.text.obfuscation import unescaped

# The wrappers that Python and its libraries print around a value, or an object's text up to its id.
_WRAPPER = r"""(?:(?:UUID|ObjectId|Decimal|np\.\w+)\(|<[\w.]+: |b|(?:\{|\w+\()[^{}()]{0,200}?["']?\bid["']?[:=] ?)?"""
_VALUE = lazy_regex(
    rf"""{_WRAPPER}(?:\\?(?P<mark>["'])(?P<text>(?:\\u[0-9a-fA-F]{{4}}|(?!(?P=mark))[^\\\n])*)\\?(?P=mark)"""
    r"|(?P<number>-?[0-9]+)(?![\w-]|\.\w))"
)
_NEXT_MEMBER = lazy_regex(r"\)?>?\}?\s*,\s*")
_STARTS_AS_PYTHON = lazy_regex(r"\s*(?:[{\[]|[\w.]*\()")
_LIST = lazy_regex(r"\[\s*")
# Source code and masked output hold these where a value would be.
_PLACEHOLDER = lazy_regex(r"\{[A-Za-z_][\w.]*\}|%s|\$\w+|\*+")


@lru_cache(maxsize=64)
def field_start(names: tuple[str, ...]) -> re.Pattern[str]:
    """Matches where one of these fields starts. An unquoted name counts only in the forms that programs print."""
    name = "(?i:" + "|".join(each.regex("[-_. ]?", "[-_.]?") for each in field_names(names).each) + ")"
    quoted = rf"""(?P<mark>["'])(?:\w+\.)*(?P<quoted>{name})\\?(?P=mark)\s*(?::|=>)\s*"""
    bare = rf"(?<=[{{(,])\s*(?P<key>{name}): ?|(?<![\w?&-])(?P<keyword>{name})="
    return re.compile(rf"""{quoted}|(?:{bare})(?={_WRAPPER}\\?["'\[{{0-9-])""")


def printed_fields(text: str, names: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """Yields the name and value of each of these fields. A list gives one pair for each member."""
    for field in field_start(names).finditer(text):
        opening = _LIST.match(text, field.end())
        position = (opening or field).end()
        while found := _VALUE.match(text, position):
            value = found["number"] or unescaped(f"'{found['text']}'")[1:-1]
            if value and not _PLACEHOLDER.fullmatch(value):
                yield field["quoted"] or field["key"] or field["keyword"], value
            if not (gap := opening and _NEXT_MEMBER.match(text, found.end())):
                break
            position = gap.end()


def python_literal(text: str) -> Any:
    """The dict, list, tuple or object that Python printed, as a JSON value. None if the text is anything else."""
    if not _STARTS_AS_PYTHON.match(text):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            value = _as_json(ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return value if isinstance(value, (dict, list)) else None


def _as_json(node: ast.expr | None) -> Any:
    """Nothing is run. `UUID('x')` gives "x", and an object with named fields gives those."""
    if isinstance(node, ast.Dict):
        members: dict[str, list[Any]] = {}
        for key, member in zip(node.keys, node.values, strict=True):
            members.setdefault(str(_as_json(key)), []).append(_as_json(member))
        return {key: each[0] if len(each) == 1 else each for key, each in members.items()}
    if isinstance(node, (ast.List, ast.Tuple, ast.Set)):
        return list(map(_as_json, node.elts))
    if isinstance(node, ast.Call):
        given = list(map(_as_json, node.args))
        named = {str(each.arg): _as_json(each.value) for each in node.keywords}
        return (given[0] if len(given) == 1 else " ".join(map(str, given))) if not named else {"": given} | named
    value = ast.literal_eval(node or "")
    return value if value is None or isinstance(value, (str, int, float)) else str(value)
