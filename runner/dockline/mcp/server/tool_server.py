"""`Tools` as a server of the official SDK."""

from collections.abc import Callable, Sequence
from typing import Any

from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError
from mcp_types import INTERNAL_ERROR, CallToolRequestParams, ListToolsResult
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from dockline import __version__
from dockline.formats.tools import ServiceError, Tools, ToolSpec
from dockline.mcp.server.background import on_own_thread, silence
from dockline.mcp.server.payloads import answer, listed_tool

Context = ServerRequestContext[Any, Any]
ToolsOf = Callable[[Context], Tools]


def tool_server(tools_of: ToolsOf, *, may_block: bool = False) -> Server[Any]:
    """Builds the server. `tools_of` gives the tools for a request. With `may_block`, calls run concurrently."""

    async def run_work(work: Callable[[], Any]) -> Any:
        try:
            return await on_own_thread(work) if may_block else work()
        except ServiceError as error:
            raise MCPError(INTERNAL_ERROR, str(error)) from None

    async def list_nothing(context: Context, params: object) -> ListToolsResult:
        return ListToolsResult(tools=[])

    async def fill_in_the_list(ctx: Context, call_next: CallNext) -> HandlerResult:
        # From a handler, the SDK would drop the fields that it does not know, or refuse the whole list.
        result = await call_next(ctx)
        if ctx.method != "tools/list" or not isinstance(result, dict):
            return result
        specs: Sequence[ToolSpec] = await run_work(tools_of(ctx).specs)
        return result | {"tools": [listed_tool(spec, modern=_is_modern(ctx)) for spec in specs]}

    async def call(context: Context, params: CallToolRequestParams) -> Any:
        tools, name, modern = tools_of(context), params.name, _is_modern(context)
        reply = await run_work(lambda: answer(tools, name, tools.call(name, params.arguments or {}), modern=modern))
        if error := reply.get("error"):
            raise MCPError(error["code"], error["message"], error.get("data"))
        return reply["result"]

    silence("mcp.server")
    server: Server[Any] = Server("dockline", version=__version__, on_list_tools=list_nothing, on_call_tool=call)
    server.middleware[:] = [fill_in_the_list]
    return server


def _is_modern(context: Context) -> bool:
    return context.protocol_version in MODERN_PROTOCOL_VERSIONS
