"""Prints every shop's orders as JSON."""

import json

import db

if __name__ == "__main__":
    with db.connect() as database:
        orders = [dict(row) for row in database.execute("SELECT * FROM orders ORDER BY order_id")]
    print(json.dumps({"orders": orders}, indent=2))
