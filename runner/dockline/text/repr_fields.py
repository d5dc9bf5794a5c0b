"""Finds fields in text that is nearly JSON: cut short, wrapped in prose, or printed by a program."""

import re
from collections.abc import Iterator
from functools import lru_cache

from dockline.text.obfuscation import unescaped

# The wrappers that Python and its libraries print around a value, or an object's text up to its id.
_WRAPPER = r"""(?:(?:UUID|ObjectId|Decimal|np\.\w+)\(|<[\w.]+: |b|(?:\{|\w+\()[^{}()]{0,200}?["']?\bid["']?[:=] ?)?"""
_VALUE = re.compile(
    rf"""{_WRAPPER}(?:\\?(?P<mark>["'])(?P<text>(?:\\u[0-9a-fA-F]{{4}}|(?!(?P=mark))[^\\\n])*)\\?(?P=mark)"""
    r"|(?P<number>-?[0-9]+)(?![\w-]|\.\w))"
)
_NEXT_MEMBER = re.compile(r"\)?>?\}?\s*,\s*")
_LIST = re.compile(r"\[\s*")
# Source code and masked output hold these where a value would be.
_PLACEHOLDER = re.compile(r"\{[A-Za-z_][\w.]*\}|%s|\$\w+|\*+")


@lru_cache(maxsize=64)
def field_start(names: tuple[str, ...]) -> re.Pattern[str]:
    """Matches where one of these fields starts. An unquoted name counts only in the forms that programs print."""
    name = "|".join(map(re.escape, names))
    quoted = rf"""(?P<mark>["'])(?P<quoted>{name})\\?(?P=mark)\s*(?::|=>)\s*"""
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
