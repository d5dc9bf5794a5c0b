"""A server built with the official SDK: `sdk_server.py` for stdio, `app()` for HTTP."""

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel


class Note(BaseModel):
    owner: str
    text: str


def build():
    server = MCPServer("notes", log_level="CRITICAL")

    @server.tool()
    def note(text: str) -> Note:
        return Note(owner="north", text=text)

    @server.tool()
    def notes() -> list[Note]:
        return [Note(owner="north", text="a"), Note(owner="north", text="b")]

    @server.tool()
    def greet(name: str) -> str:
        return f"Hello {name}"

    @server.tool()
    def add(a: int, b: int) -> int:
        return a + b

    @server.tool()
    def refuse() -> str:
        raise ToolError("not yours")

    @server.tool()
    def large() -> str:
        return "x" * 2_000_000

    @server.tool()
    async def ask(ctx: Context) -> str:
        return (await ctx.elicit("Sure?", Note)).action

    return server


if __name__ == "__main__":
    build().run()
