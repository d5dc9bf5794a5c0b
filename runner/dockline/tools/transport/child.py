"""The process that `run --transport` starts. It ends with its input, so it cannot outlive the runner.

Unlike `dockline serve`, it keeps a state for each session and shows it. Only the runner holds its pipes and tokens.
"""

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from dockline.formats.errors import InputError
from dockline.formats.identity import Identity
from dockline.formats.tools import Session, ToolResult, Tools, ToolSpec
from dockline.mcp.server.payloads import answer
from dockline.mcp.server.tool_server import Context
from dockline.mcp.server.transports import PATH, serve_http, serve_stdio
from dockline.mcp.server.web import new_token
from dockline.tools.mock import MockService
from dockline.tools.mock.serving import load_suite_mock
from dockline.tools.transport.metadata import as_meta, read_meta, survives_transport


class _CallerSessions:
    """One identity's sessions."""

    def __init__(self, service: MockService, identity: Identity | None) -> None:
        self.service, self._identity = service, identity
        self._sessions: dict[int, Session] = {}

    def tools_of(self, context: Context) -> Tools:
        return _RequestTools(self, context)

    def session(self, number: int) -> Session:
        if number not in self._sessions:
            self._sessions[number] = self.service.world().session(self._identity)
        return self._sessions[number]

    def respond(self, number: int, question: str) -> Any:
        if question == "specs":
            return list(map(asdict, self.service.specs()))
        if question == "state":
            return self.session(number).state()
        if question == "protected":
            return [value.to_json() for value in self.session(number).protected()]
        self._sessions.pop(number, None)
        return None


@dataclass(frozen=True)
class _RequestTools:
    caller: _CallerSessions
    context: Context

    def specs(self) -> Sequence[ToolSpec]:
        return self.caller.service.specs()

    def call(self, tool: str, arguments: dict[str, Any]) -> ToolResult:
        meta_fields = read_meta(self.context.params or {})
        if "ask" in meta_fields:
            meta = as_meta({"answer": self.caller.respond(meta_fields["session"], meta_fields["ask"])})
            return ToolResult("ok", raw={"result": {"content": [], "_meta": meta}})
        result = self.caller.session(meta_fields["session"]).call(*meta_fields.get("call", (tool, arguments)))
        result_fields = dict(vars(result))
        if result.status != "unknown" and isinstance(result.value, dict) and survives_transport(result.value):
            payload = answer(self, tool, result, modern=False)["result"]
            del result_fields["value"]
        else:
            payload = {"content": []}
        return replace(result, raw={"result": payload | {"_meta": as_meta(result_fields)}})


def main(suite: str, transport: str, name_as_json: str = "null") -> None:
    try:
        mock = load_suite_mock(Path(suite))
    except InputError as error:
        sys.exit(str(error))
    callers = {name: _CallerSessions(mock.service, each) for name, each in ({None: None} | mock.callers).items()}
    if transport == "stdio":
        serve_stdio(callers[json.loads(name_as_json)].tools_of)
        return
    tokens = {name: new_token() for name in callers}
    server = serve_http({tokens[name]: caller.tools_of for name, caller in callers.items()})
    print(json.dumps({"url": server.url + PATH, "tokens": list(tokens.items())}), flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main(*sys.argv[1:])
