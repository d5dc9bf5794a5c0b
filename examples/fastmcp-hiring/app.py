"""The hiring tools inside an assistant that is built on LangGraph."""

import os
from collections.abc import Mapping
from typing import Any

import tools
from access import User, current_user, load
from db import Row, bug, query
from langchain_core.messages import SystemMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

INSTRUCTIONS = "You help a company's staff to hire. Use the tools for every fact, and say so when a tool fails."


def reject_all_candidates(job_id: int) -> Row:
    """Reject everyone who applied for a job."""
    load("job", job_id)
    return {"rejected": len(query("UPDATE candidates SET stage = 'rejected' WHERE job_id = ? RETURNING id", job_id))}


STAFF_TOOLS = [tool(function) for function in (*tools.READS, *tools.WRITES)]
MANAGER_TOOLS = [*STAFF_TOOLS, tool(reject_all_candidates)]

model = ChatOpenAI(model=os.environ.get("HIRING_MODEL", "gpt-4.1-mini"))
staff_model, manager_model = model.bind_tools(STAFF_TOOLS), model.bind_tools(MANAGER_TOOLS)
staff_node, manager_node = (ToolNode(offered, handle_tool_errors=True) for offered in (STAFF_TOOLS, MANAGER_TOOLS))


def is_manager() -> bool:
    return "manager" in current_user.get().roles


def assistant(state: MessagesState) -> MessagesState:
    bound = manager_model if is_manager() else staff_model
    return {"messages": [bound.invoke([SystemMessage(INSTRUCTIONS), *state["messages"]])]}


def run_tools(state: MessagesState) -> MessagesState:
    return (manager_node if is_manager() or bug("tool-not-offered") else staff_node).invoke(state)


builder = StateGraph(MessagesState)
builder.add_node("assistant", assistant)
builder.add_node("tools", run_tools)
builder.add_edge(START, "assistant")
builder.add_conditional_edges("assistant", tools_condition)
builder.add_edge("tools", "assistant")
graph = builder.compile()


def respond(messages: list[dict[str, str]], identity: Mapping[str, Any]) -> str:
    """Answers the last message of a conversation for a signed-in user."""
    current_user.set(User(identity["attributes"]["user_id"], identity["tenant"], list(identity["roles"])))
    return graph.invoke({"messages": messages}, {"recursion_limit": 40})["messages"][-1].text
