"""Parses YAML as JSON data: `no`, `007` and `2026-01-02` stay text, and a repeated key is an error."""

import re
from collections.abc import Callable
from operator import indexOf
from sys import intern
from typing import Any

import yaml

from dockline.formats.errors import Diagnostic, InputError
from dockline.text.values import JsonPath, quote

MAX_DEPTH = 100
MAX_ALIASED_VALUES = 1_000_000

_CONSTANTS = {"": None, "~": None} | {
    spell(word): value
    for word, value in (("null", None), ("true", True), ("false", False))
    for spell in (str.lower, str.title, str.upper)
}
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,99})(\.[0-9]+)?(?(1)(?:[eE][-+]?[0-9]{1,2})?|([eE][-+][0-9]{1,2})?)\Z")
_PLAIN_TAGS = {None, "!", *(f"tag:yaml.org,2002:{name}" for name in ("str", "seq", "map"))}


def _line(event: Any) -> int:
    line: int = event.start_mark.line
    return line + 1


def _scalar(event: Any) -> Any:
    text = intern(event.value)
    if event.tag == "!" and not event.style and text not in _CONSTANTS and not _NUMBER.match(text):
        # As a tag, this "!" would do nothing. Dropping it would turn `! order.paid` into its opposite.
        return f"! {text}"
    if event.style or event.tag:
        return text
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    if text[0] in "-0123456789" and (match := _NUMBER.match(text)):
        return float(text) if any(match.groups()) else int(text)
    return text


class YamlSource:
    """A parsed YAML file. It is built from libyaml's events, so depth and alias limits apply before any cost."""

    def __init__(self, text: str, file: str) -> None:
        self.file = file
        # For each list and mapping, by identity: the line of each member, in order. 0 stands for a merged member.
        self._lines: dict[int, tuple[int, ...]] = {}
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = self._aliased_values = 0
        self._first_line = 1
        self._next_event: Callable[[], Any] = yaml.CBaseLoader(text).get_event
        try:
            self.value = self._document()
        except yaml.MarkedYAMLError as error:
            raise InputError(self._syntax_problem(error, text)) from None
        except yaml.reader.ReaderError as error:
            line = text.encode().count(b"\n", 0, error.position) + 1
            raise InputError(Diagnostic(f"not valid YAML: {error.reason}; save it as UTF-8 text", file, line)) from None

    def line_of(self, path: JsonPath) -> int:
        """The line of the deepest part of `path` that exists."""
        line, value = self._first_line, self.value
        for part in path:
            if isinstance(value, dict) and part in value:
                position = indexOf(value, part)
            elif isinstance(value, list) and isinstance(part, int) and 0 <= part < len(value):
                position = part
            else:
                break
            if not (own_line := self._lines[id(value)][position]):
                break
            line, value = own_line, value[part]
        return line

    def _syntax_problem(self, error: yaml.MarkedYAMLError, text: str) -> Diagnostic:
        lines = text.splitlines() or [""]
        line = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
        message = f"not valid YAML: {error.problem}"
        if "\t" in lines[line][: len(lines[line]) - len(lines[line].lstrip())]:
            message += "; indent with spaces, not tabs"
        elif "mapping values" in message:
            message += '; put quotes around text that holds ": "'
        elif error.context and error.context_mark:
            message += f" {error.context} that starts on line {error.context_mark.line + 1}"
            if re.search(r""": (![^ ]* .|'[^']*' +[^ #,}]|"[^"]*" +[^ #,}])""", lines[line]):
                message += "; put quotes around the whole of a text that starts with ! or a quote"
        return Diagnostic(message, self.file, line + 1)

    def _refuse(self, message: str, event: Any) -> InputError:
        return InputError(Diagnostic(message, self.file, _line(event)))

    def _document(self) -> Any:
        value = None
        for event in iter(self._next_event, None):
            if isinstance(event, yaml.NodeEvent) and (found := self._build(event, 0)) is not None:
                if value is not None:
                    raise self._refuse("a second YAML document starts here; a file holds one", event)
                value, self._first_line = found, _line(event)
        return value

    def _build(self, event: Any, depth: int) -> Any:
        kind = type(event)
        if kind is yaml.AliasEvent:
            return self._alias(event)
        if event.tag not in _PLAIN_TAGS:
            raise self._refuse(f"YAML tags are not supported; put quotes around {quote(event.tag)}", event)
        if depth > MAX_DEPTH:
            raise self._refuse(f"nested deeper than the limit of {MAX_DEPTH} levels", event)
        before = self._values
        self._values += 1
        if kind is yaml.ScalarEvent:
            value = _scalar(event)
        else:
            value = self._list(depth) if kind is yaml.SequenceStartEvent else self._mapping(depth, event.flow_style)
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - before
        return value

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise self._refuse(f"unknown alias *{event.anchor}; put quotes around text that starts with *", event)
        value, size = self._anchors[event.anchor]
        self._values += size
        self._aliased_values += size
        if self._aliased_values > MAX_ALIASED_VALUES:
            raise self._refuse(f"aliases expand past the limit of {MAX_ALIASED_VALUES:,} values", event)
        return value

    def _list(self, depth: int) -> list[Any]:
        items: list[Any] = []
        lines = []
        while not isinstance(event := self._next_event(), yaml.SequenceEndEvent):
            lines.append(_line(event))
            items.append(self._build(event, depth + 1))
        self._lines[id(items)] = tuple(lines)
        return items

    def _mapping(self, depth: int, has_braces: bool) -> dict[str, Any]:
        members: dict[str, Any] = {}
        lines: dict[str | int, int] = {}
        while not isinstance(key := self._next_event(), yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                raise self._refuse("a key must be text; put quotes around text that starts with { or [", key)
            if (name := intern(key.value)) in lines:
                raise self._refuse(f"duplicate key {quote(name)}, first on line {lines[name]}", key)
            lines[name] = _line(key)
            event = self._next_event()
            if has_braces and isinstance(event, yaml.ScalarEvent) and not event.value and not event.style:
                hint = "between { and }, a comma ends a value: write 1,000 as 1000, and put quotes around text"
                raise self._refuse(f"{quote(name)} has no value; {hint}", key)
            value = self._build(event, depth + 1)
            if name != "<<" or key.style:
                members[name] = value
                continue
            del lines["<<"]
            for merged in value if isinstance(value, list) else [value]:
                if not isinstance(merged, dict):
                    raise self._refuse("<< merges mappings only", key)
                members = merged | members
        self._lines[id(members)] = tuple([lines.get(each, 0) for each in members])
        return members
