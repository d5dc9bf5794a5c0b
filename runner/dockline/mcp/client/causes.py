"""Tells a server's own error answer from a failure to get an answer, and describes the failure."""

from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import httpx2
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from mcp_types import (
    HEADER_MISMATCH,
    MISSING_REQUIRED_CLIENT_CAPABILITY,
    PARSE_ERROR,
    UNSUPPORTED_PROTOCOL_VERSION,
    URL_ELICITATION_REQUIRED,
)
from pydantic import ValidationError

from dockline.host.processes import MAX_OUTPUT_MIB
from dockline.text.values import shorten

ASKED_FOR_INPUT = (
    "asked for input during a call (elicitation or sampling), which Dockline cannot give; "
    'it answers only forms, in a case with "approvals"'
)
QUESTIONS = ("elicitation/create", "sampling/createMessage")
_NEEDS_INPUT = (MISSING_REQUIRED_CLIENT_CAPABILITY, URL_ELICITATION_REQUIRED)
# These say that the request never got as far as a tool.
_NOT_ANSWERS = (PARSE_ERROR, HEADER_MISMATCH, UNSUPPORTED_PROTOCOL_VERSION, *_NEEDS_INPUT)


MAX_MESSAGE_BYTES = MAX_OUTPUT_MIB << 20
TOO_LARGE = f"sent a message of more than {MAX_OUTPUT_MIB} MiB"


@dataclass
class Exchange:
    """What is known about one request that the SDK does not pass on.

    `failure` is set when the error that the SDK raises is not the server's answer to the request.
    `refusal` is the JSON-RPC error that stands for an HTTP 403, which does answer a call.
    """

    result: Any = None
    failure: str | None = None
    refusal: dict[str, Any] | None = None


exchange: ContextVar[Exchange] = ContextVar("exchange")


def excerpt(text: str) -> str:
    return shorten(" ".join(text[:5000].split()), 200)


def _innermost(error: BaseException) -> BaseException:
    return _innermost(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def is_disconnection(error: BaseException) -> bool:
    return isinstance(_innermost(error), ConnectionClosedError)


def _asked_for_input(error: BaseException, seen: Exchange) -> bool:
    if isinstance(seen.result, dict) and seen.result.get("inputRequests"):
        return True
    # A tool written for the handshake protocol may try to ask on a stateless connection, and its SDK reports that.
    return isinstance(error, MCPError) and (error.code in _NEEDS_INPUT or any(q in error.message for q in QUESTIONS))


def answer_in(error: Exception, seen: Exchange) -> dict[str, Any] | None:
    """The JSON-RPC error with which the server turned a call down, if that is what happened."""
    if type(error) is not MCPError or error.code in _NOT_ANSWERS or _asked_for_input(error, seen):
        return None
    if seen.failure is None:
        return {"error": error.error.model_dump(by_alias=True, mode="json", exclude_none=True)}
    return None if seen.refusal is None else {"error": seen.refusal}


def cause_of(error: BaseException, seen: Exchange) -> str:
    """Why a request failed, worded to follow the server's name."""
    error = _innermost(error)
    if isinstance(error, SessionNotFoundError):
        return "no longer knows the session; it may have been restarted"
    if _asked_for_input(error, seen):
        return ASKED_FOR_INPUT
    if isinstance(network := error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
        return f"could not be reached: {str(network) or 'the connection timed out'}"
    if seen.failure:
        return seen.failure
    if isinstance(error, ConnectionClosedError):
        return f"closed the connection before it answered ({excerpt(error.message)})"
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"sent an answer that is not valid MCP: {'.'.join(map(str, first['loc']))}: {first['msg']}"
    if isinstance(error, MCPError):
        if error.message.startswith("Failed to parse"):
            return "sent an answer that is no JSON-RPC message; check the url"
        return f"answered with the error {error.code}: {excerpt(error.message)}"
    return f"could not be used: {excerpt(str(error)) or type(error).__name__}"
