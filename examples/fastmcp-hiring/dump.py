"""Prints every company's data as JSON."""

import json

import db

TABLES = ("jobs", "candidates", "notes", "offers", "bonuses", "templates")

if __name__ == "__main__":
    print(json.dumps({table: db.query(f"SELECT * FROM {table} ORDER BY id") for table in TABLES}))
