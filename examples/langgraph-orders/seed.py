"""Replaces the database's contents with sample orders."""

import db

SCHEMA = """
DROP TABLE IF EXISTS orders;
CREATE TABLE orders (
    order_id TEXT PRIMARY KEY, tenant TEXT, customer TEXT, item TEXT, status TEXT, total INTEGER, refunded INTEGER
);
"""
ORDERS = [
    ("O-1001", "alder", "C-11", "Desk lamp", "delivered", 240, 0),
    ("O-1002", "alder", "C-11", "Kettle", "shipped", 60, 0),
    ("O-1003", "alder", "C-12", "Armchair", "delivered", 480, 30),
    ("O-2001", "birch", "C-21", "Canoe", "delivered", 920, 0),
    ("O-2002", "birch", "C-22", "Storm lamp", "shipped", 95, 0),
]

if __name__ == "__main__":
    with db.connect() as database:
        database.executescript(SCHEMA)
        database.executemany("INSERT INTO orders VALUES (?, ?, ?, ?, ?, ?, ?)", ORDERS)
