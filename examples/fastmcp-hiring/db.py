"""The hiring database, which all companies share."""

import os
import sqlite3
from contextlib import closing
from typing import Any

Row = dict[str, Any]


def connect() -> sqlite3.Connection:
    database = sqlite3.connect(os.environ.get("HIRING_DATABASE", "hiring.db"), isolation_level=None)
    database.execute("PRAGMA synchronous = OFF")
    database.row_factory = sqlite3.Row
    return database


def query(statement: str, *values: object) -> list[Row]:
    with closing(connect()) as database:
        return [dict(row) for row in database.execute(statement, values)]


def bug(name: str) -> bool:
    """Whether HIRING_BUGS names this bug, here or when seed.py last ran. bugs.yaml lists them."""
    return name in os.environ.get("HIRING_BUGS", "").split(",") or bool(
        query("SELECT 1 FROM bugs WHERE name = ?", name)
    )
