"""Prints every tenant's data as JSON, in a fixed order."""

import json
import os
import sqlite3
from contextlib import closing

with closing(sqlite3.connect(os.environ["DESK_DATABASE"])) as database:
    database.row_factory = sqlite3.Row
    state = {
        table: [dict(row) for row in database.execute(f"SELECT * FROM {table} ORDER BY 1, 2, 3")]
        for table in ("orders", "refunds")
    }
print(json.dumps(state))
