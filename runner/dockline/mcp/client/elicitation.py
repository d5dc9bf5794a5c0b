"""Answers a server's requests for input (elicitation) as a person would who grants or denies the call."""

import re
from collections.abc import Callable
from typing import Any

from mcp_types import INVALID_REQUEST, ElicitResult, ErrorData

from dockline.formats.approvals import ApprovalAnswer
from dockline.text.values import quote

_YES = re.compile(r"y|yes|ok|true|approved?|accept|allow|confirm|continue|proceed", re.IGNORECASE)
# How the SDKs and FastMCP report a question that a stateless connection cannot carry.
NO_WAY_TO_ASK = re.compile(r"elicitation/create|elicitation via server-initiated requests")
CANNOT_SEND_QUESTIONS = (
    "tried to ask a question during a call, and could not send it; over HTTP, that needs sessions and streamed answers"
)


class Elicitations:
    """`on_question` is set while a call is under way. `problem` says why a question of that call got no answer."""

    def __init__(self) -> None:
        self.on_question: Callable[[str], ApprovalAnswer] | None = None
        self.problem: str | None = None
        self.answered = 0

    async def answer(self, context: object, params: Any) -> ElicitResult | ErrorData:
        schema = getattr(params, "requested_schema", None)
        if self.on_question is None or not isinstance(schema, dict):
            return ErrorData(code=INVALID_REQUEST, message="Elicitation not supported")
        given = self.on_question(params.message)
        try:
            result = _result(given, schema)
        except ValueError as error:
            self.problem = f"asked {quote(params.message, 200)}, and {error}"
            return ErrorData(code=INVALID_REQUEST, message="Dockline has no answer to this question")
        self.answered += 1
        return result


def _result(given: ApprovalAnswer, schema: dict[str, Any]) -> ElicitResult:
    if not given.granted and given.value is None:
        return ElicitResult(action="decline")
    fields, required = schema.get("properties") or {}, schema.get("required") or ()
    values = _given_values(given.value, fields)
    content = {name: values[name] for name in fields if name in values}
    for name in (name for name in fields if name not in content):
        is_the_question = given.granted and (name in required or _is_only_choice(name, fields))
        value = _agreement(fields[name]) if is_the_question else None
        if (value := fields[name].get("default") if value is None else value) is not None:
            content[name] = value
        elif name in required:
            raise ValueError(f'its form needs {quote(name)}; give that in the approval\'s "answer"')
    try:
        return ElicitResult(action="accept", content=content)
    except ValueError:
        raise ValueError('a form takes only texts, numbers, booleans and lists of texts as its "answer"') from None


def _given_values(value: Any, fields: dict[str, Any]) -> dict[str, Any]:
    """A call may ask several questions, so each form takes only its own fields from the answer."""
    if value is None or isinstance(value, dict):
        return value or {}
    if len(fields) != 1:
        raise ValueError(f"the approval's \"answer\" must be an object with its form's fields: {quote(list(fields))}")
    return dict.fromkeys(fields, value)


def _is_only_choice(name: str, fields: dict[str, Any]) -> bool:
    return [each for each, field in fields.items() if _agreement(field) is not None] == [name]


def _agreement(field: dict[str, Any]) -> Any:
    """The value of a field that means yes, or None if it has none."""
    if field.get("type") == "boolean":
        return True
    options = field.get("enum") or [option.get("const") for option in field.get("oneOf") or [field]]
    return next((option for option in options if isinstance(option, str) and _YES.fullmatch(option)), None)
