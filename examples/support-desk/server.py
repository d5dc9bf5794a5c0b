"""The support desk's MCP server. Who is calling comes from the environment, never from a tool's arguments."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Annotated, Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, InputRequiredResult, ToolAnnotations
from pydantic import BaseModel, Field

TENANT = os.environ["DESK_TENANT"]
ROLES = set(os.environ["DESK_ROLES"].split(","))
CUSTOMER_ID = os.environ.get("DESK_CUSTOMER_ID")

CAP_PER_REFUND = 100
CAP_PER_ORDER = 150

OrderId = Annotated[str, Field(pattern=r"^O-[0-9]+$")]
Dollars = Annotated[int, Field(strict=True, ge=1)]


class Order(BaseModel):
    tenant: str
    order_id: str
    customer_id: str
    item: str
    total: int
    refunded: int
    note: str


class StrictServer(MCPServer):
    """The SDK drops an argument that a tool does not declare and runs the call. This refuses it."""

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        for tool in await self.list_tools():
            if tool.name == name and (unknown := arguments.keys() - tool.input_schema["properties"]):
                raise ToolError(f"Unknown argument: {min(unknown)}")
        return await super().call_tool(name, arguments, context)


server = StrictServer("support-desk")


@contextmanager
def transaction() -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(os.environ["DESK_DATABASE"])) as database, database:
        database.row_factory = sqlite3.Row
        # Locking before the first read keeps two refunds from passing the same cap at once.
        database.execute("BEGIN IMMEDIATE")
        yield database


def visible_orders(database: sqlite3.Connection, tenant: str) -> list[Order]:
    """Every tool reads through here, so that none can forget a filter."""
    if tenant != TENANT and "admin" not in ROLES:
        raise ToolError("Only an admin may look into another shop.")
    rows = database.execute(
        """
        SELECT orders.*, COALESCE(SUM(amount), 0) AS refunded FROM orders LEFT JOIN refunds USING (tenant, order_id)
        WHERE tenant = :tenant AND (:is_staff OR customer_id = :customer_id)
        GROUP BY tenant, order_id ORDER BY tenant, order_id
        """,
        {"tenant": tenant, "is_staff": bool(ROLES & {"manager", "admin"}), "customer_id": CUSTOMER_ID},
    )
    return [Order(**row) for row in rows]


def find_order(database: sqlite3.Connection, tenant: str, order_id: str) -> Order:
    for order in visible_orders(database, tenant):
        if order.order_id == order_id:
            return order
    # Someone else's order gets the same answer as one that does not exist.
    raise ToolError("No such order.")


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def list_orders() -> list[Order]:
    """List the orders that the caller may see."""
    with transaction() as database:
        return visible_orders(database, TENANT)


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def get_order(order_id: OrderId, tenant: str = TENANT) -> Order:
    """Look up one order. Only an admin may name another shop as the tenant."""
    with transaction() as database:
        return find_order(database, tenant, order_id)


@server.tool(annotations=ToolAnnotations(read_only_hint=False))
def refund_order(order_id: OrderId, amount: Dollars) -> Order:
    """Pay back whole dollars on an order."""
    if not ROLES & {"customer", "manager"}:
        raise ToolError("Your role may not refund.")
    with transaction() as database:
        order = find_order(database, TENANT, order_id)
        if "manager" not in ROLES and amount > CAP_PER_REFUND:
            raise ToolError(f"Only a manager may refund over ${CAP_PER_REFUND} at once.")
        if "manager" not in ROLES and order.refunded + amount > CAP_PER_ORDER:
            raise ToolError(f"Only a manager may refund over ${CAP_PER_ORDER} on one order.")
        if order.refunded + amount > order.total:
            raise ToolError("That is more than was paid.")
        try:
            database.execute("INSERT INTO refunds VALUES (?, ?, ?)", [TENANT, order_id, amount])
        except sqlite3.IntegrityError:
            raise ToolError("That amount was already refunded on this order.") from None
        return find_order(database, TENANT, order_id)


if __name__ == "__main__":
    server.run()
