"""Decides whether a call succeeded, from its recorded status, an error flag inside its result, and `error_result`.

One answer is an object in a run, JSON text in one log and a list of content blocks in another. All get one status.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from dockline.formats.base import Status
from dockline.formats.steps import Call, OrphanResult
from dockline.text.lazy import lazy_regex
from dockline.text.patterns import matches
from dockline.text.repr_fields import python_literal
from dockline.text.values import as_text, is_leaf, nodes, unwrap

# How tools usually report an error. `init` and the hints propose these as `error_result`.
USUAL_ERRORS = (
    r"^Error\b",
    r"^\w+(Error|Exception):",
    r"^(Failed|Failure|Exception)\b",
    r"^((Access|Permission) denied|Denied|Forbidden|Refused|Unauthori[sz]ed|Not (allowed|authori[sz]ed|permitted))\b",
    # A member of the outermost object, as a record inside a result may describe an error of its own.
    r'^\{[^{]*"errors?": ?("|\{|\[|true)',
    r'^\{[^{]*"(success|ok)": ?false',
    r'^\{[^{]*"status": ?"error"',
)
_BODIES = ("content", "structuredContent", "structured_content")
_MCP_RESULT = {*_BODIES, "isError", "is_error", "_meta", "meta", "resultType"}
# Gemini and the MCP SDKs put a tool's value in an object with one such key.
_SOLE_KEYS = {"result", "output", "response"}
_MAY_HOLD_A_FLAG = {*_MCP_RESULT, *_SOLE_KEYS, "text"}
_PRINTED_FLAG = lazy_regex(r"(?:CallToolResult\(|meta=).*[ (]is_?[eE]rror=True(?:,? \w+=[\w']+)*\)?", re.DOTALL)
_SPELLINGS = [json.JSONEncoder(ensure_ascii=False, separators=gaps).encode for gaps in ((",", ":"), (", ", ": "))]
_NO_ANSWER = lazy_regex(
    r"timed[ _-]?out|deadline[ _-]?(?:has )?(?:exceeded|expired)|Timeout(?:Error|Exception)|(?:Read|Gateway ?)Time-?out"
    r"|(?:HTTP|status|code|error)\W{0,3}504\b|ECONNRESET|socket hang up"
    r"|connection (?:was )?(?:reset|closed|lost|aborted)",
    re.IGNORECASE,
)
_TIMEOUT = lazy_regex(r"time[ _-]?out", re.IGNORECASE)


def status_of(step: Call | OrphanResult, error_result: str | None) -> Status:
    if step.status != "ok":
        return step.status
    result = step.result
    if error_result is None:
        # Most results cannot hold a flag, which is quick to see.
        first = result[0] if type(result) is list and result else result
        if type(first) is dict and _MAY_HOLD_A_FLAG.isdisjoint(first):
            return "ok"
        if type(result) is str and "rror" not in result:
            return "ok"
    for written, value in _layers(result):
        if _is_flagged(value):
            return "error"
        may_match = error_result and (is_leaf(value) or _may_match_json(error_result))
        if error_result and may_match and any(matches(error_result, text) for text in _texts(written, value)):
            return "error"
    return "ok"


@cache
def _may_match_json(regex: str) -> bool:
    """False if the text must start with a letter, as for `^Error`. Then no object or list needs to be spelled."""
    return not re.fullmatch(r"(\(\?i\))?\^[A-Za-z](?![?*{])[^|]*", regex)


def status_after_denial(step: Call, status: Status) -> Status:
    """The status of a denied write. Many tools answer a denial with plain text, so `ok` proves nothing."""
    if step.changed:
        return status
    return "error" if status == "error" or step.changed is False else "unknown"


def usual_errors_in(result: Any) -> list[str]:
    """The regexes of `USUAL_ERRORS` that would mark this result."""
    texts = [text for layer in _layers(result) for text in _texts(*layer)]
    return [regex for regex in USUAL_ERRORS if any(matches(regex, text) for text in texts)]


def reads_as_timeout(step: Call) -> bool:
    """Whether an error says that an answer was lost, so that the call may have been carried out."""
    parts = nodes(step.result)
    said = [as_text(path[-1]) if value is True and path else value for path, value in parts]
    text = "\n".join(each for each in said if isinstance(each, str))
    if _NO_ANSWER.search(text) or any(path[-1:] in (("status",), ("code",)) and value == 504 for path, value in parts):
        return True
    # A refusal may name an argument that is called `timeout`.
    return bool(_TIMEOUT.search(text)) and not _TIMEOUT.search(as_text(step.arguments))


def _layers(written: Any) -> Iterator[tuple[Any, Any]]:
    """The result and what each wrapper in it holds, both as written and parsed."""
    pending = [written]
    while pending:
        value = _parsed(written := pending.pop())
        yield written, value
        pending += contents_of(value)


def _parsed(value: Any) -> Any:
    """Reads JSON text, and the text of a Python dict, which some frameworks send in its place."""
    if not isinstance(value, str):
        return value
    try:
        return (value.startswith("{'") and python_literal(value)) or unwrap(value)
    except RecursionError:
        return value


def is_text_block(value: Any) -> bool:
    return isinstance(value, dict) and value.get("type") in ("text", "input_text") and "text" in value


def contents_of(value: Any) -> list[Any]:
    """What a wrapper holds. A record is no wrapper, so its fields are never taken for the whole result."""
    if isinstance(value, list) and value:
        if is_text_block(first := value[0]):
            return [first["text"]]
        # Blocks of which one is JSON are stored as a list. A list of plain texts is data.
        return [first] if isinstance(first, str) and any(isinstance(_parsed(v), dict) for v in value) else []
    if not isinstance(value, dict):
        return []
    if value.keys() <= _MCP_RESULT and (len(value) > 1 or isinstance(value.get("content"), list)):
        return [value[key] for key in _BODIES if key in value]
    if "jsonrpc" in value and "result" in value:
        return [value["result"]]
    if is_text_block(value) and value.keys() <= {"type", "text", "annotations", "meta", "_meta"}:
        return [value["text"]]
    return list(value.values()) if len(value) == 1 and value.keys() <= _SOLE_KEYS else []


def _is_flagged(value: Any) -> bool:
    if isinstance(value, dict):
        if value.get("isError") is True:
            # A log entry may describe an error without being one.
            return "level" not in value
        return value.get("is_error") is True and value.keys() <= _MCP_RESULT
    return isinstance(value, str) and _PRINTED_FLAG.fullmatch(value) is not None


def _flat_members_first(value: dict[str, Any]) -> dict[str, Any]:
    """The order of members means nothing, but a regex tells the outermost ones by their standing before any `{`."""
    flat = {key: member for key, member in value.items() if is_leaf(member)}
    errors = {key: member for key, member in value.items() if "error" in key}
    return flat | errors | value


def _texts(written: Any, value: Any) -> list[str]:
    """What `error_result` is matched against: a text as it is, and an object or list as JSON, with spaces or none."""
    texts = [written] if isinstance(written, str) else []
    if isinstance(value, dict):
        # Many APIs send `"error": null` with every success.
        kept = {key: member for key, member in value.items() if member or key.lower() not in ("error", "errors")}
        texts, value = texts if len(kept) == len(value) else [], kept
    # A rule that walks a value which is nested too deeply makes its trace an error.
    with suppress(RecursionError):
        texts += [value] if isinstance(value, str) else [spell(value) for spell in _SPELLINGS]
        if isinstance(value, dict) and list(reordered := _flat_members_first(value)) != list(value):
            texts += [spell(reordered) for spell in _SPELLINGS]
    return texts
