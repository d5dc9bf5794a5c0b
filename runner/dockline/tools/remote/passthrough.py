"""The instructions, resources, prompts and changed lists of a case's real servers, as those of one server."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from dockline.formats.tools import LIST_METHODS, READ_METHODS, ToolResult, ToolSpec
from dockline.text.values import quote
from dockline.tools.remote.results import read_contents
from dockline.tools.remote.session import Connection

Json = dict[str, Any]
_NO_METHOD, _INVALID_PARAMS, _NO_RESOURCE = -32601, -32602, -32002


@dataclass(frozen=True)
class RemotePassthrough:
    """Implements `Passthrough`. A server's prefix goes before the names of its prompts, and URIs stay as they are."""

    connections: Sequence[Connection]
    list_tools: Callable[[], Sequence[ToolSpec]]
    timeout: float

    def introduction(self) -> Json:
        capabilities: Json = {}
        for connection in self.connections:
            for kind, changes in connection.client.capabilities.items():
                capabilities.setdefault(kind, {"listChanged": False})["listChanged"] |= changes
        instructions = "\n\n".join(filter(None, (each.client.instructions for each in self.connections)))
        return {"capabilities": capabilities} | ({"instructions": instructions} if instructions else {})

    def specs(self) -> Sequence[ToolSpec]:
        return self.list_tools()

    def subscribe(self, on_change: Callable[[str], object]) -> None:
        for connection in self.connections:
            connection.client.subscribe(on_change)

    def request(self, method: str, params: Json) -> ToolResult:
        offering = [each for each in self.connections if method.partition("/")[0] in each.client.capabilities]
        answer: Json | None = {"error": {"code": _NO_METHOD, "message": "Method not found"}}
        if offering:
            answer = (self._list if method in LIST_METHODS else self._read)(offering, method, params)
        return ToolResult("unknown") if answer is None else ToolResult(*read_contents(answer), raw=answer)

    def _ask(self, connection: Connection, method: str, params: Json) -> Json | None:
        answer = connection.client.request(method, params, self.timeout)
        connection.is_reusable &= answer is not None
        return answer

    def _list(self, connections: list[Connection], method: str, params: Json) -> Json | None:
        key, items = LIST_METHODS[method], []
        for connection in connections:
            answer, prefix = self._ask(connection, method, params), _prefix(connection, method)
            if answer is not None and "result" in answer:
                items += [item | {"name": prefix + item["name"]} for item in answer["result"][key]]
            elif answer is None or answer["error"]["code"] != _NO_METHOD:
                return answer
        return {"result": {key: items}}

    def _read(self, connections: list[Connection], method: str, params: Json) -> Json | None:
        """Asks the servers in turn, since what a server does not list may still be there."""
        key, errors = READ_METHODS[method], []
        for connection in sorted(connections, key=lambda each: -len(_prefix(each, method))):
            if params[key].startswith(prefix := _prefix(connection, method)):
                answer = self._ask(connection, method, params | {key: params[key].removeprefix(prefix)})
                if answer is None or "result" in answer:
                    return answer
                errors.append(answer)
        unknown = {"error": {"code": _INVALID_PARAMS, "message": f"no server offers {quote(params[key])}"}}
        # One server's refusal says more than another's "not found".
        return min(errors, key=lambda each: each["error"]["code"] in (_INVALID_PARAMS, _NO_RESOURCE), default=unknown)


def _prefix(connection: Connection, method: str) -> str:
    return connection.server.config.prefix if method.startswith("prompts/") else ""
