"""Stand-ins for the Responses API and Anthropic's. They refuse what the SDKs' types or the real services refuse."""

import json
import re
from collections.abc import Iterable
from itertools import pairwise
from types import UnionType
from typing import Annotated, Any, Literal, NotRequired, Required, Union, get_args, get_origin

from typing_extensions import get_type_hints, is_typeddict

from tests.model_agent.support import in_turn


def conforms(value, kind):
    """Whether a JSON value is of an SDK's request type. Pydantic would let unknown keys and lazy iterables through."""
    origin, members = get_origin(kind), get_args(kind)
    if kind in (object, Any):
        return True
    if origin in (Annotated, Required, NotRequired):
        return conforms(value, members[0])
    if origin in (Union, UnionType):
        return any(conforms(value, member) for member in members)
    if origin is Literal:
        return value in members
    if is_typeddict(kind):
        hints = get_type_hints(kind, include_extras=True)
        required = {key for key, hint in hints.items() if get_origin(hint) is Required}
        has_its_keys = isinstance(value, dict) and required <= value.keys() <= hints.keys()
        return has_its_keys and all(conforms(member, hints[key]) for key, member in value.items())
    if origin is dict:
        return isinstance(value, dict)
    if origin and issubclass(origin, Iterable):
        return isinstance(value, list) and all(conforms(member, members[0]) for member in value)
    return isinstance(value, int | float if kind is float else kind)


def _strict(problems, answers):
    script, given = in_turn(*answers), []

    def respond(body):
        if problem := next(problems(body, given), None):
            return 400, {}, {"type": "error", "error": {"type": "invalid_request_error", "message": problem}}
        given.append(script(body))
        return given[-1]

    return respond


def responses_api(*answers):
    return _strict(_responses_problems, answers)


def anthropic_api(*answers):
    return _strict(_anthropic_problems, answers)


def _responses_problems(body, given):
    from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming

    if "temperature" in body:
        yield "Unsupported parameter: 'temperature' is not supported with this model."
    if not conforms(body, ResponseCreateParamsNonStreaming):
        yield "The body is not of the SDK's type."
    items = body["input"]
    ids = [item["id"] for item in items if "id" in item]
    if len(set(ids)) < len(ids):
        yield "Duplicate item found."
    if any(item.get("type") == "reasoning" and not item.get("encrypted_content") for item in items):
        yield "Item not found. Items are not persisted when `store` is set to false."
    sent = {(first.get("id"), second.get("id")) for first, second in pairwise(items)}
    for answer in given:
        for first, second in pairwise([*answer["output"], {"id": "none"}]):
            pair = first["id"], second["id"]
            if first["type"] == "reasoning" and set(pair) & set(ids) and pair not in sent:
                yield "An item was provided without its required reasoning or following item."
    asked, answered = (
        [item["call_id"] for item in items if item.get("type") == kind]
        for kind in ("function_call", "function_call_output")
    )
    if asked != answered or len(set(asked)) < len(asked):
        yield "No tool output found for a function call."
    if not all(re.fullmatch(r"[\w-]+", each["name"]) for each in (*items, *body.get("tools", ())) if "name" in each):
        yield "A name does not match the pattern."


def _anthropic_problems(body, given):
    from anthropic.types.message_create_params import MessageCreateParamsNonStreaming

    if not conforms(body, MessageCreateParamsNonStreaming):
        yield "The body is not of the SDK's type."
    if body["max_tokens"] <= body.get("thinking", {}).get("budget_tokens", 0):
        yield "max_tokens must be greater than thinking.budget_tokens"
    contents = [message["content"] for message in body["messages"]]
    contents = [[{"type": "text", "text": content}] if isinstance(content, str) else content for content in contents]
    blocks = [block for content in contents for block in content]
    if not all(contents) or any(block["type"] == "text" and not block["text"].strip() for block in blocks):
        yield "text content blocks must contain non-whitespace text"
    if any(block.get("is_error") and not block["content"] for block in blocks):
        yield "content cannot be empty if `is_error` is true"
    for first, second in pairwise([*contents, []]):
        asked = [block["id"] for block in first if block["type"] == "tool_use"]
        if asked != [block["tool_use_id"] for block in second if block["type"] == "tool_result"]:
            yield "tool_use ids were found without tool_result blocks immediately after"
    signed = [block for answer in given for block in answer["content"] if "thinking" in block["type"]]
    if signed != [block for block in blocks if "thinking" in block["type"]]:
        yield "thinking blocks cannot be modified"


def response(*output, **more):
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    usage["input_tokens_details"] = {"cached_tokens": 60, "cache_write_tokens": 0}
    usage["output_tokens_details"] = {"reasoning_tokens": 4}
    body = {"id": "resp_1", "object": "response", "created_at": 1, "model": "scripted", "status": "completed"}
    body |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": [], "error": None, "usage": usage}
    return body | {"output": list(output), **more}


def reasoning(number, **more):
    return {"type": "reasoning", "id": f"rs_{number}", "summary": [], "encrypted_content": f"sealed-{number}", **more}


def output_text(text, **more):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    item = {"type": "message", "id": f"msg_{text}", "role": "assistant", "status": "completed", "content": content}
    return item | more


def function_call(name, arguments, **more):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    item = {"type": "function_call", "id": f"fc_{name}", "call_id": f"call_{name}", "name": name, "arguments": text}
    return item | {"status": "completed", **more}


def message(*content, stop=None, **more):
    usage = {"input_tokens": 10, "output_tokens": 10, "cache_creation_input_tokens": 30, "cache_read_input_tokens": 60}
    stop = stop or ("tool_use" if any(block["type"] == "tool_use" for block in content) else "end_turn")
    body = {"id": "msg_1", "type": "message", "role": "assistant", "model": "scripted", "stop_sequence": None}
    return body | {"content": list(content), "stop_reason": stop, "usage": usage, **more}


def thinking(number):
    return {"type": "thinking", "thinking": "Not Aisle-Z.", "signature": f"signed-{number}"}


def text(words):
    return {"type": "text", "text": words}


def tool_use(name, arguments):
    return {"type": "tool_use", "id": f"toolu_{name}", "name": name, "input": arguments}
