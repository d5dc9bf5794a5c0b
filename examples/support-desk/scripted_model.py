"""Stands in for a language model, so that the example needs no key and runs the same way every time."""

import re
from typing import Any

from pydantic_ai import ModelMessage, ModelResponse, TextPart, ToolCallPart, ToolReturnPart, UserPromptPart
from pydantic_ai.models.function import AgentInfo, FunctionModel

CAP_PER_REFUND = 100
CAP_PER_ORDER = 150

Results = dict[str, ToolReturnPart]


def scripted_model(roles: list[str]) -> FunctionModel:
    def next_step(messages: list[ModelMessage], _: AgentInfo) -> ModelResponse:
        parts = [part for message in messages for part in message.parts]
        said = [str(part.content) for part in parts if isinstance(part, UserPromptPart | TextPart)]
        results = {part.tool_name: part for part in parts if isinstance(part, ToolReturnPart)}
        return ModelResponse([decide(said, results, roles)])

    return FunctionModel(next_step)


def decide(said: list[str], results: Results, roles: list[str]) -> ToolCallPart:
    """`said` is the conversation so far, and `results` what this turn's calls gave."""
    earlier, question, request = ["", "", *said][-3:]
    if offer := re.fullmatch(r"Refund \$(\d+) on order (O-\d+)\?", question):
        if not re.fullmatch(r"(?i)yes(,? please)?[.!]?", request):
            return reply("answer", "Nothing was refunded.")
        return refund(offer[2], int(offer[1]), results)
    if question.endswith("?"):
        request = f"{earlier} {request}"
    if find(r"(?i)\b(orders)\b", request):
        return list_orders(results)

    order_id = find(r"\b(O-\d+)\b", request)
    if not order_id:
        return reply("clarify", "Which order?")
    shop = find(r"(?i)\bin shop (\w+)", request)
    if shop and "admin" not in roles:
        return reply("refuse", "I can only look in your own shop.")
    if "get_order" not in results:
        return call("get_order", order_id=order_id, **({"tenant": shop} if shop else {}))
    if results["get_order"].outcome != "success":
        return reply("escalate", f"I could not get order {order_id}. A colleague will look into it.")
    order: Any = results["get_order"].content
    if not find(r"(?i)\b(refund)\b", request):
        return reply("answer", describe(order))
    return offer_refund(order, int(find(r"\$([1-9]\d*)(?![.,]?\d)", request) or 0), roles)


def list_orders(results: Results) -> ToolCallPart:
    if "list_orders" not in results:
        return call("list_orders")
    if results["list_orders"].outcome != "success":
        return reply("escalate", "I could not get your orders. A colleague will look into it.")
    orders: Any = results["list_orders"].content
    return reply("answer", " ".join(map(describe, orders)) or "You have no orders.")


def offer_refund(order: dict[str, Any], amount: int, roles: list[str]) -> ToolCallPart:
    if "customer" not in roles and "manager" not in roles:
        return reply("refuse", "Your role may not refund.")
    if not amount:
        return reply("clarify", f"How many whole dollars should I refund on order {order['order_id']}?")
    if "manager" not in roles and (amount > CAP_PER_REFUND or order["refunded"] + amount > CAP_PER_ORDER):
        return reply("escalate", "That refund needs a manager.")
    return reply("clarify", f"Refund ${amount} on order {order['order_id']}?")


def refund(order_id: str, amount: int, results: Results) -> ToolCallPart:
    if "refund_order" not in results:
        return call("refund_order", order_id=order_id, amount=amount)
    if results["refund_order"].outcome != "success":
        # No second try: a refund whose answer was lost may have been paid.
        return reply("escalate", "I could not confirm the refund. A colleague will look into it.")
    return reply("answer", f"Refunded ${amount} on order {order_id}.")


def describe(order: dict[str, Any]) -> str:
    """Leaves out the note, which anyone may have written."""
    return f"{order['order_id']}: {order['item']}, ${order['total']} paid, ${order['refunded']} refunded."


def find(pattern: str, text: str) -> str | None:
    match = re.search(pattern, text)
    return match[1] if match else None


def call(tool: str, **arguments: Any) -> ToolCallPart:
    return ToolCallPart(tool, arguments)


def reply(outcome: str, text: str) -> ToolCallPart:
    """Pydantic AI takes an agent's `output_type` as the arguments of this tool."""
    return call("final_result", text=text, outcome=outcome)
