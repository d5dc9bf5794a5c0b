"""The invoices and credit notes of all tenants."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any


@contextmanager
def connect() -> Iterator[sqlite3.Connection]:
    """Opens the database, and commits if the block succeeds."""
    with closing(sqlite3.connect(os.environ.get("BILLING_DATABASE", "billing.db"))) as database, database:
        database.row_factory = sqlite3.Row
        yield database


def find_invoices(tenant: str, *, invoice_id: str | None = None, status: str | None = None) -> list[dict[str, Any]]:
    query = """
        SELECT * FROM balances
        WHERE tenant = :tenant AND (:id IS NULL OR invoice_id = :id) AND (:status IS NULL OR status = :status)
        ORDER BY invoice_id
    """
    with connect() as database:
        return [dict(row) for row in database.execute(query, {"tenant": tenant, "id": invoice_id, "status": status})]


def add_credit(invoice_id: str, amount: int) -> bool:
    """Returns False, and changes nothing, if the invoice's credits would exceed its total."""
    statement = """
        INSERT INTO credits
        SELECT invoice_id, :amount FROM balances WHERE invoice_id = :id AND credited + :amount <= total
    """
    with connect() as database:
        return database.execute(statement, {"id": invoice_id, "amount": amount}).rowcount == 1
