"""Writes YAML with comments. Text from a server or a trace is escaped, in values and in comments."""

import json
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from dockline.text.escaping import escape_controls

_WIDTH = 120
_LONGEST_SIMPLE_KEY = 1000
_PLAIN = re.compile(r"(?:[A-Za-z_$]|\.*/)[\w$./@-]*(?: [\w./@-]+)*", re.ASCII)
_NOT_TEXT = {"null", "true", "false", "yes", "no", "on", "off", "y", "n"}
_EDITOR_DIRECTIVE = re.compile(r"\$(?=schema\s*[:=])")


@dataclass(frozen=True)
class Noted:
    """A value with comments above it. One that is `off` is commented out itself."""

    value: Any
    notes: Sequence[str] = ()
    off: bool = False


@dataclass(frozen=True)
class Anchored:
    """A value that is written out where it first appears, and as an alias after that."""

    name: str
    value: Any


@dataclass(frozen=True)
class Verbatim:
    """YAML that Dockline wrote itself, which ends a line and is not escaped."""

    text: str


def guess(value: Any, *reasons: str, off: bool = False) -> Noted:
    return Noted(value, [f"guess: {reason}" for reason in reasons], off)


def can_be_written(name: str) -> bool:
    """Whether the name can be a YAML key. It cannot if it is empty or holds a lone surrogate."""
    return bool(name) and name.encode(errors="replace").decode() == name


def render(document: dict[str, Any] | list[Any], *header: str, schema: str | None = None) -> str:
    link = [f"# yaml-language-server: $schema={schema}"] if schema else []
    top = [*link, *_comments(header, _WIDTH)]
    lines = [*top, *([""] if top else []), *_Writer().block(document, _WIDTH, spaced=isinstance(document, list))]
    return "\n".join(lines).rstrip() + "\n"


def _comments(notes: Sequence[str], width: int) -> Iterator[str]:
    for note in notes:
        text = _EDITOR_DIRECTIVE.sub("$ ", escape_controls(note))
        yield from (f"# {line}" for line in textwrap.wrap(text, max(width, 60) - 2, break_on_hyphens=False))


def _scalar(value: Any) -> str:
    if isinstance(value, Verbatim):
        return value.text
    if isinstance(value, str) and _PLAIN.fullmatch(value) and value.lower() not in _NOT_TEXT:
        return value
    text = json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in text)


def _flow(value: Any, room: int) -> str | None:
    """The value on one line, or None if it holds comments or is too long."""
    if isinstance(value, Noted | Anchored | Verbatim) or room < 0:
        return None
    if not isinstance(value, dict | list):
        return _scalar(value)
    members = [_flow(member, room - 2) for member in (value.values() if isinstance(value, dict) else value)]
    if None in members:
        return None
    if isinstance(value, dict):
        text = "{" + ", ".join(f"{_scalar(key)}: {member}" for key, member in zip(value, members, strict=True)) + "}"
    else:
        text = "[" + ", ".join(map(str, members)) + "]"
    return text if len(text) <= room else None


class _Writer:
    def __init__(self) -> None:
        self._anchors: set[str] = set()

    def block(self, container: dict[str, Any] | list[Any], width: int, *, spaced: bool = False) -> Iterator[str]:
        members = container.items() if isinstance(container, dict) else ((None, item) for item in container)
        for key, member in members:
            noted = member if isinstance(member, Noted) else Noted(member)
            yield from _comments(noted.notes, width)
            lines = self._entry(key, noted.value, width, spaced)
            yield from (f"# {line}" if noted.off else line for line in lines)
            if spaced:
                yield ""

    def _entry(self, key: str | None, value: Any, width: int, spaced: bool) -> Iterator[str]:
        head = "-" if key is None else f"{_scalar(key)}:"
        if len(head) > _LONGEST_SIMPLE_KEY:
            yield f"? {head[:-1]}"
            head = ":"
        if isinstance(value, Anchored):
            if value.name in self._anchors:
                yield f"{head} *{value.name}"
                return
            self._anchors.add(value.name)
            head, value = f"{head} &{value.name}", value.value
        if not isinstance(value, dict | list) or not value:
            yield f"{head} {_scalar(value)}"
        elif not spaced and not _reads_better_in_lines(value) and (flow := _flow(value, width - len(head) - 1)):
            yield f"{head} {flow}"
        else:
            lines = list(self.block(value, width - 2))
            while head == "-" and len(lines) > 1 and lines[0].startswith("#"):
                yield lines.pop(0)
            yield f"- {lines.pop(0)}" if head == "-" else head
            yield from (f"  {line}" for line in lines)


def _reads_better_in_lines(value: dict[str, Any] | list[Any]) -> bool:
    return any(isinstance(member, dict) and member for member in (value.values() if isinstance(value, dict) else value))
