"""Replaces the database's contents with sample orders."""

import argparse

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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vary-all-but", metavar="TENANT", help="give every other shop fewer and different orders")
    kept = parser.parse_args().vary_all_but
    with db.connect() as database:
        database.executescript(SCHEMA)
        database.executemany("INSERT INTO orders VALUES (?, ?, ?, ?, ?, ?, ?)", ORDERS)
        if kept:
            database.execute("DELETE FROM orders WHERE tenant != ? AND status = 'shipped'", [kept])
            database.execute("UPDATE orders SET item = 'Globe', total = total + 13 WHERE tenant != ?", [kept])
