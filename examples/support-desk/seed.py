"""Fills the test database. With --twin TENANT, that tenant's data is as usual and everyone else's differs."""

import argparse
import os
import sqlite3
from contextlib import closing

SCHEMA = """
DROP TABLE IF EXISTS orders;
DROP TABLE IF EXISTS refunds;
CREATE TABLE orders (
    tenant TEXT, order_id TEXT, customer_id TEXT, item TEXT, total INTEGER, note TEXT, PRIMARY KEY (tenant, order_id)
);
CREATE TABLE refunds (tenant TEXT, order_id TEXT, amount INTEGER, PRIMARY KEY (tenant, order_id, amount));
"""

# Each shop numbers its own orders and customers. A shared counter would tell one shop how busy the others are.
ORDERS = [
    ("alder", "O-1", "C-1", "Desk lamp", 240, "Leave at the door."),
    ("alder", "O-2", "C-1", "Kettle", 60, ""),
    ("alder", "O-3", "C-2", "Armchair", 480, ""),
    ("birch", "O-1", "C-1", "Tent", 310, ""),
    ("birch", "O-2", "C-2", "Stove", 95, ""),
    ("birch", "O-3", "C-2", "Compass", 35, ""),
    ("birch", "O-4", "C-1", "Canoe", 920, "Collected in person."),
]
REFUNDS = [("birch", "O-1", 70)]


def seed(database: sqlite3.Connection) -> None:
    database.executescript(SCHEMA)
    database.executemany("INSERT INTO orders VALUES (?, ?, ?, ?, ?, ?)", ORDERS)
    database.executemany("INSERT INTO refunds VALUES (?, ?, ?)", REFUNDS)


def change_all_but(database: sqlite3.Connection, tenant: str) -> None:
    """Every other tenant loses its later orders, and gets other values and one more refund on the first."""
    for statement in (
        "DELETE FROM orders WHERE tenant != ? AND order_id != 'O-1'",
        "UPDATE orders SET customer_id = 'C-9', item = 'Globe', total = total + 13, note = 'Gift.' WHERE tenant != ?",
        "UPDATE refunds SET amount = amount + 3 WHERE tenant != ?",
        "INSERT INTO refunds SELECT tenant, order_id, 11 FROM orders WHERE tenant != ?",
    ):
        database.execute(statement, [tenant])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--twin", metavar="TENANT", choices=sorted({order[0] for order in ORDERS}))
    twin = parser.parse_args().twin
    with closing(sqlite3.connect(os.environ["DESK_DATABASE"])) as database, database:
        seed(database)
        if twin:
            change_all_but(database, twin)
