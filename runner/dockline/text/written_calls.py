"""Finds the calls that a model wrote into its text: in the ReAct style, in XML, or as JSON after a marker."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from dockline.text.lazy import lazy_regex
from dockline.text.repr_fields import python_literal
from dockline.text.values import unwrap

_NAME = r"[A-Za-z_][\w.:/-]*"
_LABEL = r"^[ \t>*#_`-]*(?i:{})(?: ?\d+)?[*_ ]*:[*_ \t]*+"
_ACTION, _INPUT = _LABEL.format("action"), _LABEL.format("action[ _]input")
_NEXT_LABEL = _LABEL.format("observation|thought|action|final answer")
_FENCE = r"(?:```\w*\s*)?"
_JSON_CALL = r'\{\s*"(?:name|tool|tool_name|action)"\s*:\s*"[^"]+"\s*,\s*"(?:arguments|args|parameters|\w+_input)"\s*:'
# Each alternative that has no group of its own marks a call that is not read.
_CALL = lazy_regex(
    "|".join(
        (
            rf"{_ACTION}(?P<action>[^\n]{{1,200}}?)\s*(?:{_INPUT}|Action Input:)(?P<input>.*?)(?={_NEXT_LABEL}|\Z)",
            rf"{_ACTION}(?P<bare>{_NAME})"
            rf"(?:\[(?P<bracketed>[^\n]*)\]|\((?P<listed>[^\n=]*+=[^\n]*|[\"{{][^\n]*|)\))[ \t]*$",
            rf"(?P<marker>{_ACTION}\s*{_FENCE}(?=\{{\s*\")|\A\s*{_FENCE}(?={_JSON_CALL})|"
            r"^```\w*\s*(?=\{\s*\"action\".{0,200}?_input)|"
            r"(?:<(?:tool_call|tool_use|function_call|TOOLCALL)>|\[TOOL_CALLS\]|<\|python_tag\|>)\s*(?=[{\[]))",
            rf"(?:<tool_call>\s*)?<function=(?P<function>{_NAME})>(?P<body>.*?)(?:</function>|\Z)",
            r"<(?P<tag>(?:\w+:)?invoke|use_mcp_tool|tool_use|tool_call)(?P<attributes>(?: [^<>]*)?)>"
            r"(?P<xml>\s*<.*?|(?<=\">).*?)(?:</(?P=tag)>|\Z)",
            r"<tool>(?P<tool>[^<>]+)</tool>\s*<tool_input>(?P<tool_input>.*?)(?:</tool_input>|\Z)",
            # An instrumentation that does not know an item of OpenAI's Responses prints it as Python does.
            r"\bResponseFunctionToolCall\(arguments=(?P<printed>'(?:[^'\\]|\\.)*'), call_id='[^']*', "
            r"name='(?P<printed_name>[^']+)'[^()]*\)",
            r"\b(?:Response\w+(?:ToolCall|WebSearch)|McpCall)\(\w+=",
            r"<tool_call>(?:\s*\Z|\w)|\[TOOL_CALLS\]\w|<[|\uff5c](?:tool.call|python_tag)|<function_calls>\s*<invoke(?![^<>]*>)|"
            r"\bto=functions\.\w|^```tool_(?:code|call)",
        )
    ),
    re.DOTALL | re.MULTILINE,
)
_ACTION_LABEL = lazy_regex(r"action(?: ?\d+)?[*_ ]*:")
_ELEMENT = lazy_regex(
    r"<(?P<tag>[\w:-]+)(?:=(?P<key>[^<>]+)| name=\"(?P<name>[^\"]*)\"[^<>]*)?>(?P<text>.*?)(?:</(?P=tag)>|\Z)",
    re.DOTALL,
)
_ENCLOSING = lazy_regex(r"</?(?:\w+:)?(?:function_calls?|tool_calls?|tool_use|TOOLCALL)>|^```\s*\Z", re.MULTILINE)
# What agents write in place of a tool's name when they answer.
_NO_TOOL = ("final answer", "finish", "respond", "none", "n/a")
_DECODER = json.JSONDecoder(parse_constant=str, strict=False)


class WrittenCall(NamedTuple):
    """`tool` is None if the call cannot be read."""

    tool: str | None = None
    arguments: Any = None
    server: str | None = None


def split_calls(text: str) -> tuple[str, list[WrittenCall]]:
    """The text without its calls, and the calls."""
    if not _may_hold_call(text):
        return text, []
    calls: list[WrittenCall] = []
    kept, start, position = "", 0, 0
    # One call that cannot be read makes the trace an error, and a model that is stuck may repeat it without end.
    while (not calls or calls[-1].tool) and (match := _CALL.search(text, position)):
        found, position = (
            _json_calls(text, match.end()) if match["marker"] is not None else ([_call(match)], match.end())
        )
        if found := [call for call in found if (call.tool or "").lower() not in _NO_TOOL]:
            calls += found
            kept, start = kept + text[start : match.start()], position
    return (_ENCLOSING.sub("", kept + text[start:]).strip() if calls else text), calls


def _may_hold_call(text: str) -> bool:
    """A quick test, since nearly every reply holds none."""
    if "<" in text or "{" in text or "_CALLS]" in text or "=functions" in text or "`tool_" in text or "(id=" in text:
        return True
    return "action" in (lowered := text.lower()) and _ACTION_LABEL.search(lowered) is not None


def _json_calls(text: str, start: int) -> tuple[list[WrittenCall], int]:
    try:
        value, end = _DECODER.raw_decode(text, start)
    except (ValueError, RecursionError):
        return [WrittenCall()], start + 1
    return [_named(item) for item in (value if isinstance(value, list) else [value])], end


def _named(fields: Any) -> WrittenCall:
    def first(*keys: str) -> Any:
        return next((fields[key] for key in keys if key in fields), None) if isinstance(fields, dict) else None

    tool, server = first("name", "tool", "tool_name", "action"), first("server_name")
    given = first("arguments", "args", "parameters", "input", "action_input", "tool_input")
    if not isinstance(tool, str) or given is None:
        return WrittenCall()
    return WrittenCall(tool, given, server if isinstance(server, str) else None)


def _call(match: re.Match[str]) -> WrittenCall:
    if match["action"]:
        given = match["input"].strip().strip("`").removeprefix("json").strip()
        return WrittenCall(match["action"].strip("*`[] "), given)
    if match["bare"]:
        return WrittenCall(match["bare"], match["bracketed"] or match["listed"])
    if match["function"]:
        return WrittenCall(match["function"], _elements(match["body"]))
    if match["printed"]:
        return WrittenCall(match["printed_name"], python_literal(match["printed"]) or match["printed"])
    if match["tool"]:
        return WrittenCall(match["tool"].strip(), match["tool_input"].strip())
    if not match["tag"]:
        return WrittenCall()
    if named := re.search(r'\bname="([^"]+)"', match["attributes"]):
        return WrittenCall(named[1], _elements(match["xml"]))
    return _named(_elements(match["xml"]))


def _elements(xml: str, depth: int = 2) -> Any:
    """The elements of an XML text, by their names. A text with none stays a text."""
    return dict(_members(xml, depth) if depth else ()) or xml.strip()


def _members(xml: str, depth: int) -> Iterator[tuple[str, Any]]:
    for element in _ELEMENT.finditer(xml):
        name = element["key"] or element["name"]
        value = element["text"].strip() if name else _elements(element["text"], depth - 1)
        yield name or element["tag"], _typed(value) if isinstance(value, str) else value


def _typed(text: str) -> Any:
    """XML has no types, so a text that spells a JSON number or boolean is taken to be one."""
    return json.loads(text) if re.fullmatch(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?|true|false", text) else unwrap(text)
