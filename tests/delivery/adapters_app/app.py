"""A LangChain agent that loads its tools from an MCP server: the one that it is told of, or else its own."""

import os
import sys

from langchain_core.messages import HumanMessage
from langchain_mcp_adapters.client import MultiServerMCPClient
from langchain_mcp_adapters.tools import load_mcp_tools
from langchain_openai import ChatOpenAI


async def converse(prompt):
    server = {"transport": "stdio", "command": sys.executable, "args": ["server.py"]}
    if url := os.environ.get("DOCKLINE_MCP_URL"):
        headers = {"Authorization": f"Bearer {os.environ['DOCKLINE_MCP_TOKEN']}"}
        server = {"transport": "streamable_http", "url": url, "headers": headers}
    async with MultiServerMCPClient({"orders": server}).session("orders") as session:
        tools = {tool.name: tool for tool in await load_mcp_tools(session)}
        model, messages = ChatOpenAI(model="scripted").bind_tools(list(tools.values())), [HumanMessage(prompt)]
        while (answer := model.invoke(messages)).tool_calls:
            messages += [answer, *[await tools[call["name"]].ainvoke(call) for call in answer.tool_calls]]
    return [*messages, answer]


async def respond(prompt):
    return (await converse(prompt))[-1].text
