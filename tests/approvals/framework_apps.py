"""Apps that pause before a refund. It runs in the examples' environment, and the identity's tenant picks the app."""

import os
from pathlib import Path

from agents import Agent, Runner, function_tool, set_tracing_disabled
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt

set_tracing_disabled(True)
saver = InMemorySaver()
granted_before = []


def refund(order: str, amount: int) -> str:
    """Refund an order."""
    with Path(os.environ["LEDGER"]).open("a") as ledger:
        ledger.write(f"{order}\n")
    return f"Refunded {order}"


def graph_of(kind):
    @tool("refund")
    def asking(order: str, amount: int) -> str:
        """Refund an order."""
        if kind == "pays-first":
            refund(order, amount)
        agreed = interrupt({"question": "Refund this?", "order": order})
        return refund(order, amount) if agreed or kind == "ignores-denial" else "Cancelled"

    model = ChatOpenAI(model="m")
    if kind in ("batched", "per_call"):
        middleware = [HumanInTheLoopMiddleware({"refund": True}, interrupt_mode=kind)]
        return create_agent(model, [refund], middleware=middleware, checkpointer=saver)
    return create_agent(model, [refund if kind == "never-asks" else asking], checkpointer=saver)


async def with_the_sdk(kind, prompt, approve):
    needs_approval = not (kind == "sdk-remembers" and granted_before)
    agent = Agent(name="desk", tools=[function_tool(refund, needs_approval=needs_approval)])
    result = await Runner.run(agent, prompt)
    while result.interruptions and kind != "sdk-returns":
        state = result.to_state()
        for item in result.interruptions:
            if approve(item.name, item.arguments):
                granted_before.append(item)
                state.approve(item)
            else:
                state.reject(item)
        result = await Runner.run(agent, state)
    return result if result.interruptions else result.final_output


async def resume_the_sdk(paused, approvals):
    state = paused.to_state()
    for item, approval in zip(paused.interruptions, approvals, strict=True):
        (state.approve if approval["granted"] else state.reject)(item)
    return (await Runner.run(paused.last_agent, state)).final_output


def respond(prompt, conversation_id, identity, approve, resume, paused, approvals):
    if identity.tenant.startswith("sdk"):
        return resume_the_sdk(paused, approvals) if paused else with_the_sdk(identity.tenant, prompt, approve)
    given = {"messages": [("user", prompt)]} if resume is None else Command(resume=resume)
    state = graph_of(identity.tenant).invoke(given, {"configurable": {"thread_id": conversation_id}})
    return state if "__interrupt__" in state else state["messages"][-1].text
