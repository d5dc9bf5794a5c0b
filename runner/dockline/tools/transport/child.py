"""The process that `run --transport` starts. It ends with its input, so it cannot outlive the runner.

Unlike `dockline serve`, it keeps a state for each session and shows it. Only the runner holds its pipes and tokens.
"""

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from dockline.formats.errors import InputError
from dockline.formats.identity import Identity
from dockline.formats.tools import Session, ToolResult, ToolSpec
from dockline.mcp.server.payloads import answer
from dockline.mcp.server.tool_server import Context
from dockline.mcp.server.transports import PATH, serve_http, serve_stdio
from dockline.mcp.server.web import new_token
from dockline.tools.mock.service import MockService
from dockline.tools.mock.serving import load_suite_mock
from dockline.tools.transport.metadata import as_meta, read_meta, survives_transport


@dataclass(frozen=True)
class _RequestTools:
    """The tools for one request. `sessions` holds the caller's sessions by number, and outlives the request."""

    service: MockService
    identity: Identity | None
    sessions: dict[int, Session]
    context: Context

    def specs(self) -> Sequence[ToolSpec]:
        return self.service.specs()

    def call(self, tool: str, arguments: dict[str, Any]) -> ToolResult:
        request = read_meta(self.context.params or {})
        if (number := request["session"]) not in self.sessions:
            self.sessions[number] = self.service.world().session(self.identity)
        if "ask" in request:
            meta = as_meta({"answer": self._answer(number, request["ask"])})
            return ToolResult("ok", raw={"result": {"content": [], "_meta": meta}})
        result = self.sessions[number].call(*request.get("call", (tool, arguments)))
        fields = dict(vars(result))
        if result.status != "unknown" and isinstance(result.value, dict) and survives_transport(result.value):
            payload = answer(self, tool, result, modern=False)["result"]
            del fields["value"]
        else:
            payload = {"content": []}
        return replace(result, raw={"result": payload | {"_meta": as_meta(fields)}})

    def _answer(self, number: int, question: str) -> Any:
        if question == "specs":
            return list(map(asdict, self.specs()))
        if question == "state":
            return self.sessions[number].state()
        if question == "protected":
            return [value.to_json() for value in self.sessions[number].protected()]
        del self.sessions[number]
        return None


def main(suite: str, transport: str, name_as_json: str = "null") -> None:
    try:
        mock = load_suite_mock(Path(suite))
    except InputError as error:
        sys.exit(str(error))
    identities = {None: None} | mock.callers
    callers = {name: partial(_RequestTools, mock.service, identity, {}) for name, identity in identities.items()}
    if transport == "stdio":
        serve_stdio(callers[json.loads(name_as_json)])
        return
    tokens = {name: new_token() for name in callers}
    server = serve_http({tokens[name]: tools_of for name, tools_of in callers.items()})
    print(json.dumps({"url": server.url + PATH, "tokens": list(tokens.items())}), flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main(*sys.argv[1:])
