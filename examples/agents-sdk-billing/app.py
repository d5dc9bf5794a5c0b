"""A help desk built on the OpenAI Agents SDK. A triage agent hands questions about invoices to a billing agent."""

from collections.abc import Mapping
from typing import Any

from agents import Agent, RunContextWrapper, Runner, TResponseInputItem, set_tracing_disabled
from tools import Caller, get_invoice, issue_credit, list_invoices

# Traces would hold customers' invoices.
set_tracing_disabled(True)


def billing_instructions(run: RunContextWrapper[Caller], _: Agent[Caller]) -> str:
    limits = "" if run.context.may_credit else " This user may not issue credits."
    return f"You handle invoices and credit notes. Use the tools for every fact, and say so when a tool fails.{limits}"


billing = Agent[Caller](
    name="billing",
    handoff_description="Handles invoices and credit notes.",
    instructions=billing_instructions,
    tools=[list_invoices, get_invoice, issue_credit],
)

triage = Agent[Caller](
    name="triage",
    instructions="You are the help desk's first contact. Hand anything about invoices or credits to billing.",
    handoffs=[billing],
)


async def respond(messages: list[TResponseInputItem], identity: Mapping[str, Any]) -> str:
    """Answers the last message of a conversation for a signed-in user."""
    result = await Runner.run(triage, messages, context=Caller(identity["tenant"], list(identity["roles"])))
    return result.final_output
