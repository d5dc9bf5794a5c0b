"""Runs a `python:` agent in the agent's own Python, 3.9 or later. It may import only the standard library."""

from __future__ import annotations

import builtins
import dataclasses
import gc
import importlib
import inspect
import json
import os
import sys
import threading
import traceback
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from urllib.parse import urlsplit

_real_input = input
_RESUME_KEYS = ("resume", "granted", "approvals", "paused")


class Fields(dict[str, Any]):
    """A dict that can be read as `identity.tenant` or as `identity["tenant"]`."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


@dataclasses.dataclass(frozen=True)
class CallResult:
    """`value` is the structured result if there is one, and otherwise the text, parsed if it is JSON."""

    ok: bool
    value: Any
    text: str


class ToolClient:
    def __init__(self, url: str, token: str) -> None:
        self.url = url
        self.token = token

    def list(self) -> Any:
        """Each tool as MCP lists it, with `name`, `description` and `inputSchema`."""
        return [Fields(tool) for tool in self._request("tools/list", {})["result"]["tools"]]

    def call(self, tool: str, arguments: Any = None, /, **more: Any) -> CallResult:
        arguments = more if arguments is None else {**arguments, **more} if more else arguments
        answer = self._request("tools/call", {"name": tool, "arguments": arguments})
        if "error" in answer:
            return CallResult(False, answer["error"], answer["error"].get("message", ""))
        result = answer["result"]
        text = "\n".join(block["text"] for block in result.get("content", ()) if "text" in block)
        try:
            value = result["structuredContent"] if "structuredContent" in result else json.loads(text)
        except ValueError:
            value = text
        return CallResult(not result.get("isError"), value, text)

    async def acall(self, tool: str, arguments: Any = None, /, **more: Any) -> CallResult:
        import asyncio

        return await asyncio.to_thread(self.call, tool, arguments, **more)

    def _request(self, method: str, parameters: dict[str, Any]) -> Any:
        from http.client import HTTPConnection

        address = urlsplit(self.url)
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters})
        headers = {
            "Authorization": f"Bearer {self.token}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }
        connection = HTTPConnection(address.netloc)
        try:
            connection.request("POST", address.path, body, headers)
            return json.load(connection.getresponse())
        finally:
            connection.close()


def _load(target: str) -> Callable[..., Any]:
    module, _, name = target.rpartition(":")
    if module.endswith(".py"):
        sys.path.insert(0, str(Path(module).absolute().parent))
        module = Path(module).stem
    function: Any = reduce(getattr, name.split("."), importlib.import_module(module))
    if not callable(function):
        raise TypeError(f"{target} is not a function")
    return function  # type: ignore[no-any-return]


def _available_values(message: dict[str, Any]) -> dict[str, Any]:
    identity = message["identity"] and Fields({"tenant": None, "attributes": {}, **message["identity"]})
    mcp = message["mcp"] and Fields(message["mcp"])
    available = {**message, "identity": identity, "mcp": mcp, "tools": mcp and ToolClient(**mcp)}
    available["conversation"] = available["messages"]
    return {**available, "request": SimpleNamespace(**available)}


def _as_pause(answer: Any) -> Any:
    """The requests of a LangGraph state or an Agents SDK result that has paused. The rest of it need not be JSON."""
    if interrupts := answer.get("__interrupt__") if isinstance(answer, dict) else getattr(answer, "interrupts", None):
        return {"__interrupt__": [each if isinstance(each, dict) else _interrupt(each) for each in interrupts]}
    if items := getattr(answer, "interruptions", None):
        calls = [{"tool": i.name, "arguments": i.arguments, "call_id": getattr(i, "call_id", None)} for i in items]
        return {"approval_requests": calls}
    return None


def _interrupt(interrupt: Any) -> dict[str, Any]:
    return {"id": interrupt.id, "value": interrupt.value}


def _invoke(function: Callable[..., Any], available: dict[str, Any]) -> Any:
    """Calls the function, and gives each parameter the available value of the same name."""
    positional, named = [], {}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            named.update({key: value for key, value in available.items() if key not in named})
        elif name in available and parameter.kind is parameter.POSITIONAL_ONLY:
            positional.append(available[name])
        elif name in available:
            named[name] = available[name]
        elif parameter.default is parameter.empty and name in _RESUME_KEYS:
            named[name] = None
        elif parameter.default is parameter.empty and parameter.kind is not parameter.VAR_POSITIONAL:
            raise TypeError(f'nothing is offered for the parameter "{name}"; name any of: {", ".join(available)}')
    return function(*positional, **named)


def _plain(value: Any) -> Any:
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    raise TypeError(f"the answer holds a {type(value).__name__}, which is not JSON")


def _describe(error: BaseException) -> str:
    while len(getattr(error, "exceptions", ())) == 1:
        error = error.exceptions[0]  # type: ignore[attr-defined]
    here = Path.cwd()
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if here in Path(frame.filename).parents]
    ours = Path(__file__).parent
    own = [frame for frame in frames if "site-packages" not in frame.filename and Path(frame.filename).parent != ours]
    place = f" ({Path(own[-1].filename).relative_to(here).as_posix()}:{own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error}{place}"


class _CannotResumeError(Exception):
    pass


class Worker:
    """Holds the pipes to Dockline, and the agent's function once it is loaded."""

    function: Callable[..., Any]
    # One event loop for all turns, as clients that the agent keeps are bound to it.
    loop: Any = None
    # What the function last returned, which it gets back if that was a pause.
    paused: Any = None

    def __init__(self) -> None:
        # Keep the agent's own prints and reads away from the pipes to Dockline.
        self.requests, self.answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.path[0] = str(Path.cwd())
        self._one_question = threading.Lock()
        self._answers_input = False
        builtins.input = self._input

    def send(self, **message: Any) -> None:
        self.answers.write(json.dumps(message, default=_plain).encode() + b"\n")
        self.answers.flush()

    def load(self, target: str) -> str | None:
        """Imports the function. Returns why that failed, if it did."""
        # Collecting garbage while a framework loads would add a fifth to every case.
        gc.disable()
        try:
            self.function = _load(target)
        except Exception as error:
            return f"could not be imported by {sys.executable}: {_describe(error)}"
        gc.freeze()
        gc.enable()
        return None

    def approve(self, tool: str | None = None, arguments: Any = None, question: str | None = None) -> bool:
        """Whether the case grants the call."""
        if not isinstance(tool, (str, type(None))):
            raise TypeError(f"approve takes a tool's name first, not a {type(tool).__name__}")
        return bool(self._ask({"tool": tool, "arguments": arguments, "question": question})["granted"])

    def _input(self, prompt: object = "", /) -> str:
        """Stands in for `input`, with which an app for the terminal asks its user."""
        if not self._answers_input or sys.stdin is not sys.__stdin__:
            return _real_input(prompt)
        given = self._ask({"question": str(prompt).strip() or None})
        if not isinstance(given["resume"], bool):
            return str(given["resume"])
        word = "yes" if given["granted"] else "no"
        return word if "yes" in str(prompt).lower() else word[0]

    def _ask(self, request: dict[str, Any]) -> Any:
        with self._one_question:
            self.send(answer={"approval_requests": [{k: v for k, v in request.items() if v is not None}]})
            message = json.loads(self.requests.readline() or "{}")
        if "approvals" not in message:
            # The case ended without an answer, so the function must not go on.
            os._exit(1)
        return message

    def _function_for(self, message: dict[str, Any]) -> Callable[..., Any]:
        target = message.pop("resume_with", None)
        if "approvals" not in message:
            return self.function
        message["paused"] = self.paused
        function = _load(target) if target else self.function
        parameters = inspect.signature(function).parameters
        if message["granted"] is None and "granted" in parameters:
            raise _CannotResumeError('asked about several calls at once, and "granted" cannot answer them differently')
        takes_all = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
        if not takes_all and parameters.keys().isdisjoint(("resume", "granted", "approvals", "request")):
            advice = 'give it a parameter "resume", "granted" or "approvals", or set agent.approvals.python'
            raise _CannotResumeError(f"paused for an approval, and its function cannot be told the answer; {advice}")
        return function

    def answer(self, message: dict[str, Any]) -> None:
        self._answers_input = message.pop("answers_input", False)
        try:
            answer = _invoke(self._function_for(message), _available_values({**message, "approve": self.approve}))
            if inspect.isawaitable(answer):
                import asyncio

                self.loop = self.loop or asyncio.new_event_loop()
                answer = self.loop.run_until_complete(answer)
            self.paused = answer
            self.send(answer=_as_pause(answer) or answer)
        except _CannotResumeError as error:
            self.send(error=str(error))
        except Exception as error:
            self.send(error=f"crashed: {_describe(error)}")
        finally:
            self._answers_input = False


def main(target: str) -> None:
    worker = Worker()
    if failure := worker.load(target):
        worker.send(error=failure)
        return
    worker.send(answer=None)
    for line in worker.requests:
        worker.answer(json.loads(line))


if __name__ == "__main__":
    main(sys.argv[1])
