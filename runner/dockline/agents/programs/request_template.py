"""The `url`, `headers` and `body` of a service's request, with placeholders that each turn fills in."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from dockline.agents.context import AgentContext
from dockline.formats.agent import AgentError
from dockline.formats.errors import unknown_name_message
from dockline.formats.identity import Identity
from dockline.text.selectors import select
from dockline.text.values import JsonPath, as_text

_REFERENCE = re.compile(r"\$\$\{|\$\{([^}]*?)(?::-([^}]*))?\}")
_VARIABLE = re.compile(r"[A-Za-z_][\w-]*")
_PART_OF_PAUSE = re.compile(r"paused(?:\.[^.\[\]\s]+(?:\[-?\d+\])*)+")
_NAMES = ("prompt", "messages", "conversation_id", "now", "mcp.url", "mcp.token")
_APPROVAL_NAMES = tuple(f"approval.{key}" for key in ("id", "call_id", "tool", "arguments"))
_RESUME_NAMES = ("resume", "granted", "approvals", "paused", *_APPROVAL_NAMES)
_IDENTITY_NAMES = ("identity", "identity.name", "identity.tenant", "identity.roles", "identity.attributes")


def placeholder_values(message: Mapping[str, Any], identity_name: str | None, used: Iterable[str]) -> dict[str, Any]:
    """What each placeholder stands for, given the request that a service gets when it has no `body`."""
    identity = message["identity"] or {}
    groups = {
        "mcp": message["mcp"] or {},
        "identity": identity | {"name": identity_name},
        "identity.attributes": identity.get("attributes") or {},
        "approval": message.get("approvals", [{}])[0],
    }
    values = {f"{group}.{key}": value for group, each in groups.items() for key, value in each.items()}
    selected = {name: found[0] for name in used if name.startswith("paused.") and (found := select(name, message))}
    return {**message, **values, **selected}


@dataclass(frozen=True)
class _Placeholder:
    name: str
    default: str | None

    def value(self, values: Mapping[str, Any]) -> Any:
        return self.default if values.get(self.name) is None else values[self.name]

    def text(self, values: Mapping[str, Any]) -> str:
        if (value := self.value(values)) is None:
            raise AgentError(f"${{{self.name}}} has no value in this case; give it one, or write ${{{self.name}:-}}")
        return ",".join(value) if self.name == "identity.roles" and isinstance(value, list) else as_text(value)


@dataclass(frozen=True)
class Template:
    """A string of the suite, split once, so that nothing that is filled in is ever expanded itself."""

    parts: tuple[str | _Placeholder, ...]

    def text(self, values: Mapping[str, Any], escape: Callable[[str], str] = str) -> str:
        return "".join(part if isinstance(part, str) else escape(part.text(values)) for part in self.parts)


def fill(body: Any, values: Mapping[str, Any]) -> Any:
    """Fills in a parsed body. A placeholder that is a whole string keeps its JSON type."""
    if isinstance(body, dict):
        return {key: fill(member, values) for key, member in body.items()}
    if isinstance(body, list):
        return [fill(member, values) for member in body]
    if not isinstance(body, Template):
        return body
    if len(body.parts) == 1 and isinstance(only := body.parts[0], _Placeholder):
        return only.value(values)
    return body.text(values)


class TemplateParser:
    """Expands environment variables at once, and raises InputError for a name that stands for nothing."""

    def __init__(self, context: AgentContext, identities: Mapping[str, Identity]) -> None:
        self._context = context
        attributes = [f"identity.attributes.{key}" for each in identities.values() for key in each.attributes or ()]
        self._known = [*_NAMES, *_IDENTITY_NAMES, *dict.fromkeys(attributes)]
        self.used: set[str] = set()

    def parse_json(self, value: Any, path: JsonPath) -> Any:
        if isinstance(value, dict):
            return {key: self.parse_json(member, (*path, key)) for key, member in value.items()}
        if isinstance(value, list):
            return [self.parse_json(member, (*path, position)) for position, member in enumerate(value)]
        return self.parse(value, path) if isinstance(value, str) else value

    def parse(self, text: str, path: JsonPath) -> Template:
        parts: list[str | _Placeholder] = []
        start = 0
        for found in _REFERENCE.finditer(text):
            name, default = found.groups()
            if name is not None and self._is_placeholder(name, default, path):
                parts += [self._context.expand(text[start : found.start()], path), _Placeholder(name, default)]
                start = found.end()
                self.used.add(name)
        return Template(tuple(filter(None, [*parts, self._context.expand(text[start:], path)])))

    def _is_placeholder(self, name: str, default: str | None, path: JsonPath) -> bool:
        # In release 1.0, every name in `url` and `headers` was an environment variable.
        resumes, in_body = path[1] == "approvals", "body" in path[1:3]
        if resumes and (name in _RESUME_NAMES or _PART_OF_PAUSE.fullmatch(name)):
            return True
        if not in_body and (os.environ.get(name) or not re.fullmatch(r"[A-Za-z_][\w.-]*", name)):
            return False
        if name in self._known:
            return True
        may_be_variable = default is not None or os.environ.get(name) or not name.islower()
        if in_body and not (_VARIABLE.fullmatch(name) and may_be_variable):
            known = [*self._known, *(_RESUME_NAMES if resumes else ())]
            raise self._context.problem(path, unknown_name_message("placeholder", name, known))
        return False
