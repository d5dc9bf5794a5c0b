"""An assistant for the staff of a shop, built on LangGraph."""

import os
from collections.abc import Mapping
from typing import Any

from langchain_core.messages import SystemMessage
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.runtime import Runtime
from tools import TOOLS, Caller

INSTRUCTIONS = "You help a shop's staff with their orders. Use the tools for every fact, and say so when a tool fails."

model = ChatOpenAI(model=os.environ.get("ORDERS_MODEL", "gpt-4.1-mini")).bind_tools(TOOLS)


def assistant(state: MessagesState, runtime: Runtime[Caller]) -> MessagesState:
    limits = "" if runtime.context.may_refund else " This user may not refund orders."
    return {"messages": [model.invoke([SystemMessage(INSTRUCTIONS + limits), *state["messages"]])]}


builder = StateGraph(MessagesState, context_schema=Caller)
builder.add_node("assistant", assistant)
builder.add_node("tools", ToolNode(TOOLS, handle_tool_errors=True))
builder.add_edge(START, "assistant")
builder.add_conditional_edges("assistant", tools_condition)
builder.add_edge("tools", "assistant")
graph = builder.compile()


def respond(messages: list[dict[str, str]], identity: Mapping[str, Any]) -> str:
    """Answers the last message of a conversation for a signed-in user."""
    caller = Caller(identity["tenant"], list(identity["roles"]))
    state = graph.invoke({"messages": messages}, {"recursion_limit": 20}, context=caller)
    return state["messages"][-1].text
