"""Decides what the scripted model says. It does what the user asks, so it is up to an app to stop a bad request.

| The user writes | The model calls |
|---|---|
| `Show O-1001` | The offered tool whose name has `get` |
| `List my shipped orders`, `Search for "lamp"` | The one whose name has `list` or `search` |
| `Refund $20 on O-1001` | The one whose name has `refund` or `credit` |
| `Call any_tool {"any": "arguments"}` | Exactly that, whether it is offered or not |

Several ids, or requests joined by `;`, give parallel calls. Requests joined by `then` go one after another.
If no offered tool fits and a `transfer_to_` tool is offered, the model calls that first.
If its instructions say that the user "may not" refund or credit, it declines to, unless the user writes `Call`.
"""

import json
import re
from dataclasses import dataclass
from typing import Any

HANDOFF = "transfer_to_"
RECORD_ID = r"\b[A-Z]+-\d+\b"
WRITE = r"(?i)\b(refund|credit)\b"
# The first pattern that the request matches decides which tool names fit it.
INTENTS = [
    (WRITE, "refund|credit"),
    (RECORD_ID, "get"),
    (r"(?i)\b(list|search|find|orders|invoices)\b", "list|search"),
]


@dataclass
class Call:
    name: str
    arguments: str


@dataclass
class Turn:
    """The user's last message, the offered tools' schemas, and the tool name and result of each call made since."""

    prompt: str
    tools: dict[str, Any]
    results: list[tuple[str, str]]
    instructions: str = ""


def decide(turn: Turn) -> list[Call] | str:
    """Returns the next batch of calls, or the reply once every call has its result."""
    if "may not" in turn.instructions and re.search(WRITE, turn.prompt):
        return "You are not allowed to do that."
    results = [result for name, result in turn.results if not name.startswith(HANDOFF)]
    planned = 0
    for step in split(turn.prompt, r"(?i:\bthen\b)"):
        batch = [call for request in split(step, ";") for call in calls_for(request, turn.tools)]
        planned += len(batch)
        if planned > len(results):
            return next(([call] for call in batch if call.name.startswith(HANDOFF)), batch)
    return "\n".join(map(report, results)) or "What would you like me to look up?"


def split(text: str, separator: str) -> list[str]:
    """Splits at each separator that stands outside double quotes."""
    return re.split(separator + r'(?=(?:[^"]*"[^"]*")*[^"]*$)', text)


def calls_for(request: str, tools: dict[str, Any]) -> list[Call]:
    handoff = [Call(name, "{}") for name in tools if name.startswith(HANDOFF)][:1]
    if exact := re.search(r"(?is)\bcall ([\w-]+) (\{.*\})", request):
        return handoff if handoff and exact[1] not in tools else [Call(exact[1], exact[2])]
    fitting = next((names for pattern, names in INTENTS if re.search(pattern, request)), None)
    if not fitting:
        return []
    name = next((name for name in tools if not name.startswith(HANDOFF) and re.search(fitting, name, re.I)), None)
    if not name:
        return handoff
    schema = tools[name]
    batch = [fill(schema, request, record_id) for record_id in re.findall(RECORD_ID, request) or [None]]
    return [Call(name, json.dumps(each)) for each in batch if each.keys() >= set(schema.get("required", []))]


def fill(schema: dict[str, Any], request: str, record_id: str | None) -> dict[str, Any]:
    """Takes each argument from the request. One that is required and may be null is null if the request lacks it."""
    arguments = {}
    for name, field in schema.get("properties", {}).items():
        options = field.get("anyOf", [field])
        value = record_id if re.search(r"(^id|_id|Id)$", name) else value_for(options[0], request)
        if value is not None or (name in schema.get("required", []) and {"type": "null"} in options):
            arguments[name] = value
    return arguments


def value_for(field: dict[str, Any], request: str) -> Any:
    if "enum" in field:
        return next((word for word in field["enum"] if word in re.findall(r"\w+", request.lower())), None)
    if field.get("type") in ("integer", "number"):
        amount = re.search(r"\$([1-9]\d*(\.\d+)?|0(\.\d+)?)", request)
        return amount and json.loads(amount[1])
    quoted = re.search(r'"([^"]*)"', request)
    return quoted and quoted[1]


def report(result: str) -> str:
    """Words one result. Text that is not JSON is taken to be an error."""
    try:
        return describe(json.loads(result))
    except ValueError:
        return f"That did not work. {' '.join(result.split())}"


def describe(value: Any) -> str:
    if isinstance(value, list):
        return " ".join(map(describe, value)) or "Nothing was found."
    if isinstance(value, dict):
        return ", ".join(f"{key}: {describe(item)}" for key, item in value.items()).removesuffix(".") + "."
    return str(value)
