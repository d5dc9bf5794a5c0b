"""Runs a `python:` agent in the agent's own Python, 3.9 or later. It may import only the standard library."""

from __future__ import annotations

import dataclasses
import gc
import importlib
import inspect
import json
import os
import sys
import traceback
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from urllib.parse import urlsplit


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


class Worker:
    """Holds the pipes to Dockline, and the agent's function once it is loaded."""

    function: Callable[..., Any]
    # One event loop for all turns, as clients that the agent keeps are bound to it.
    loop: Any = None

    def __init__(self) -> None:
        # Keep the agent's own prints and reads away from the pipes to Dockline.
        self.requests, self.answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.path[0] = str(Path.cwd())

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

    def answer(self, message: dict[str, Any]) -> None:
        try:
            answer = _invoke(self.function, _available_values(message))
            if inspect.isawaitable(answer):
                import asyncio

                self.loop = self.loop or asyncio.new_event_loop()
                answer = self.loop.run_until_complete(answer)
            self.send(answer=answer)
        except Exception as error:
            self.send(error=f"crashed: {_describe(error)}")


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
