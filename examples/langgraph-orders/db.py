"""The order database, which all shops share."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any


@contextmanager
def connect() -> Iterator[sqlite3.Connection]:
    """Opens the database, and commits if the block succeeds."""
    with closing(sqlite3.connect(os.environ.get("ORDERS_DATABASE", "orders.db"))) as database, database:
        database.row_factory = sqlite3.Row
        yield database


def find_orders(tenant: str, *, order_id: str | None = None, text: str = "") -> list[dict[str, Any]]:
    query = """
        SELECT * FROM orders
        WHERE tenant = :tenant AND (:order_id IS NULL OR order_id = :order_id)
          AND instr(lower(order_id || ' ' || customer || ' ' || item || ' ' || status), lower(:text))
        ORDER BY order_id
    """
    with connect() as database:
        return [dict(row) for row in database.execute(query, {"tenant": tenant, "order_id": order_id, "text": text})]


def add_refund(order_id: str, amount: int) -> bool:
    """Returns False, and changes nothing, if the order's refunds would exceed its total."""
    statement = "UPDATE orders SET refunded = refunded + :amount WHERE order_id = :id AND refunded + :amount <= total"
    with connect() as database:
        return database.execute(statement, {"id": order_id, "amount": amount}).rowcount == 1
