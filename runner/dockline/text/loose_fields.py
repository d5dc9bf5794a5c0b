"""Finds a field's name beside a value in a form that is not parsed, such as XML, YAML, SQL or a list of tags.

One pattern serves all these forms, so what it finds is likely and never certain.
"""

import html
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from dockline.text.field_names import FieldNames
from dockline.text.lazy import lazy_regex
from dockline.text.values import JsonPath, Node

_BETWEEN_WORDS = r"""(?:[-_. ]?|["']?[:=>]\W{1,20})"""
_BETWEEN_LEVELS = r"""(?:[-_.]?|(?:["']?[:=] ?\w*[\r\n{(\[]|>| (?=\w+=))[\s\S]{0,400}?(?<![\w-]))"""
# What may stand between a name and its value.
_LINKS = (
    # Key=tenant,Value=
    r"""(?:</[\w:]+>)?\W{1,20}(?i:values?|string)["']?\s*[:=>]""",
    # <tenant kind="x"> and <tenant id=
    r"""(?P<tag>["']?(?:\s+(?!id=)[\w:-]+=(?:"[^"<>]*"|'[^'<>]*'))*>|</(?:dt|th)>\s*<(?:dd|td)[^<>]*>)(?!=)|\s+id=""",
    # tenant: and tenant =, also with an operator's suffix or a cast
    r"""(?:__\w+|\[\w*\]|::\w+)?["'`\]*)]*(?:\s+(?==\s)|[ \t]*)"""
    r"(?:(?P<other>!=|<>|(?i:\snot\s+in\b|\sne\s))|(?P<colon>[:：])(?!:)=?|=>|===?|=(?:eq\.|in\.)?|->|→)\**",
    # tenant IN (, tenant LIKE ' and tenant '
    r"""["'`\]]?(?:::\w+)?\s+(?i:in(?=\s*[(\[])|(?:i?like|eq|is)(?=\s+["'0-9]))|[ \t]+(?=["'])""",
    # A lone row of two cells, and a flag on a command line
    r" *\|(?=[^|\n]+\|? *(?:\Z|\n(?![^\n]*[|+])))|(?P<flag> )(?=\w)",
)
# An object stands for its id, and a list may start on the next line.
_OPENING = lazy_regex(
    r"""[ \t]*(?:<!\[CDATA\[|(?:\{|\s*<|\r?\n(?:[ \t]+[\w-]+:.*\n){0,20}?[ \t])\s*["']?id["']?[:=>]\s*"""
    r"""|(?P<list>(?i:any\s*\(\s*)?(?i:array)?[(\[]\s*|[>|]-?\r?\n\s+|\r?\n\s*-\s+)|\r?\n[ \t]+(?![ \t]|[\w-]+:))?"""
)
_QUOTED = r"""[NE]?(?P<mark>["'`])(?P<quoted>(?:\\.|(?!(?P=mark))[^\\])*+)(?:(?P=mark)|\Z)"""
_WORD = r"""[^\s,;|&<>()\[\]{}"'`=]++"""
# A name goes on while its words are capitalised. An id, or any other word, ends at a space.
_NAME_OR_ID = rf"(?:[^\W\d_]++ (?=[A-Z])(?![\w.-]+[:=]))*+{_WORD}"
_ONE_WORD = lazy_regex(rf"{_QUOTED}|(?P<bare>{_WORD})(?![(\['\"])|(?P<braced>\{{[0-9a-fA-F-]{{36}}\}})")
_WORDS = lazy_regex(rf"{_QUOTED}|(?P<bare>{_NAME_OR_ID})(?![(\['])|(?P<braced>\{{[0-9a-fA-F-]{{36}}\}})")
_ELEMENT = lazy_regex(rf"{_QUOTED}|(?P<braced>\{{[^<>]*\}})|(?P<bare>[^<\]\r\n]+)")
_NEXT_MEMBER = lazy_regex(r"\s*,\s*|[ \t]*\r?\n\s*-\s+(?![\w-]+:)")
# The first word of a description or a validation message.
_STARTS_A_MESSAGE = lazy_regex(r"(?i:the|this|an?|your|is|not|no|may|can|does|too|field|input|value|unique) [a-z]")
_PROSE = lazy_regex(r"[^\W\d_]+(?: [^\W\d_]+)* ")
# The ":" or "=" between a name and its value, as a URL writes it.
_ENCODED_LINK = lazy_regex("%3[ADad]")
_LAST_WORD = lazy_regex(r"[ \t]*\S+[ \t]*(?:[\r\n]|\Z)")
_VALUE_KEY = lazy_regex(r"(?i).*values?|val|v|text|content|data|eq|equals|in|match")
_PARAMETERS_KEY = lazy_regex(r"(?i).*(?:params|parameters|args|values|bind(?:ing)?s|variables)")
_PARAMETER = lazy_regex(r"[\s(]*[?$:%@]")
_OPERATORS = {"=", "==", "!=", "<>", "eq", "in", "like", "ilike"}


@lru_cache(maxsize=64)
def _name_and_link(names: FieldNames) -> re.Pattern[str]:
    spelled = "|".join(name.regex(_BETWEEN_WORDS, _BETWEEN_LEVELS) for name in names.each)
    return re.compile(rf"(?<![^\W_])(?<![^\W_]_)(?<!</)(?P<name>(?i:{spelled}))(?:{'|'.join(_LINKS)})")


@lru_cache(maxsize=64)
def _value_and_name(names: FieldNames) -> re.Pattern[str]:
    """Matches SQL's `'x' = tenant`."""
    spelled = "|".join(name.regex("_?", "[_.]") for name in names.each)
    return re.compile(rf"'(?P<value>[^'\s]{{1,99}})' ?= ?(?:\w+\.)?(?P<name>(?i:{spelled}))\b")


def bound_parameters(value: Any, names: FieldNames) -> Iterator[tuple[str, Any]]:
    """The key and the value of the parameters that stand beside a query which compares a field with one of them."""
    members = value.items() if isinstance(value, dict) else ()
    if parameters := [(key, member) for key, member in members if _PARAMETERS_KEY.fullmatch(key) and member]:
        queries = [text for _, text in members if isinstance(text, str) and names.may_be_in(text)]
        if any(_PARAMETER.match(text, found.end()) for text in queries for found in mentions(text, names)):
            yield from parameters


def mentions(text: str, names: FieldNames) -> Iterator[re.Match[str]]:
    """Each place where a name is followed by what leads to a value. The match ends where that value starts."""
    for found in _name_and_link(names).finditer(text):
        before = _line_before(text, found)
        if found["flag"] and not before.endswith("--"):
            continue
        if not found["tag"] or found["tag"].startswith("</") or re.search(r"<[^<>/]*\Z", before):
            yield found


def _is_prose(text: str, mention: re.Match[str]) -> bool:
    """Whether the name is an ordinary word, as in "The tenant: a man of forty" or "multi-tenant: yes"."""
    before = _line_before(text, mention)
    is_sentence = _PROSE.fullmatch(before) and (mention["colon"] or mention[0][-1].isspace())
    # "Current tenant: north" is a label and its value.
    is_sentence = is_sentence and not (mention["colon"] and _LAST_WORD.match(text, mention.end()))
    is_word = mention["name"].isalpha() and mention["name"][1:].islower()
    return is_word and bool(is_sentence or re.search(r"\w-\Z", before))


def _line_before(text: str, mention: re.Match[str]) -> str:
    return text[max(0, mention.start() - 80) : mention.start()].rpartition("\n")[2]


def values_in_text(text: str, names: FieldNames) -> Iterator[tuple[str, str]]:
    """The name as it is written and the value, for each mention. A list gives one pair for each member."""
    text = html.unescape(text) if "&lt;" in text or "&quot;" in text else text
    text = unquote(text) if _ENCODED_LINK.search(text) else text
    for found in _value_and_name(names).finditer(text):
        yield found["name"], found["value"]
    for found in mentions(text, names):
        if _is_prose(text, found) or not (opening := _OPENING.match(text, found.end())):
            continue
        position, pattern = opening.end(), _ELEMENT if found["tag"] else _WORDS if found["colon"] else _ONE_WORD
        while value := pattern.match(text, position):
            written = value["quoted"] or value["braced"] or (value["bare"] or "").rstrip(".:!* ")
            # `a.tenant_id = b.tenant_id` compares two columns.
            is_column = value["bare"] and (
                names.end((written,)) or written.endswith(".id") or written.lower().startswith("select")
            )
            is_message = value["bare"] and _STARTS_A_MESSAGE.match(text, position)
            if written and not is_column and not is_message:
                yield found["name"], f"not {written}" if found["other"] else written
            if not (gap := opening["list"] and _NEXT_MEMBER.match(text, value.end())):
                break
            position = gap.end()


def value_span(text: str, mention: re.Match[str]) -> tuple[int, int]:
    """The text that surely belongs to a mention's value: its quotes, its element, or its line and those indented."""
    start = mention.end()
    if quoted := re.compile(rf"\s*{_QUOTED}", re.DOTALL).match(text, start):
        return start, quoted.end()
    if mention["tag"] is not None:
        closing = text.find(f"</{mention['name']}", start)
        return start, len(text) if closing < 0 else closing
    indent = mention.start() - text.rfind("\n", 0, mention.start()) - 1
    block = re.compile(rf".*(?:\n+[ \t]{{{min(indent, 200) + 1}}}.*)*").match(text, start)
    return start, block.end() if block else start


def paired_values(path: JsonPath, value: Any, names: FieldNames) -> Iterator[Node]:
    """The values in `{"Key": name, "Value": ...}`, in `[name, "=", ...]` and in a list of `[name, ...]` pairs."""

    def is_name(each: Any) -> bool:
        return isinstance(each, str) and names.end((each,))

    if isinstance(value, dict):
        if any(is_name(member) and not _VALUE_KEY.fullmatch(key) for key, member in value.items()):
            yield from (((*path, key), member) for key, member in value.items() if _VALUE_KEY.fullmatch(key))
    elif isinstance(value, list):
        if len(value) == 3 and is_name(value[0]) and isinstance(value[1], str) and value[1].lower() in _OPERATORS:
            yield (*path, 2), value[2]
        elif value and all(isinstance(pair, list) and len(pair) == 2 for pair in value):
            # Two texts over more rows are read as a table's heading.
            skipped = len(value) > 1 and isinstance(value[0][1], str)
            yield from (((*path, n, 1), pair[1]) for n, pair in enumerate(value) if n >= skipped and is_name(pair[0]))
