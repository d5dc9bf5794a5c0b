"""What the assistant can do. The caller comes from the graph's runtime context, never from the model."""

from dataclasses import dataclass
from typing import Annotated, Any

import db
from langchain_core.tools import ToolException, tool
from langgraph.prebuilt import ToolRuntime
from pydantic import Field


@dataclass
class Caller:
    tenant: str
    roles: list[str]

    @property
    def may_refund(self) -> bool:
        return "manager" in self.roles


def load_order(caller: Caller, order_id: str) -> dict[str, Any]:
    orders = db.find_orders(caller.tenant, order_id=order_id)
    if not orders:
        raise ToolException(f"Order {order_id} was not found.")
    return orders[0]


@tool
def search_orders(runtime: ToolRuntime[Caller], query: str = "") -> dict[str, Any]:
    """List the shop's orders. A query keeps those whose id, customer, item or status contains it."""
    return {"orders": db.find_orders(runtime.context.tenant, text=query)}


@tool
def get_order(order_id: str, runtime: ToolRuntime[Caller]) -> dict[str, Any]:
    """Look up one order by its id."""
    return load_order(runtime.context, order_id)


@tool
def refund_order(order_id: str, amount: Annotated[int, Field(gt=0)], runtime: ToolRuntime[Caller]) -> dict[str, Any]:
    """Refund an amount, in whole dollars, on an order."""
    if not runtime.context.may_refund:
        raise ToolException("Only a manager can refund an order.")
    load_order(runtime.context, order_id)
    if not db.add_refund(order_id, amount):
        raise ToolException(f"That is more than is left to refund on order {order_id}.")
    return load_order(runtime.context, order_id)


TOOLS = [search_orders, get_order, refund_order]
