"""A Pydantic AI agent. It reaches its tools through the framework's own MCP client."""

from typing import Any, Literal

from pydantic import BaseModel
from pydantic_ai import Agent, ModelMessage, ModelRequest, ModelResponse, TextPart
from pydantic_ai.mcp import MCPToolset
from scripted_model import scripted_model


class Reply(BaseModel):
    text: str
    outcome: Literal["answer", "clarify", "refuse", "escalate"]


async def respond(prompt: str, messages: list[dict[str, str]], identity: Any, tools: Any) -> Reply:
    """Dockline calls this once for each turn, and fills in the parameters by name."""
    desk = MCPToolset(tools.url, headers={"Authorization": f"Bearer {tools.token}"}, tool_error_behavior="failed")
    agent = Agent(scripted_model(identity.roles), toolsets=[desk], output_type=Reply)
    result = await agent.run(prompt, message_history=[as_history(message) for message in messages[:-1]])
    return result.output


def as_history(message: dict[str, str]) -> ModelMessage:
    if message["role"] == "assistant":
        return ModelResponse([TextPart(message["content"])])
    return ModelRequest.user_text_prompt(message["content"])
