"""Turns the calls that a reply spells out into parts, and recognises the messages that bring their results."""

import re

from msgspec.structs import replace

from dockline.readers.parts import Part, arguments, problem
from dockline.text.lazy import lazy_regex
from dockline.text.written_calls import split_calls

UNREADABLE = "a call is written into the text; record the parsed call"
_OBSERVATION = lazy_regex(
    r"\s*(?:(?:Observation(?: ?\d+)?|API output):|<(tool_response|tool_result|observation|function_results)>)"
    r"(.*?)(?:</\1>\s*)?\Z",
    re.DOTALL | re.IGNORECASE,
)


def with_written_calls(message: list[Part]) -> list[Part]:
    """One message, with the calls moved out of its replies. A call that the message also has parsed counts once."""
    found = []
    for part in message:
        text, calls = split_calls(part.value) if part.kind == "reply" else ("", [])
        if not calls:
            found.append(part)
            continue
        found += [replace(part, value=text)] if text else []
        parsed = [each.tool for each in message if each.kind == "call"]
        for tool, given, server in calls:
            if tool is None:
                found.append(problem(part.at, UNREADABLE))
            elif tool in parsed:
                parsed.remove(tool)
            else:
                found.append(Part("call", part.at, arguments(given), tool=tool, server=server, is_written=True))
    return found


def as_observation(part: Part) -> Part:
    """The result that a prompt brings back for a written call, or else the part as it is."""
    is_prompt = part.kind in ("user", "context", "attachment") and isinstance(part.value, str)
    found = _OBSERVATION.match(part.value) if is_prompt else None
    return Part("result", part.at, found[2].strip()) if found else part
